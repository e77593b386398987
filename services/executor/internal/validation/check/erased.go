package check

import (
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// Erased follows the parts that arrive erased, until a later transaction shows that they were to be. A part that no
// purge names has been destroyed or kept back. Its zero value is ready.
type Erased struct {
	byPosition map[int64]erasedParts
	// byContract counts the entries of byPosition that a contract has sealed.
	byContract map[string]int
}

type erasedParts struct {
	id       ledger.Hash
	blockNum int64
	numbers  []int
	sealers  []string
}

// Add takes in the next transaction.
func (e *Erased) Add(blockNum, position int64, receipt *ledger.Receipt) {
	if numbers := erasedIn(receipt.Parts); len(numbers) > 0 {
		if e.byPosition == nil {
			e.byPosition, e.byContract = map[int64]erasedParts{}, map[string]int{}
		}
		e.byPosition[position] = erasedParts{receipt.ID, blockNum, numbers, receipt.SealedBy}
		e.count(receipt.SealedBy, 1)
	}
	for _, purge := range ledger.Purges(receipt) {
		parts, open := e.byPosition[purge.Position]
		if !open || parts.id != purge.ID {
			continue
		}
		parts.numbers = slices.DeleteFunc(parts.numbers, func(n int) bool { return slices.Contains(purge.Parts, n) })
		if len(parts.numbers) > 0 {
			e.byPosition[purge.Position] = parts
		} else {
			delete(e.byPosition, purge.Position)
			e.count(parts.sealers, -1)
		}
	}
}

func (e *Erased) count(sealers []string, by int) {
	for _, name := range sealers {
		e.byContract[name] += by
	}
}

func erasedIn(parts ledger.Parts) (numbers []int) {
	for i := range parts {
		if parts[i].IsErased() {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// Explained reports whether every erased part so far has its purge.
func (e *Erased) Explained() bool { return len(e.byPosition) == 0 }

// Check is for the end of a ledger. It gives a *Fault for the first erased part that no purge names.
func (e *Erased) Check() error {
	if e.Explained() {
		return nil
	}
	first := e.byPosition[slices.Min(slices.Collect(maps.Keys(e.byPosition)))]
	return &Fault{Block: first.blockNum, Transaction: first.id,
		Reason: "some of its sealed parts are erased, and no erasure in the ledger names them"}
}

// touches reports whether the state of any of these contracts may lack what has been erased since.
func (e *Erased) touches(sealers []string) bool {
	return slices.ContainsFunc(sealers, func(name string) bool { return e.byContract[name] > 0 })
}
