package state_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/chain/storetest"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

var early, late = time.Unix(1, 0), time.Unix(2, 0)

// holdsAfter judges an attempt that ran on x = 1, after another transaction has settled.
func holdsAfter(other *ledger.Receipt, reads *contract.Reads, receipt *ledger.Receipt) bool {
	current := state.New(memstore.New(), 0, 1<<20)
	first := &ledger.Receipt{ID: ledger.Hash{9}, Writes: []ledger.Write{storetest.Set("x", "1")}}
	current.Apply(first, nil, make([]state.Version, 1))
	view := current.Latest()
	defer view.Close()
	if other != nil {
		current.Apply(other, nil, make([]state.Version, len(other.Writes)))
	}
	return view.Holds(reads, receipt)
}

func values(name, value string) map[ledger.Key]jsonx.Raw {
	if value == "" {
		return map[ledger.Key]jsonx.Raw{storetest.Key(name): nil}
	}
	return map[ledger.Key]jsonx.Raw{storetest.Key(name): jsonx.Raw(value)}
}

func writing(name, value string, at time.Time) *ledger.Receipt {
	return &ledger.Receipt{ID: ledger.Hash{1}, Time: at, Writes: []ledger.Write{storetest.Set(name, value)}}
}

func TestReadsHoldWhileTheyWouldGiveTheSameValues(t *testing.T) {
	set := func(name, value string) *ledger.Receipt { return writing(name, value, early) }
	x := contract.Reads{Values: values("x", "1")}
	ranged := contract.Reads{Values: x.Values, Ranges: []ledger.Range{ledger.PrefixRange(storetest.Contract, "x")}}
	borrowed := contract.Reads{Values: values("x", "2"), Borrowed: values("x", "2")}
	recalled := contract.Reads{Values: x.Values, Histories: map[ledger.Key]int64{storetest.Key("x"): 0}}
	missed := func(id byte) contract.Reads { return contract.Reads{Transactions: map[ledger.Hash]bool{{id}: false}} }
	for name, c := range map[string]struct {
		reads contract.Reads
		other *ledger.Receipt
		holds bool
	}{
		"nothing has settled":          {x, nil, true},
		"another key was written":      {x, set("y", "2"), true},
		"the same value was written":   {x, set("x", "1"), true},
		"a history gained that value":  {recalled, set("x", "1"), false},
		"another history has grown":    {recalled, set("y", "1"), true},
		"the value has changed":        {x, set("x", "2"), false},
		"the key was deleted":          {x, set("x", "null"), false},
		"an absent key was made":       {contract.Reads{Values: values("y", "")}, set("y", "1"), false},
		"a key was made in the range":  {ranged, set("x2", "1"), false},
		"a key was made outside it":    {ranged, set("y", "1"), true},
		"a borrowed value has settled": {borrowed, set("x", "2"), true},
		"another settled in its place": {borrowed, set("x", "3"), false},
		"its lender was thrown away":   {borrowed, set("y", "2"), false},
		"its lender has not settled":   {borrowed, nil, false},
		"a value changed as it ran":    {contract.Reads{Torn: true}, nil, false},
		"a missing transaction came":   {missed(1), set("y", "1"), false},
		"another transaction came":     {missed(2), set("y", "1"), true},
	} {
		if holds := holdsAfter(c.other, &c.reads, &ledger.Receipt{Time: late}); holds != c.holds {
			t.Errorf("%s: the reads hold: %v", name, holds)
		}
	}
}

func TestATransactionIsNotDatedBeforeWhatItReadOrOverwrote(t *testing.T) {
	other, readX := writing("x", "1", late), contract.Reads{Values: values("x", "1")}
	for name, c := range map[string]struct {
		reads   contract.Reads
		receipt *ledger.Receipt
		holds   bool
	}{
		"it read a later value":        {readX, writing("y", "1", early), false},
		"it overwrote a later value":   {contract.Reads{}, writing("x", "2", early), false},
		"it did both at the same time": {readX, writing("x", "2", late), true},
		"it touched only other keys":   {contract.Reads{Values: values("y", "")}, writing("y", "1", early), true},
	} {
		if holds := holdsAfter(other, &c.reads, c.receipt); holds != c.holds {
			t.Errorf("%s: it may settle: %v", name, holds)
		}
	}
}

// BenchmarkHolds checks a transfer's reads after a thousand others have settled.
func BenchmarkHolds(b *testing.B) {
	for name, age := range map[string]time.Duration{"dated after": -time.Second, "dated before": time.Second} {
		b.Run(name, func(b *testing.B) {
			current, now := state.New(memstore.New(), 0, 1<<20), time.Now()
			view := current.Latest()
			defer view.Close()
			for i := range 1000 {
				other := &ledger.Receipt{Time: now, Writes: []ledger.Write{storetest.Set(fmt.Sprint(i), "1")}}
				current.Apply(other, nil, make([]state.Version, 1))
			}
			writes := []ledger.Write{storetest.Set("from", "1"), storetest.Set("to", "1")}
			receipt := &ledger.Receipt{Time: now.Add(-age), Writes: writes}
			reads := &contract.Reads{Values: map[ledger.Key]jsonx.Raw{
				writes[0].Key: nil, writes[1].Key: nil, ledger.AccountKey("alice"): nil, ledger.ContractKey("a"): nil,
			}}
			for b.Loop() {
				if !view.Holds(reads, receipt) {
					b.Fatal("the reads do not hold")
				}
			}
		})
	}
}
