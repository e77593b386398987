package index

import (
	"context"
	"errors"
	"fmt"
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
	// erased is set while a scrub is due.
	erased bool
	err    error
	// changed is closed when a run has been stored, or the Indexer rests or stops.
	changed chan struct{}
}

// Follow indexes the blocks that are not indexed yet, and then goes on in the background until ctx
// ends. From then on every commit must go through the Indexer.
func (x *Index) Follow(ctx context.Context, writer Writer, options Options) (*Indexer, error) {
	x.Stop()
	ctx, cancel := context.WithCancel(ctx)
	ix := &Indexer{
		Index: x, options: options, writer: writer, cancel: cancel, reload: true, erased: true,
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
	ix.erased = ix.erased || len(block.Purges()) > 0
	// Most small blocks need not wake it.
	_, after := ix.tailLocked()
	becameWorthStoring := before < ix.options.IdleBlockBytes && after >= ix.options.IdleBlockBytes
	if becameWorthStoring || ix.isFullLocked() || len(ix.unsorted.entries) >= sortPostings || ix.size < ix.committed ||
		ix.erased {
		ix.signal()
	}
	return nil
}

// askToReload needs Index.mu.
func (ix *Indexer) askToReload() {
	ix.reload, ix.erased = true, true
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
	if err := ix.storeAndMerge(ctx, 0); err != nil {
		return err
	}
	return ix.scrub(ctx)
}
