package feed

import (
	"context"
	"errors"
	"net/http"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
)

// These bound the messages that one Read and one ReadRecent look at, under a filter that passes little.
const (
	maxExamined       = 20_000
	maxExaminedRecent = 512
)

// maxSegments bounds what one Read takes from the store, each segment being about store.ChunkBytes.
const maxSegments = 8

var errNotRecent = errors.New("the block is not in memory")

// Limit bounds a batch. It always has room for one message.
type Limit struct{ Messages, Bytes int }

// Batch is the result of one Read. Reusing it for the next saves an allocation.
type Batch struct {
	Items []message.Item
	// Next resumes after the items, and after whatever the filter left out behind them.
	Next message.Cursor
	// Wait is nil if there is more to read at once, and otherwise is closed when there may be.
	Wait <-chan struct{}
	// Work adds up message.Filter.Work over the messages that were looked at.
	Work int
	// Sealed is set by ReadRecent, which gives an outsider's view. It lists the blocks that others see otherwise.
	Sealed []*message.Detail
}

// Read fills batch with the messages after from that pass filter. It never waits for new ones.
// A cursor that cannot be served gets a 4xx problem, and any other error is worth a retry.
// The messages are the account's view, and the work is done in its turns.
func (f *Feed) Read(
	ctx context.Context, account string, from message.Cursor, filter *message.Filter, limit Limit, batch *Batch,
) error {
	r := reader{
		feed: f, account: account, view: f.View(), filter: filter, room: limit, toExamine: maxExamined, batch: batch,
	}
	defer r.endTurn()
	return r.read(ctx, from)
}

// ReadRecent is a Read that is quick: it keeps to the blocks in memory, and stops early in a large one.
// If it reports false, only Read can go on from that cursor.
func (v *View) ReadRecent(from message.Cursor, filter *message.Filter, limit Limit, batch *Batch) bool {
	r := reader{view: v, filter: filter, room: limit, toExamine: maxExaminedRecent, batch: batch}
	return r.read(context.Background(), from) == nil
}

func (r *reader) read(ctx context.Context, from message.Cursor) error {
	batch := r.batch
	clear(batch.Items)
	*batch = Batch{Items: batch.Items[:0], Next: from}
	if err := r.view.Check(from); err != nil {
		return err
	}
	if r.view.Ledger == "" {
		batch.Wait = r.view.Changed
		return nil
	}
	if ready, err := r.checkAnchor(ctx); err != nil {
		return err
	} else if !ready {
		batch.Wait = r.view.Changed
		return nil
	}
	from = batch.Next
	last := r.view.Head
	if r.filter.Irreversible {
		last = r.view.Irreversible
	}
	for at := &batch.Next; ; {
		var step func(context.Context) error
		switch {
		case at.Committed < min(r.view.Irreversible, at.Block-1):
			step = r.readCommit
		case at.Block <= last:
			step = r.readBlock
		default:
			batch.Wait = r.view.Changed
			return nil
		}
		if r.full() || r.segments >= maxSegments {
			return nil
		}
		if err := step(ctx); err != nil {
			if *at != from {
				return nil // the next Read meets the error
			}
			return err
		}
	}
}

// Try refuses a cursor that Read would refuse, while its sender can still be told.
func (f *Feed) Try(ctx context.Context, account string, from message.Cursor) error {
	r := reader{feed: f, account: account, view: f.View(), batch: &Batch{Next: from}}
	defer r.endTurn()
	if err := r.view.Check(from); err != nil || r.view.Ledger == "" {
		return err
	}
	if _, err := r.checkAnchor(ctx); err != nil || from.Index == 0 || from.Block > r.view.Head {
		return err
	}
	return r.readBlock(ctx) // with no room, it only checks the index
}

// Check says why a cursor cannot be served.
func (v *View) Check(cursor message.Cursor) error {
	if v.Ledger == "" {
		return nil // nothing is served yet
	}
	if cursor.Ledger != message.LedgerTag(v.Ledger) {
		return message.InvalidCursor("the cursor %s is from another ledger; this one is %s", cursor, v.Ledger)
	}
	if cursor.Committed+1 < v.Oldest {
		return expired(v.Ledger, cursor.Committed+1, v.Oldest)
	}
	return nil
}

func expired(ledgerID string, wanted, oldest int64) error {
	return problem.New(http.StatusGone, "cursor_expired", "block %d is no longer kept; the oldest is %d, and an "+
		"admin can rebuild the feed from an earlier one", wanted, oldest).
		With("oldest_cursor", message.Before(ledgerID, oldest)).With("oldest_block", oldest)
}

type reader struct {
	feed      *Feed // nil if the store must not be read
	view      *View
	filter    *message.Filter
	room      Limit
	toExamine int
	loaded    []*message.Block
	segments  int
	batch     *Batch

	account string
	leave   func() // set during a turn
}

// takeTurn comes before the work on a block's messages. No turn is held over I/O.
func (r *reader) takeTurn(ctx context.Context) (err error) {
	if r.feed != nil && r.leave == nil {
		r.leave, err = r.feed.turns.Enter(ctx, r.account)
	}
	return err
}

func (r *reader) endTurn() {
	if r.leave != nil {
		r.leave()
		r.leave = nil
	}
}

func (r *reader) full() bool {
	return r.room.Messages <= 0 || r.room.Bytes <= 0 || r.toExamine <= 0
}

func (r *reader) readCommit(ctx context.Context) error {
	at := &r.batch.Next
	if !r.filter.Wants(message.CommitBlock) {
		at.Committed = min(r.view.Irreversible, at.Block-1)
		return nil
	}
	block, err := r.shown(ctx, at.Committed+1, message.CommitBlock)
	if err != nil {
		return err
	}
	_, commit, err := block.Messages()
	if err != nil {
		return err
	}
	at.Committed++
	r.offer(block, commit)
	return nil
}

func (r *reader) readBlock(ctx context.Context) error {
	at := &r.batch.Next
	block, err := r.shown(ctx, at.Block, message.AllTypes&^message.CommitBlock)
	if err != nil {
		return err
	}
	messages, _, err := block.Messages()
	if err != nil {
		return err
	}
	if at.Index >= len(messages) {
		return message.InvalidCursor("the cursor %s points past the %d messages of its block", *at, len(messages))
	}
	for at.Block == block.Num && !r.full() {
		at.Anchor = message.AnchorOf(block.ID[:])
		next := &messages[at.Index]
		at.Index++
		if at.Index == len(messages) {
			at.Block, at.Index = at.Block+1, 0
		}
		r.offer(block, next)
	}
	return nil
}

func (r *reader) offer(block *message.Block, m *message.Message) {
	r.toExamine--
	r.batch.Work += r.filter.Work(block, m)
	if r.filter.Passes(block, m) {
		r.batch.Items = append(r.batch.Items, message.Item{Message: *m, Cursor: r.batch.Next})
		r.room.Messages--
		r.room.Bytes -= len(m.Data)
	}
}

func (r *reader) block(ctx context.Context, num int64) (_ *message.Block, err error) {
	if block := r.view.inTail(num); block != nil {
		return block, nil
	}
	if r.feed == nil {
		return nil, errNotRecent
	}
	if block := pick(r.loaded, num); block != nil {
		return block, nil
	}
	r.endTurn()
	r.segments++
	r.loaded, err = r.feed.history.around(ctx, r.account, num)
	if err != nil {
		return nil, err
	}
	if block := pick(r.loaded, num); block != nil {
		return block, nil
	}
	// Another replica has pruned or emptied the store since this one last looked.
	r.feed.Sync()
	extent, err := r.feed.store.Extent(ctx)
	if err != nil {
		return nil, err
	}
	if num < extent.Oldest {
		return nil, expired(r.view.Ledger, num, extent.Oldest)
	}
	return nil, problem.Unavailable("block %d is being fetched from the ledger again", num)
}
