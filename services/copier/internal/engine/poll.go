package engine

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// maxBacklog pauses polling. It is above rules.MaxWaiting, so a held market cannot keep it full.
	maxBacklog = 2 * rules.MaxWaiting
	// maxClockLead keeps one absurd time from dragging the cursor past every fill to come.
	maxClockLead = 10 * time.Minute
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
	if !wanted || len(w.backlog) >= maxBacklog {
		return nil
	}
	reply, err := w.feed.Poll(ctx, venue.PollQuery{From: from})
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
	if len(fresh) == 0 && outside == 0 {
		return nil
	}
	if err := w.claim.Ingest(ctx, fresh, w.window, outside, w.evictable()); err != nil {
		return err
	}
	w.backlog = append(w.backlog, fresh...)
	return nil
}

// checkReach finds the fills that a venue forgot while nobody watched. A feed's first reply leaves
// nothing out, so it must reach back to the newest fill that is stored.
func (w *worker) checkReach(from time.Time, reply *venue.Reply) {
	if w.reachChecked || len(reply.Fills) == 0 {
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
