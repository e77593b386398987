package index

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// Stale is a transaction that has lost the names of keys since it was indexed.
type Stale struct{ Number, Position int64 }

// scrub rewrites the runs that hold such names. It is due at the start, and after each block that erases.
func (ix *Indexer) scrub(ctx context.Context) error {
	var due bool
	ix.update(func() { due, ix.erased = ix.erased, false })
	if !due {
		return nil
	}
	stale, err := ix.storage.Stale(ctx)
	if err != nil || len(stale) == 0 {
		return err
	}
	kept := map[int64]map[string]bool{}
	for _, s := range stale {
		kept[s.Position] = map[string]bool{}
		var postings batch
		err := readReceipts(ctx, ix.storage, s.Position, s.Position+1, func(at int64, receipt *ledger.Receipt, _ int) {
			postings.addReceipt(at, receipt)
		})
		if err != nil {
			return err
		}
		for posting := range postings.sorted() {
			kept[s.Position][string(posting.Term)] = true
		}
	}
	ix.update(func() { ix.wanted = ix.committed })
	if err := ix.storeAndMerge(ctx, 0); err != nil {
		return err
	}
	if err := ix.rewrite(ctx, kept); err != nil {
		return err
	}
	return ix.writer.Scrubbed(ctx, stale[len(stale)-1].Number)
}

// rewrite leaves at some positions only the postings of the terms that are kept there. All of them are stored.
func (ix *Indexer) rewrite(ctx context.Context, kept map[int64]map[string]bool) error {
	keep := func(posting *Posting) bool {
		terms, stale := kept[posting.Position]
		return !stale || terms[string(posting.Term)]
	}
	for from := int64(0); ; {
		ix.mu.Lock()
		runs := ix.runs[:storedCount(ix.runs)]
		ix.mu.Unlock()
		at := slices.IndexFunc(runs, func(run *Run) bool {
			for position := range kept {
				if position >= max(run.First, from) && position < run.Size {
					return true
				}
			}
			return false
		})
		if at < 0 {
			return nil
		}
		from = runs[at].Size
		if err := ix.store(ctx, runs[at:at+1], keep, func() error { return ix.storeAndMerge(ctx, from) }); err != nil {
			return err
		}
	}
}
