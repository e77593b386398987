package index

import "context"

// catchUp reads from the blocks what the index lacks.
func (ix *Indexer) catchUp(ctx context.Context) error {
	var reload bool
	ix.update(func() { reload, ix.reload = ix.reload, false })
	if reload {
		if err := ix.reloadRuns(ctx); err != nil {
			return err
		}
	}
	for {
		ix.mu.Lock()
		size, committed := ix.size, ix.committed
		ix.mu.Unlock()
		if size >= committed {
			return nil
		}
		if ix.options.Progress != nil {
			ix.options.Progress(size, committed)
		}
		ix.building.Lock()
		err := ix.load(ctx, committed)
		ix.building.Unlock()
		if err != nil {
			return err
		}
		var full bool
		ix.update(func() { full = ix.isFullLocked() })
		if full {
			if err := ix.storeAndMerge(ctx, 0); err != nil {
				return err
			}
		}
	}
}

// reloadRuns goes on from what is stored, and clears away what an interrupted write has left.
func (ix *Indexer) reloadRuns(ctx context.Context) error {
	committed, err := ix.storage.Size(ctx)
	if err != nil {
		return err
	}
	ix.update(func() {
		committed = max(committed, ix.committed, ix.size)
		ix.committed = committed
	})
	kept, hidden, err := ix.writer.KeepOnly(ctx, func(runs []*Run) []*Run { return unbroken(runs, committed) })
	if err != nil {
		return err
	}
	ix.building.Lock()
	ix.adopt(kept)
	ix.building.Unlock()
	return ix.delete(ctx, hidden, func() error { return nil })
}
