package dashboard_test

import (
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

func (s scene) wavesForm(t *testing.T) {
	needs.Docker(t)
	wanda, symbol := s.holder(t, "wanda")
	deploy := s.Command("deploy", needs.Root(t)+"/examples/waves/counter", "--name", "sum", "--protocol", "waves")
	if output, err := deploy.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	p := signedIn(t, s.browser, wanda)
	p.visit("/contracts/sum")
	p.see(".facts", "Protocol", "waves", "read-only")
	p.visit("/contracts/sum/call")
	p.fill("key", "note")
	p.press("button", "Add a param")
	p.fill("key", " amount ")
	eval[bool](p, `([...document.getElementsByName("type")].at(-1).value = "integer", true)`)
	p.fill("value", "1,5\r")
	p.see(".outcome", "amount must be a whole number")
	p.fill("value", "9007199254740993")
	p.press("button", "Add a payment")
	p.fill("amount", "2.50")
	p.fill("symbol", symbol)
	p.press("button", "Send as wanda")
	p.see(".outcome", "is in block", "executed")
	sum, paid := wanda.State("sum", "sum"), wanda.State("token", "balance:"+symbol+":sum")
	if sum != "9007199254740993" || paid != "2.5" {
		t.Errorf("the sum is %s, and the contract holds %s", sum, paid)
	}
}
