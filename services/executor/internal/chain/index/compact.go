package index

import (
	"context"
	"math"
	"slices"
	"time"
)

func (ix *Indexer) isFullLocked() bool {
	bytes, blockBytes := ix.tailLocked()
	return bytes >= ix.options.RunBytes || blockBytes >= ix.options.RunBlockBytes
}

// storeAndMerge does the work that is due among the runs from a position on. A long merge calls it between
// its steps for the runs after its own, so that the tail is still stored and the runs stay few.
func (ix *Indexer) storeAndMerge(ctx context.Context, from int64) error {
	tail, err := ix.dueTail(ctx)
	if err == nil && len(tail) > 0 {
		err = ix.store(ctx, tail, nil, func() error { return nil })
	}
	for err == nil {
		ix.mu.Lock()
		runs := ix.runs[:storedCount(ix.runs)]
		ix.mu.Unlock()
		for len(runs) > 0 && runs[0].First < from {
			runs = runs[1:]
		}
		due := dueForMerge(runs, math.MaxInt64)
		if due == nil {
			return nil
		}
		err = ix.store(ctx, due, nil, func() error { return ix.storeAndMerge(ctx, end(due)) })
	}
	return err
}

// dueTail sorts what is waiting, and returns the tail if it is time to store it.
func (ix *Indexer) dueTail(ctx context.Context) ([]*Run, error) {
	ix.building.Lock()
	defer ix.building.Unlock()
	ix.mu.Lock()
	_, blockBytes := ix.tailLocked()
	isIdle := blockBytes >= ix.options.IdleBlockBytes && time.Since(ix.lastCommit) >= ix.options.IdleAfter
	due := isIdle || ix.isFullLocked() || ix.wanted > end(ix.runs[:storedCount(ix.runs)])
	unsorted := len(ix.unsorted.entries)
	ix.mu.Unlock()
	if !due && unsorted < sortPostings {
		return nil, nil
	}
	runs, err := ix.sort(ctx)
	if err != nil || !due {
		return nil, err
	}
	ix.storing = end(runs)
	return runs[storedCount(runs):], nil
}

// store writes runs as one, which takes their place. It calls between after each step. If keep is set, it
// picks the postings.
func (ix *Indexer) store(ctx context.Context, runs []*Run, keep func(*Posting) bool, between func() error) error {
	id, err := ix.writer.Create(ctx)
	if err != nil {
		return err
	}
	w := pageWriter{keep: keep}
	drain := func() error {
		if err := ix.writer.Append(ctx, id, w.pages); err != nil {
			return err
		}
		w.pages = slices.Delete(w.pages, 0, len(w.pages))
		return between()
	}
	if err := merge(ctx, ix.storage, runs, &w, drain); err != nil {
		return err
	}
	if err := drain(); err != nil {
		return err
	}
	var replaced []int64
	for _, run := range runs[:storedCount(runs)] {
		replaced = append(replaced, run.ID)
	}
	merged := &Run{ID: id, First: runs[0].First, Size: end(runs), Bytes: w.bytes}
	if err := ix.writer.Publish(ctx, merged, replaced); err != nil {
		return err
	}
	ix.building.Lock()
	ix.update(func() { ix.runs = replace(ix.runs, merged) })
	ix.building.Unlock()
	return ix.delete(ctx, replaced, between)
}

func (ix *Indexer) delete(ctx context.Context, hidden []int64, between func() error) error {
	for len(hidden) > 0 {
		gone, err := ix.writer.Delete(ctx, hidden[0])
		if err == nil {
			err = between()
		}
		if err != nil {
			return err
		}
		if gone {
			hidden = hidden[1:]
		}
	}
	return nil
}
