package index

import (
	"context"
	"errors"
)

// Status says how far the stored index has come.
type Status struct {
	// Stored counts the transactions in stored runs, and Backlog the later ones.
	Stored, Backlog int64
	Runs            int
	// CaughtUp means that nothing is left to store or to merge until more is committed.
	CaughtUp bool
}

// Status is all zero without an Indexer.
func (x *Index) Status() Status {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.indexer == nil {
		return Status{}
	}
	stored := x.runs[:storedCount(x.runs)]
	return Status{end(stored), max(x.indexer.committed-end(stored), 0), len(stored), x.indexer.caughtUpLocked()}
}

func (ix *Indexer) caughtUpLocked() bool {
	_, blockBytes := ix.tailLocked()
	return !ix.busy && !ix.reload && !ix.erased &&
		ix.size >= ix.committed && blockBytes < ix.options.IdleBlockBytes
}

// Flush stores the tail however small it is, and waits until the Indexer rests.
func (x *Index) Flush(ctx context.Context) error {
	ix := x.following()
	if ix == nil {
		return errors.New("no term has begun")
	}
	ix.update(func() { ix.wanted = ix.committed })
	ix.signal()
	return ix.await(ctx, func() bool { return !ix.busy && end(ix.runs[:storedCount(ix.runs)]) >= ix.wanted })
}
