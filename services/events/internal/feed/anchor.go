package feed

import (
	"context"
	"fmt"
	"net/http"

	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
)

// checkAnchor refuses a cursor that has passed blocks which this history lacks, and anchors one that
// has no anchor. It reports false if the reader must wait until the feed has come that far.
func (r *reader) checkAnchor(ctx context.Context) (ready bool, err error) {
	at := &r.batch.Next
	anchor, known, err := r.anchorOf(ctx, *at)
	switch {
	case err != nil:
		return false, err
	case !known && !at.HasPast():
		return true, nil
	case !known:
		return false, r.checkAhead(ctx, *at)
	case at.Legacy:
		if err := r.checkLegacy(ctx, *at); err != nil {
			return false, err
		}
	case at.HasPast() && at.Anchor != anchor:
		return false, otherHistory(*at)
	}
	at.Anchor, at.Legacy = anchor, false
	return true, nil
}

// anchorOf returns the anchor that a cursor at that place has in this history.
func (r *reader) anchorOf(ctx context.Context, at message.Cursor) (_ message.Anchor, known bool, err error) {
	if at.LastBlock() == r.view.Head && r.view.headID != nil {
		return message.AnchorOf(r.view.headID), true, nil
	}
	if at.Block > r.view.Head {
		return 0, false, nil
	}
	block, err := r.block(ctx, at.Block)
	if err != nil {
		return 0, false, err
	}
	if at.Index == 0 {
		return message.AnchorOf(block.Previous[:]), true, nil
	}
	return message.AnchorOf(block.ID[:]), true, nil
}

// checkAhead refuses a cursor that is ahead of the executor. One that is ahead of a replica may be right.
func (r *reader) checkAhead(ctx context.Context, at message.Cursor) error {
	if at.LastBlock() <= r.view.LedgerHead {
		return nil
	}
	if r.feed == nil {
		return errNotRecent
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	info, err := r.feed.ledger.Info(ctx)
	if err == nil && !info.Replica && info.Head.Num < at.LastBlock() {
		return otherHistory(at)
	}
	return err
}

// checkLegacy judges a cursor of release 1. It is older than any resumption that the ledger has
// recorded, so it cannot have passed a block that came after one.
func (r *reader) checkLegacy(ctx context.Context, at message.Cursor) error {
	if r.feed == nil {
		return errNotRecent
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	page, err := r.feed.ledger.List(ctx, system.Resumptions.Contract, system.Resumptions.Key, "", 1)
	if problem.StatusOf(err) == http.StatusNotFound || err == nil && len(page.Items) == 0 {
		return nil // an executor of release 1 does not know the contract
	}
	var first system.Resumption
	if err == nil {
		err = jsonx.Unmarshal(page.Items[0].Value, &first)
	}
	if err != nil {
		return fmt.Errorf("ask whether the ledger was restored: %w", err)
	}
	if first.AfterBlock < at.LastBlock() {
		return otherHistory(at)
	}
	return nil
}

func otherHistory(at message.Cursor) error {
	return message.InvalidCursor("the cursor %s is from another history: the ledger was restored, and no longer has "+
		"the block %d that it had read; undo what came from the lost blocks, then go on with from_block "+
		"(`indenture state %s` shows after which block the ledger resumed)", at, at.LastBlock(),
		system.Resumptions.Contract)
}
