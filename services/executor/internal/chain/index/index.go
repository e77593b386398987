// Package index finds transactions by id, party, contract, action and status, and by the keys that they wrote.
//
// Each way to find a transaction is a posting: a term with a position. Postings are sorted into runs,
// each of which covers a stretch of the ledger. The newest runs, the tail, are in memory. An Indexer
// stores them behind the commit, and merges stored runs so that there are few. A read looks at all runs,
// so its answer never depends on how far the Indexer is. All of it can be made again from the blocks.
package index

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// Newest stands for the size of the ledger at the time of a read.
	Newest = math.MaxInt64

	// maxTailMergeBytes keeps merges in memory short, since a reader may be the one who does them.
	maxTailMergeBytes = 128 << 10
	// maxTailBytes bounds the tail where no Indexer stores it.
	maxTailBytes = 64 << 20
	// maxSpareBytes is more than the postings of a full block of transfers.
	maxSpareBytes = 1 << 20
	// maxReadAttempts bounds how often a read begins again because a merge has replaced its runs.
	maxReadAttempts = 8
)

// ErrNotBuilt refuses a read for which too much of the index is missing.
var ErrNotBuilt = fmt.Errorf("%w: %w", chain.ErrUnavailable, problem.Unavailable(
	"the index of transactions is not built yet; an executor or a validator builds it when it starts"))

// Index is safe for concurrent use.
type Index struct {
	storage Storage

	// building is held to read blocks, to sort, and to change runs. A commit never waits for it.
	building sync.Mutex
	// storing is where the runs end that are being stored, and so must not be merged in memory.
	storing int64
	// spare is the batch that was sorted last, whose memory the next but one takes over.
	spare batch

	mu sync.Mutex
	// runs are the stored ones and then the tail. The slice is replaced, never changed.
	runs []*Run
	// unsorted has the postings from the end of runs up to size.
	unsorted batch
	size     int64
	// indexer is set while this process commits the blocks, and so knows of each.
	indexer *Indexer
}

// New returns the index in a storage. It reads nothing yet.
func New(storage Storage) *Index { return &Index{storage: storage} }

// read calls do with the runs that cover the first size transactions. It may call it again with newer runs.
func (x *Index) read(ctx context.Context, size int64, do func(runs []*Run) error) error {
	for attempt := range maxReadAttempts {
		runs, err := x.cover(ctx, size, attempt > 0)
		if err != nil {
			return err
		}
		needed := len(runs)
		for needed > 0 && runs[needed-1].First >= size {
			needed--
		}
		if err := do(runs[:needed]); !errors.Is(err, errGone) {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.indexer != nil {
		x.indexer.askToReload()
	}
	return fmt.Errorf("%w: %w", ErrNotBuilt, errGone)
}

// cover returns runs that hold at least the first size transactions, or all that are committed.
func (x *Index) cover(ctx context.Context, size int64, outdated bool) ([]*Run, error) {
	x.mu.Lock()
	runs, known, indexer := x.runs, x.size, x.indexer
	isCurrent := indexer != nil && !indexer.committing && indexer.committed == known
	x.mu.Unlock()
	switch {
	case size <= known:
	case isCurrent:
		size = known
	default:
		// Postgres has a block a moment before its writer hears so, and a reader may have seen it there.
		committed, err := x.storage.Size(ctx)
		if err != nil {
			return nil, err
		}
		size = min(size, committed)
	}
	if size <= end(runs) && (!outdated || indexer != nil) {
		return runs, nil
	}
	if indexer != nil && size > known+maxUnread {
		return nil, ErrNotBuilt
	}

	x.building.Lock()
	defer x.building.Unlock()
	if x.following() == nil {
		stored, err := x.storage.Runs(ctx)
		if err != nil {
			return nil, err
		}
		x.adopt(unbroken(stored, Newest))
	}
	for x.knownSize() < size {
		if tailBytes, _ := x.tail(); tailBytes > maxTailBytes {
			return nil, ErrNotBuilt
		}
		if err := x.load(ctx, size); err != nil {
			return nil, err
		}
	}
	return x.sort(ctx)
}

func (x *Index) following() *Indexer {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.indexer
}

func (x *Index) knownSize() int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.size
}
