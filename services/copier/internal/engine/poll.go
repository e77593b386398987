package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// maxBacklog pauses polling. It is above rules.MaxWaiting, so a held market cannot keep it full.
	maxBacklog = 2 * rules.MaxWaiting
	// maxClockLead keeps one absurd time from dragging the cursor past every fill to come.
	maxClockLead = 10 * time.Minute
	// copyMemory is how long after its deadline an order may still turn up behind a fill of the leader's.
	copyMemory = 2 * time.Minute
)

var errFuture = errors.New("a fill is dated in the future; check the clock")

func (w *worker) pollWithOverlap(ctx context.Context) error {
	if w.cutShort {
		return w.pollFromCursor(ctx)
	}
	return w.poll(ctx, w.engine.Overlap)
}

func (w *worker) pollFromCursor(ctx context.Context) error { return w.poll(ctx, 0) }

// poll stores the leader's fresh fills, with their keys and the cursor, before any follow sees them.
func (w *worker) poll(ctx context.Context, overlap time.Duration) error {
	from, wanted := w.pollStart(overlap)
	w.holdings = nil
	if !wanted || len(w.backlog) >= maxBacklog {
		return nil
	}
	query := venue.PollQuery{From: from, Checkpoint: w.status.Checkpoint, Markets: w.watchedMarkets(), Copies: w.copies}
	query.Entries = slices.ContainsFunc(w.follows, func(f *store.Follow) bool {
		return f.Settings.JoinOpen && f.State == rules.Active
	})
	asked := w.engine.now()
	reply, err := w.feed.Poll(ctx, query)
	w.checkReach(from, &reply)
	now := w.engine.now()
	var fresh []rules.Fill
	outside := 0
	for i := range reply.Fills {
		if reply.Fills[i].Time.After(now.Add(maxClockLead)) {
			err = errFuture
			break
		}
		switch w.window.Admit(&reply.Fills[i]) {
		case rules.Fresh:
			fresh = append(fresh, reply.Fills[i])
		case rules.OutsideWindow:
			outside++
		case rules.Repeated:
		}
	}
	w.pollErr, w.cutShort = err, reply.More
	if reply.More && err == nil && (overlap > 0 || len(fresh) > 0) {
		w.traded.raise()
	}
	if reply.Gap != "" {
		w.log.Warn("fills are missing", "why", reply.Gap)
		w.status.Gap, w.status.GapAt = reply.Gap, now.UTC()
	}
	w.engine.metrics.polled(w.leader.Venue, &reply, err, outside)
	if reply.Checkpoint != "" && !errors.Is(err, errFuture) {
		w.status.Checkpoint = reply.Checkpoint // the turn's report stores it, after the fills
	}
	memory := w.engine.Window
	if err == nil && !reply.More {
		w.noteHoldings(query.Markets, reply.Holdings)
		memory = copyMemory
	}
	w.copies = slices.DeleteFunc(w.copies, func(order rules.Order) bool { return asked.Sub(order.Deadline) > memory })
	if len(fresh) == 0 && outside == 0 {
		return nil
	}
	if err := w.claim.Ingest(ctx, fresh, w.window, outside, w.evictable()); err != nil {
		return err
	}
	w.backlog = append(w.backlog, fresh...)
	return nil
}

// watchedMarkets lists those in which the leader's position matters even if it never trades again.
func (w *worker) watchedMarkets() []string {
	var left []string
	for _, f := range w.follows {
		for market, position := range f.Positions {
			if position.Left != "" && f.Settings.JoinOpen {
				left = append(left, market)
			}
		}
	}
	return heldMarkets(w.follows, left...)
}

// noteHoldings tells a market that is flat from one that was not asked about.
func (w *worker) noteHoldings(asked []string, holdings map[string]rules.Holding) {
	if holdings == nil {
		return
	}
	w.holdings = maps.Clone(holdings)
	for _, market := range asked {
		w.holdings[market] = holdings[market]
	}
}

// recallCopies finds the orders of an earlier claim whose fills may be yet to be polled.
func (w *worker) recallCopies() {
	for _, f := range w.follows {
		for _, position := range f.Positions {
			if position.Sent != nil {
				w.copies = append(w.copies, *position.Sent)
			}
		}
		for _, order := range f.Orders() {
			w.copies = append(w.copies, order.Bare())
		}
	}
	slices.SortFunc(w.copies, func(a, b rules.Order) int { return a.Created.Compare(b.Created) })
}

// checkReach finds the fills that a venue forgot while nobody watched. A feed's first reply leaves
// nothing out, so it must reach back to the newest fill that is stored.
func (w *worker) checkReach(from time.Time, reply *venue.Reply) {
	if w.reachChecked || w.status.Checkpoint != "" || len(reply.Fills) == 0 {
		return
	}
	w.reachChecked = true
	if cursor, oldest := w.window.Cursor, reply.Fills[0].Time; !from.After(cursor) && oldest.After(cursor) {
		reply.Gap = "the venue no longer lists the fills before " + oldest.UTC().Format(time.RFC3339)
	}
}

// evictable returns the fill before the backlog. Those after it may be needed by a follow that has
// been made since the follows were last read.
func (w *worker) evictable() int64 {
	if len(w.backlog) > 0 {
		return w.backlog[0].Seq - 1
	}
	return w.claim.Seq
}

// pollStart reaches back from the cursor, but not to before the oldest follow or the window.
func (w *worker) pollStart(overlap time.Duration) (from time.Time, wanted bool) {
	for _, f := range w.follows {
		if f.State != rules.Stopped && (!wanted || f.Since.Before(from)) {
			from, wanted = f.Since, true
		}
	}
	for _, bound := range []time.Time{w.window.Cursor.Add(-overlap), w.window.Floor} {
		if bound.After(from) {
			from = bound
		}
	}
	return from, wanted
}
