package feed

import (
	"context"
	"slices"
	"time"

	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

const (
	// writeInterval is the longest that a block waits for its chunk to fill. Readers do not wait for
	// it, and a crash loses nothing, because the ledger still has the block.
	writeInterval = time.Second
	writeTimeout  = 30 * time.Second
	// tailBytes of stored blocks stay in memory for readers who are a little behind.
	tailBytes = 4 << 20
	// idleAfter without a block or a reader, the feed gives that memory back.
	idleAfter = 30 * time.Second
)

// Sync makes the feed write to the store, and learn what others wrote, without waiting its turn.
func (f *Feed) Sync() {
	select {
	case f.due <- struct{}{}:
	default:
	}
}

func (f *Feed) write(ctx context.Context) {
	ticker := time.NewTicker(writeInterval)
	defer ticker.Stop()
	head, grew, failing := f.View().Head, time.Now(), false
	for {
		due, periodic := f.due, false
		if failing {
			due = nil // each new block would ask again
		}
		select {
		case <-ticker.C:
			periodic = true
		case <-due:
		case <-ctx.Done():
			return
		}
		err := f.writeOnce(ctx, periodic)
		if err != nil && !failing && ctx.Err() == nil {
			f.log.Warn("cannot store the feed", "error", err)
		}
		failing = err != nil

		if view := f.View(); view.Head != head {
			head, grew = view.Head, time.Now()
		} else if len(view.tail) > 0 && time.Since(grew) > idleAfter {
			f.update(func(v *View) bool { v.trimTail(0); return false })
		}
		f.history.dropIdle()
		f.View().details.dropIdle()
	}
}

func (f *Feed) writeOnce(ctx context.Context, periodic bool) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	view := f.View()
	for pruning := periodic && f.options.Retention != (store.Retention{}); pruning; {
		var err error
		pruning, err = f.store.Prune(ctx, f.options.Retention, f.now(), view.Irreversible)
		if err != nil {
			return err
		}
	}
	var (
		extent store.Extent
		err    error
	)
	if chunk := view.nextChunk(); len(chunk) > 0 {
		extent, err = f.store.Append(ctx, view.Generation, view.Ledger, chunk, view.Irreversible)
	} else {
		extent, err = f.store.Extent(ctx)
	}
	if err != nil {
		return err
	}
	f.adopt(extent)
	if after := f.View(); after.unstoredBytes >= store.ChunkBytes && after.stored != view.stored {
		f.Sync()
	}
	return nil
}

func (v *View) nextChunk() []*message.Block {
	unstored, size := v.tail[len(v.tail)-int(v.Head-v.stored):], 0
	for i, block := range unstored {
		size += block.Size()
		if size >= store.ChunkBytes {
			return unstored[:i+1]
		}
	}
	return unstored
}

// adopt makes the view agree with what the store holds.
func (f *Feed) adopt(extent store.Extent) {
	f.update(func(v *View) bool {
		if extent.Generation != v.Generation || extent.Head < v.stored {
			// The store was rebuilt, or lost its newest blocks in a failover. Readers wait at their
			// cursors until the feed has come that far again.
			*v = View{
				Ledger: extent.Ledger, Oldest: extent.Oldest, Head: extent.Head, Irreversible: extent.Irreversible,
				StoredBytes: extent.Bytes,
				LedgerHead:  max(v.LedgerHead, extent.Head), Generation: extent.Generation, headID: extent.HeadID,
				stored: extent.Head, details: v.details, viewers: v.viewers,
			}
			// The blocks that changed a membership, or erased a part, may be among those that it now skips.
			v.viewers.forget()
			v.details.clear()
			f.history.clear()
			return true
		}
		wake := v.unstoredBytes >= maxUnstoredBytes || v.Oldest != extent.Oldest
		for v.stored < min(extent.Head, v.Head) {
			v.stored++
			v.unstoredBytes -= v.inTail(v.stored).Size()
		}
		v.Oldest, v.StoredBytes = extent.Oldest, extent.Bytes
		v.trimTail(tailBytes)
		return wake
	})
}

func (v *View) trimTail(keepBytes int) {
	dropped := 0
	for ; dropped < len(v.tail) && v.tail[dropped].Num <= v.stored && v.tailBytes > keepBytes; dropped++ {
		v.tailBytes -= v.tail[dropped].Size()
	}
	if dropped > 0 {
		v.tail = slices.Clone(v.tail[dropped:])
	}
}

func (v *View) inTail(num int64) *message.Block { return pick(v.tail, num) }

// pick returns the block with a number from consecutive blocks, or nil.
func pick(blocks []*message.Block, num int64) *message.Block {
	if len(blocks) == 0 || num < blocks[0].Num || num > blocks[len(blocks)-1].Num {
		return nil
	}
	return blocks[num-blocks[0].Num]
}
