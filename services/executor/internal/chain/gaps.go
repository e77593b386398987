package chain

import (
	"maps"
	"slices"
)

// Gap says that a node lacks some of a contract's sealed parts. An executor has none.
type Gap struct {
	Contract string
	// BlockNum is the first block of which it lacks any.
	BlockNum int64
	// Stale is set if it may lack writes. Its copy of the contract's sealed keys can then be out of date.
	Stale bool
}

// Gaps are a node's, by contract. A map that has been handed on is never changed.
type Gaps map[string]Gap

// With returns the gaps with one more, and whether that says anything new.
func (g Gaps) With(gap Gap) (_ Gaps, changed bool) {
	if known, exists := g[gap.Contract]; exists {
		gap.BlockNum, gap.Stale = min(gap.BlockNum, known.BlockNum), gap.Stale || known.Stale
		if gap == known {
			return g, false
		}
	}
	more := make(Gaps, len(g)+1)
	maps.Copy(more, g)
	more[gap.Contract] = gap
	return more, true
}

// Contracts names those that have a gap, in order.
func (g Gaps) Contracts() []string { return slices.Sorted(maps.Keys(g)) }
