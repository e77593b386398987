package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

const (
	reconnectDelay = 200 * time.Millisecond
	answerTimeout  = 5 * time.Second
	// maxUnstoredBytes is how far the feed runs ahead of a Postgres that is slow or down.
	maxUnstoredBytes = 16 << 20
)

// errMoved means that the store was rebuilt or lost blocks, so the stream must start elsewhere.
var errMoved = errors.New("the feed's head has moved")

// errDiverged means that the feed holds blocks of another history of its ledger.
var errDiverged = errors.New("the feed holds blocks that the ledger has lost")

func (f *Feed) follow(ctx context.Context) {
	for reported := ""; ctx.Err() == nil; {
		view := f.View()
		next := view.Head + 1
		info, err := f.checkLedger(ctx, view)
		if err == nil {
			err = f.ledger.Follow(ctx, client.Stream{From: next, Borrow: true}, func(update ledger.Update) error {
				if err := f.accept(ctx, info.ID, next, update); err != nil {
					return err
				}
				if update.Block != nil {
					next++
				}
				reported = ""
				f.fault.Store(nil)
				return nil
			})
		}
		// A replica may itself be the one that holds the lost blocks.
		if errors.Is(err, errDiverged) && !info.Replica {
			err = f.rebuild(ctx, view.Generation, min(view.Oldest, info.Irreversible+1))
		}
		if errors.Is(err, errMoved) || ctx.Err() != nil {
			continue
		}
		f.fault.Store(&err)
		if err.Error() != reported {
			reported = err.Error()
			f.log.Warn("not following the ledger", "error", err)
		}
		sleep.For(ctx, reconnectDelay)
	}
}

// checkLedger finds a store that belongs to another ledger or history even while no block arrives.
func (f *Feed) checkLedger(ctx context.Context, view *View) (*client.Info, error) {
	// A frozen executor must not hold up the turn to the one that takes its place.
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	info, err := f.ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	if stored := view.Ledger; stored != "" && stored != info.ID {
		return nil, fmt.Errorf("the feed holds ledger %s, but the executor serves %s; "+
			"correct the URL, or rebuild the feed", stored, info.ID)
	}
	ahead := view.Head > info.Head.Num && !info.Replica
	if view.headID != nil && (ahead || view.Head == info.Head.Num && !bytes.Equal(view.headID, info.Head.ID[:])) {
		return info, errDiverged
	}
	return info, nil
}

// rebuild empties a generation of the store. It returns errMoved once this replica has forgotten it too.
func (f *Feed) rebuild(ctx context.Context, generation, from int64) error {
	f.fault.Store(&errDiverged)
	f.log.Warn("the ledger has lost blocks that the feed holds, so the feed is rebuilt", "from_block", from)
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := f.store.Rebuild(ctx, from); err != nil {
		return err
	}
	f.Sync()
	if _, err := f.Await(ctx, func(v *View) bool { return v.Generation != generation }); err != nil {
		return err
	}
	return errMoved
}

// accept publishes one update of a stream whose next block is next.
func (f *Feed) accept(ctx context.Context, ledgerID string, next int64, update ledger.Update) (err error) {
	var block *message.Block
	if update.Block != nil {
		if _, err := f.Await(ctx, func(v *View) bool { return v.unstoredBytes < maxUnstoredBytes }); err != nil {
			return err
		}
		block, err = f.options.Scope.Keep(update.Block)
		if err != nil {
			return err
		}
		f.options.Inspect(update.Block)
		f.View().viewers.arrive(update.Block)
		f.View().details.arrive(ctx, update.Block)
	}
	f.update(func(v *View) bool {
		if v.Head+1 != next {
			err = errMoved
			return false
		}
		named := v.Ledger == ""
		v.Ledger = ledgerID
		if block != nil {
			err = v.extend(block)
			if err != nil {
				return false
			}
			f.metrics.observe(block, f.now())
		}
		before := v.Irreversible
		v.LedgerHead, v.Irreversible = max(update.Head, v.Head), max(before, min(update.Irreversible, v.Head))
		return named || block != nil || v.Irreversible != before
	})
	if f.View().unstoredBytes >= store.ChunkBytes {
		f.Sync()
	}
	return err
}

func (v *View) extend(block *message.Block) error {
	if block.Num != v.Head+1 || (v.headID != nil && !bytes.Equal(v.headID, block.Previous[:])) {
		return fmt.Errorf("%w: the ledger's block %d does not follow the feed's block %d", errDiverged, block.Num,
			v.Head)
	}
	size := block.Size()
	// Older views share the array, but none reaches past its own length.
	v.tail = append(v.tail, block)
	v.Head, v.headID = block.Num, block.ID[:]
	v.tailBytes, v.unstoredBytes = v.tailBytes+size, v.unstoredBytes+size
	return nil
}
