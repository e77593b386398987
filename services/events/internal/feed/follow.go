package feed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledgerclient"
	"github.com/indenture/indenture/internal/sleep"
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

func (f *Feed) follow(ctx context.Context) {
	for reported := ""; ctx.Err() == nil; {
		next := f.View().Head + 1
		ledgerID, err := f.checkLedger(ctx)
		if err == nil {
			err = f.ledger.Follow(ctx, ledgerclient.Stream{From: next}, func(update ledger.Update) error {
				if err := f.accept(ctx, ledgerID, next, update); err != nil {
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

// checkLedger finds a store that belongs to another ledger even while no block arrives.
func (f *Feed) checkLedger(ctx context.Context) (ledgerID string, err error) {
	// A frozen executor must not hold up the turn to the one that takes its place.
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	info, err := f.ledger.Info(ctx)
	if err != nil {
		return "", err
	}
	if stored := f.View().Ledger; stored != "" && stored != info.ID {
		return "", fmt.Errorf("the feed holds ledger %s, but the executor serves %s; correct the URL, or rebuild the feed", stored, info.ID)
	}
	return info.ID, nil
}

// accept publishes one update of a stream whose next block is next.
func (f *Feed) accept(ctx context.Context, ledgerID string, next int64, update ledger.Update) (err error) {
	var block *message.Block
	if update.Block != nil {
		if _, err := f.Await(ctx, func(v *View) bool { return v.unstoredBytes < maxUnstoredBytes }); err != nil {
			return err
		}
		if block, err = f.options.Scope.Keep(update.Block); err != nil {
			return err
		}
		f.options.Inspect(update.Block)
	}
	f.update(func(v *View) bool {
		if v.Head+1 != next {
			err = errMoved
			return false
		}
		named := v.Ledger == ""
		v.Ledger = ledgerID
		if block != nil {
			if err = v.extend(block); err != nil {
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
		return fmt.Errorf("the ledger's block %d does not follow the feed's block %d; if the ledger was restored, rebuild the feed", block.Num, v.Head)
	}
	size := block.Size()
	// Older views share the array, but none reaches past its own length.
	v.tail = append(v.tail, block)
	v.Head, v.headID = block.Num, block.ID[:]
	v.tailBytes, v.unstoredBytes = v.tailBytes+size, v.unstoredBytes+size
	return nil
}
