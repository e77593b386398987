package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// turnTimeout ends a turn whose database has fallen silent.
const turnTimeout = time.Minute

// worker serves all follows of one leader. Between turns its memory equals the database. It ends on
// any error of the database, and its successor starts from what was stored.
type worker struct {
	engine *Engine
	leader store.Leader
	venue  venue.Venue
	feed   venue.Feed
	log    *slog.Logger
	// lifetime outlasts the turns, as an order on its way does.
	lifetime context.Context
	stop     context.CancelFunc

	traded, changed, unfinished signal
	answers                     chan answer
	sending                     sync.WaitGroup
	standing                    atomic.Pointer[standing]

	claim   *store.Claim
	window  *rules.Window
	follows []*store.Follow // by number
	// backlog holds the fills that some follow has yet to take up.
	backlog []rules.Fill
	// holdings are the leader's after the last of them, if the last poll gave any.
	holdings map[string]rules.Holding
	// copies are the recent orders, oldest first.
	copies []rules.Order
	cut    cut
	// reviewed is when a review last had the priority of an exit.
	reviewed time.Time
	// cutShort is set while a reply is being continued.
	cutShort     bool
	reachChecked bool
	// inFlight holds the orders that the venue is being asked about, and outcomes what it said, until
	// that is stored.
	inFlight map[string]bool
	outcomes venue.Outcomes
	// sampled and keyChecked say when each follow last had its turn.
	sampled, keyChecked map[int64]time.Time

	status                      store.LeaderStatus
	pollErr, readErr, answerErr error
}

func newWorker(ctx context.Context, e *Engine, leader store.Leader) *worker {
	ctx, stop := context.WithCancel(ctx)
	v := e.venues[leader.Venue]
	return &worker{
		engine: e, leader: leader, venue: v, feed: v.Watch(leader.Account),
		log:      e.log.With("venue", leader.Venue, "leader", leader.Account),
		lifetime: ctx, stop: stop,
		traded: newSignal(), changed: newSignal(), unfinished: newSignal(), answers: make(chan answer),
		inFlight: map[string]bool{}, outcomes: venue.Outcomes{},
		sampled: map[int64]time.Time{}, keyChecked: map[int64]time.Time{},
	}
}

type task func(ctx context.Context) error

func (w *worker) run() error {
	ctx := w.lifetime
	tick := time.NewTimer(0)
	defer tick.Stop()
	// Follows are read after fills are stored and before any is dropped from the backlog. So a follow
	// that is new to the worker never needs a fill that has gone.
	for turn := []task{w.load}; ; {
		if err := w.take(ctx, turn); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
			interval, slowed := w.engine.Interval(w.leader.Venue)
			w.status.Interval, w.status.Slowed = rules.Duration(interval), slowed
			tick.Reset(interval)
			turn = []task{w.pollWithOverlap, w.refresh, w.tradeAndReview, w.resolve, w.sample, w.checkKey}
		case <-w.traded:
			turn = []task{w.pollFromCursor, w.refresh, w.trade}
		case <-w.changed:
			turn = []task{w.refresh, w.trade}
		case <-w.unfinished:
			turn = []task{w.refresh, w.trade}
		case answer := <-w.answers:
			w.receive(answer)
			turn = []task{w.refresh, w.trade}
		}
	}
}

func (w *worker) take(ctx context.Context, turn []task) error {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	for _, do := range turn {
		if err := do(ctx); err != nil {
			return err
		}
	}
	return w.report(ctx)
}

func (w *worker) load(ctx context.Context) (err error) {
	w.claim, err = w.engine.store.Claim(ctx, w.engine.replica, w.leader.ID)
	if err != nil {
		return err
	}
	w.status = w.claim.Status
	w.window, err = w.claim.Window(ctx, w.engine.Window)
	if err != nil {
		return err
	}
	w.follows, err = w.claim.Follows(ctx)
	if err != nil {
		return err
	}
	w.recallCopies()
	w.backlog, err = w.claim.Fills(ctx, w.handled())
	return err
}

// reread replaces the follows that their owners have changed.
func (w *worker) reread(ctx context.Context) error {
	changed, err := w.claim.Changed(ctx)
	for _, f := range changed {
		at, known := w.search(f.Num)
		if known {
			w.follows[at] = f
		} else {
			w.follows = slices.Insert(w.follows, at, f)
		}
	}
	return err
}

// search finds a follow's place by its number.
func (w *worker) search(num int64) (at int, found bool) {
	return slices.BinarySearchFunc(w.follows, num, func(f *store.Follow, num int64) int {
		return cmp.Compare(f.Num, num)
	})
}

// refresh is reread, and then forgets the follows and the fills that are done with.
func (w *worker) refresh(ctx context.Context) error {
	if err := w.reread(ctx); err != nil {
		return err
	}
	w.follows = slices.DeleteFunc(w.follows, func(f *store.Follow) bool {
		if !f.Working() {
			delete(w.sampled, f.Num)
			delete(w.keyChecked, f.Num)
		}
		return !f.Working()
	})
	handled := w.handled()
	w.backlog = slices.DeleteFunc(w.backlog, func(fill rules.Fill) bool { return fill.Seq <= handled })
	if len(w.backlog) == 0 {
		w.backlog = nil // a burst's memory is given back
	}
	return nil
}

// handled returns the fill up to which no follow needs any.
func (w *worker) handled() int64 {
	seq := w.claim.Seq
	for _, f := range w.follows {
		if f.State != rules.Stopped {
			seq = min(seq, f.Seq)
		}
	}
	return seq
}

// report makes the leader's status known. An error is logged when it begins, and not at every poll.
func (w *worker) report(ctx context.Context) error {
	if len(w.inFlight) == 0 && !slices.ContainsFunc(w.follows, func(f *store.Follow) bool { return f.Busy() }) {
		w.answerErr = nil
	}
	w.status.Error = ""
	if err := cmp.Or(w.pollErr, w.readErr, w.answerErr); err != nil {
		w.status.Error = strings.ToValidUTF8(fmt.Sprintf("%.400s", err), "")
		if w.claim.Status.Error == "" && ctx.Err() == nil {
			w.log.Warn("the venue is failing", "error", err)
		}
	}
	if w.status.Slowed && !w.claim.Status.Slowed {
		w.log.Warn("the venue's rate limit lengthens the poll interval", "interval", time.Duration(w.status.Interval))
	}
	w.standing.Store(w.measure())
	return w.claim.Report(ctx, w.status)
}
