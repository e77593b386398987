package contract_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func TestWritesAreLaidOverARangeAsIfTheyWereStored(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	page := func(values map[string]jsonx.Raw, limit int) (items []contract.Item) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if values[key] != nil && len(items) < limit {
				items = append(items, contract.Item{Key: key, Value: values[key]})
			}
		}
		return items
	}
	readAgain := 0
	for range 2000 {
		stored, changes := map[string]jsonx.Raw{}, contract.Changes{}
		for range random.IntN(12) {
			stored[fmt.Sprint(random.IntN(10))] = jsonx.Raw("0")
		}
		for range random.IntN(12) {
			changes[fmt.Sprint(random.IntN(10))] = []jsonx.Raw{nil, jsonx.Raw("1")}[random.IntN(2)]
		}
		limit, reads, written := 1+random.IntN(5), 0, maps.Clone(stored)
		maps.Copy(written, changes)
		below := func(limit int) ([]contract.Item, error) {
			reads++
			return page(stored, limit), nil
		}
		want := fmt.Sprint(page(written, limit))
		if got, _ := changes.Over(below, limit); fmt.Sprint(got) != want || reads != 1 {
			t.Fatalf("%v over %v gave %v in %d reads, want %s", changes, stored, got, reads, want)
		}

		reads = 0
		duringTheRead := func() contract.Changes {
			if reads == 0 {
				return nil
			}
			return changes
		}
		if got, _ := contract.Overlay(duringTheRead, below, limit); fmt.Sprint(got) != want {
			t.Fatalf("%v, made during the read of %v, gave %v, want %s", changes, stored, got, want)
		}
		readAgain += reads - 1
	}
	if readAgain == 0 {
		t.Error("no page came out short")
	}
}
