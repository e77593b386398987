package index

import (
	"context"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Run holds all postings of the transactions from First up to Size, in order. It never changes.
type Run struct {
	ID          int64
	First, Size int64
	Bytes       int64

	// Only a run that is still in memory has these.
	pages      []Page
	blockBytes int64
}

func (r *Run) isStored() bool { return r.pages == nil }

// Seek names a place in a stored run.
type Seek struct {
	Run int64
	Place
}

// Storage is what an index reads. It is safe for concurrent use.
type Storage interface {
	// Size returns how many transactions are committed.
	Size(ctx context.Context) (int64, error)
	// Committed returns one or more of the transactions from first up to end, in order.
	Committed(ctx context.Context, first, end int64) ([]chain.Committed, error)
	// Runs returns the published runs, oldest first.
	Runs(ctx context.Context) ([]*Run, error)
	// Pages returns for each seek up to limit pages, from the first whose last posting is not before the place.
	Pages(ctx context.Context, seeks []Seek, limit int) ([][]Page, error)
	// Stale returns the transactions whose postings may name what has been erased, in the order of their numbers.
	Stale(ctx context.Context) ([]Stale, error)
}

// Writer stores runs for one term. Once a later term has begun, its methods fail with chain.ErrFenced.
type Writer interface {
	// Create returns the id of a new run, which readers do not see.
	Create(ctx context.Context) (int64, error)
	// Append adds pages to such a run.
	Append(ctx context.Context, run int64, pages []Page) error
	// Publish shows a run, and in the same step hides those that it replaces.
	Publish(ctx context.Context, run *Run, replaced []int64) error
	// KeepOnly hides all other runs, and returns all that are hidden. It waits for a write that is under way.
	KeepOnly(ctx context.Context, keep func(published []*Run) []*Run) (kept []*Run, hidden []int64, err error)
	// Delete removes some of a hidden run's last pages, and reports whether the run is gone. In that
	// order, a reader who still uses the run finds the right page or none.
	Delete(ctx context.Context, run int64) (gone bool, err error)
	// Scrubbed forgets the Stale up to a number.
	Scrubbed(ctx context.Context, upTo int64) error
}

// unbroken returns the runs that follow each other from the first transaction on, within a size.
func unbroken(runs []*Run, size int64) []*Run {
	for i, run := range runs {
		if run.First != end(runs[:i]) || run.Size <= run.First || run.Size > size {
			return runs[:i]
		}
	}
	return runs
}

func end(runs []*Run) int64 {
	if len(runs) == 0 {
		return 0
	}
	return runs[len(runs)-1].Size
}

// dueForMerge returns the newest runs, from the oldest that is at most half as large as all after it. So
// runs merge in threes, and both their number and how often a posting is rewritten grow with the
// logarithm of the ledger's size. No merge is larger than maxBytes.
func dueForMerge(runs []*Run, maxBytes int64) (due []*Run) {
	var newer int64
	for i := len(runs) - 1; i >= 0 && newer+runs[i].Bytes <= maxBytes; i-- {
		// Equal runs differ a little, and that must not put their merge off.
		if 9*runs[i].Bytes <= 5*newer {
			due = runs[i:]
		}
		newer += runs[i].Bytes
	}
	return due
}
