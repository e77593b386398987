package host

import "testing"

func TestPayersTakeTurnsAtBusyContainers(t *testing.T) {
	var p pool
	for _, payer := range "gggggaab" {
		p.enqueue(&delivery{payer: string(payer)})
	}
	order := ""
	for _, d := range p.waiting {
		order += d.payer
	}
	if order != "ggabgagg" {
		t.Errorf("they wait in the order %s", order)
	}
}
