package index

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const (
	// sortPostings is how many may stay unsorted, and so bounds the sorting that a reader may have to do.
	sortPostings  = 16 << 10
	pagesPerWrite = 128
	// maxUnread is how many transactions a read may have to take from their blocks before it can answer.
	maxUnread  = 100_000
	retryPause = 200 * time.Millisecond
)

// Limits say when the tail is stored.
type Limits struct {
	// The tail is stored once its postings have RunBytes. Commits wait while they have BacklogBytes.
	RunBytes, BacklogBytes int64
	// It is also stored once its receipts have RunBlockBytes, since the next term must read them again.
	RunBlockBytes int64
	// After IdleAfter without a commit it is stored if its receipts have IdleBlockBytes.
	IdleAfter      time.Duration
	IdleBlockBytes int64
}

// DefaultLimits make runs of about 30,000 transfers under load, and of at least 1,000.
var DefaultLimits = Limits{
	RunBytes: 2 << 20, BacklogBytes: 8 << 20, RunBlockBytes: 32 << 20,
	IdleAfter: 100 * time.Millisecond, IdleBlockBytes: 1 << 20,
}

// Options are those of an Indexer. The functions may be nil.
type Options struct {
	Limits
	// Progress hears how many transactions are indexed, while Follow catches up.
	Progress func(done, total int64)
	// Failed hears of each error after which the Indexer tries again.
	Failed func(error)
}

// Indexer stores an index for one term.
type Indexer struct {
	*Index
	options Options
	writer  Writer
	cancel  context.CancelFunc
	wake    chan struct{}
	stopped chan struct{}

	// Index.mu guards the rest.
	committed  int64
	committing bool
	lastCommit time.Time
	// wanted is how many transactions Flush has asked to be stored.
	wanted       int64
	busy, reload bool
	err          error
	// changed is closed when a run has been stored, or the Indexer rests or stops.
	changed chan struct{}
}

// Follow indexes the blocks that are not indexed yet, and then goes on in the background until ctx
// ends. From then on every commit must go through the Indexer.
func (x *Index) Follow(ctx context.Context, writer Writer, options Options) (*Indexer, error) {
	x.Stop()
	ctx, cancel := context.WithCancel(ctx)
	ix := &Indexer{
		Index: x, options: options, writer: writer, cancel: cancel, reload: true,
		wake: make(chan struct{}, 1), stopped: make(chan struct{}), changed: make(chan struct{}),
	}
	x.building.Lock()
	x.mu.Lock()
	x.runs, x.unsorted, x.size, x.storing, x.indexer = nil, batch{}, 0, 0, ix
	ix.committing = true // so that no reader takes the index for whole
	x.mu.Unlock()
	x.building.Unlock()
	if err := ix.catchUp(ctx); err != nil {
		ix.end(err)
		return nil, fmt.Errorf("build the index: %w", err)
	}
	ix.update(func() { ix.committing, ix.busy = false, true })
	go func() { ix.end(ix.run(ctx)) }()
	return ix, nil
}

// Stop ends the Indexer, if there is one, and waits for it.
func (x *Index) Stop() {
	if ix := x.following(); ix != nil {
		ix.cancel()
		<-ix.stopped
	}
}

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
	return !ix.busy && !ix.reload && ix.size >= ix.committed && blockBytes < ix.options.IdleBlockBytes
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

// Commit calls commit once the backlog has room, and indexes the block if that succeeds.
func (ix *Indexer) Commit(ctx context.Context, block *chain.Block, commit func() error) error {
	err := ix.await(ctx, func() bool {
		bytes, _ := ix.tailLocked()
		ix.committing = true
		return bytes < ix.options.BacklogBytes && ix.committed-ix.size < maxUnread
	})
	if err != nil {
		return err
	}
	if err := commit(); err != nil {
		return err // the block may be stored all the same, so committing stays set
	}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	_, before := ix.tailLocked()
	for i := range block.Entries {
		ix.addLocked(block.First+int64(i), block.Entries[i].Receipt, len(block.Entries[i].Leaf))
	}
	ix.committed, ix.committing, ix.lastCommit = block.Size, false, time.Now()
	// Most small blocks need not wake it.
	_, after := ix.tailLocked()
	becameWorthStoring := before < ix.options.IdleBlockBytes && after >= ix.options.IdleBlockBytes
	if becameWorthStoring || ix.isFullLocked() || len(ix.unsorted.entries) >= sortPostings || ix.size < ix.committed {
		ix.signal()
	}
	return nil
}

// askToReload needs Index.mu.
func (ix *Indexer) askToReload() {
	ix.reload = true
	ix.signal()
}

func (ix *Indexer) signal() {
	select {
	case ix.wake <- struct{}{}:
	default:
	}
}

func (ix *Indexer) update(change func()) {
	ix.mu.Lock()
	defer ix.mu.Unlock()
	change()
	close(ix.changed)
	ix.changed = make(chan struct{})
}

// await calls reached with Index.mu held.
func (ix *Indexer) await(ctx context.Context, reached func() bool) error {
	for {
		ix.mu.Lock()
		done, changed, err := reached(), ix.changed, ix.err
		ix.mu.Unlock()
		if done {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the indexer has stopped: %w", err)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (ix *Indexer) end(err error) {
	ix.cancel()
	ix.update(func() { ix.err, ix.indexer = err, nil })
	close(ix.stopped)
}

// run returns when the term is over.
func (ix *Indexer) run(ctx context.Context) error {
	for {
		err := ix.work(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, chain.ErrFenced):
			return err
		case err != nil:
			if ix.options.Failed != nil {
				ix.options.Failed(err)
			}
			ix.update(ix.askToReload) // a write that failed may have been done
			sleep.For(ctx, retryPause)
			continue
		}
		var idle <-chan time.Time
		ix.update(func() {
			ix.busy = false
			if _, blockBytes := ix.tailLocked(); blockBytes >= ix.options.IdleBlockBytes {
				idle = time.After(time.Until(ix.lastCommit.Add(ix.options.IdleAfter)))
			}
		})
		select {
		case <-ix.wake:
		case <-idle:
		case <-ctx.Done():
		}
	}
}

func (ix *Indexer) work(ctx context.Context) error {
	ix.update(func() { ix.busy = true })
	if err := ix.catchUp(ctx); err != nil {
		return err
	}
	return ix.storeAndMerge(ctx, 0)
}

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

func (ix *Indexer) isFullLocked() bool {
	bytes, blockBytes := ix.tailLocked()
	return bytes >= ix.options.RunBytes || blockBytes >= ix.options.RunBlockBytes
}

// storeAndMerge does the work that is due among the runs from a position on. A long merge calls it between
// its steps for the runs after its own, so that the tail is still stored and the runs stay few.
func (ix *Indexer) storeAndMerge(ctx context.Context, from int64) error {
	tail, err := ix.dueTail(ctx)
	if err == nil && len(tail) > 0 {
		err = ix.store(ctx, tail, func() error { return nil })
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
		err = ix.store(ctx, due, func() error { return ix.storeAndMerge(ctx, end(due)) })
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

// store writes runs as one, which takes their place. It calls between after each step.
func (ix *Indexer) store(ctx context.Context, runs []*Run, between func() error) error {
	id, err := ix.writer.Create(ctx)
	if err != nil {
		return err
	}
	var w pageWriter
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
