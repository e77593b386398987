package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// maxRoundRecords bounds one write, and maxRoundTime how long an order waits for those after it.
	maxRoundRecords        = 20_000
	maxRoundTime           = 10 * time.Second
	concurrentPreparations = 16
	urgentReviewInterval   = 10 * time.Second
)

var errSealed = errors.New("the follow's key cannot be used")

// cut is where a round was cut short.
type cut struct {
	// next is the number of the first follow that had no turn, or zero.
	next int64
	// review is set if it was owed one.
	review bool
}

// step is what one follow did in a round.
type step struct {
	store.Step
	order *rules.Order
	// settled lists the orders whose outcomes it used.
	settled []string
}

type answer struct {
	orders   []rules.Order
	outcomes venue.Outcomes
	err      error
}

// trade is a round in which the follows answer what has happened.
func (w *worker) trade(ctx context.Context) error { return w.round(ctx, false, venue.Background) }

// tradeAndReview is a round in which they also try exits again and check stop-losses. Most such reads
// find nothing to do, so they give way to all others, but only for so long.
func (w *worker) tradeAndReview(ctx context.Context) error {
	if now := w.engine.now(); now.Sub(w.reviewed).Abs() >= urgentReviewInterval {
		w.reviewed = now
		return w.round(ctx, true, venue.Exit)
	}
	return w.round(ctx, true, venue.Background)
}

// round has the follows decide, stores all decisions, and then sends the orders. One that reaches a
// limit is cut short, and the next goes on from there.
func (w *worker) round(ctx context.Context, review bool, reviewing venue.Priority) error {
	traits, facts, began := w.venue.Traits(), w.newFacts(ctx, reviewing), time.Now()
	input := rules.Input{Review: review || w.cut.review, Floor: w.window.Floor, Timing: traits.Timing, Facts: facts}
	revoked := w.revokedOwners(ctx)
	w.readErr = nil
	// All outcomes are entered first, since an account is read for many follows at once.
	settled := make(map[int64]step, len(w.outcomes))
	for _, f := range w.follows {
		if s, changed := w.settle(f); changed {
			settled[f.Num] = s
		}
	}
	var steps []step
	records, orders := 0, 0
	facts.waiting, w.cut = w.inTurn(), cut{}
	for ; len(facts.waiting) > 0; facts.waiting = facts.waiting[1:] {
		f := facts.waiting[0]
		s, changed := settled[f.Num]
		s.Follow = f
		if keyless, known := revoked[f.Owner]; known && keyless != f.Revoked {
			f.SetRevoked(keyless, w.engine.now())
			changed = true
		}
		full := records >= maxRoundRecords || traits.RoundOrders > 0 && orders >= traits.RoundOrders
		switch {
		case w.cut.next != 0:
		case full || time.Since(began) > maxRoundTime:
			w.cut = cut{f.Num, input.Review}
			w.unfinished.raise()
		default:
			changed = w.advance(&s, input) || changed
		}
		if s.order != nil {
			orders++
		}
		if changed {
			steps, records = append(steps, s), records+len(s.Records)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	w.prepareAll(ctx, steps)
	return w.storeThenSend(ctx, steps)
}

// inTurn returns the follows in the order in which they decide. Who goes first changes with each fill,
// since the first gets the best price.
func (w *worker) inTurn() []*store.Follow {
	first := int(w.claim.Seq % int64(max(1, len(w.follows))))
	if w.cut.next != 0 {
		first, _ = w.search(w.cut.next)
	}
	return slices.Concat(w.follows[first:], w.follows[:first])
}

// revokedOwners keeps a failure from stopping exits: each follow then goes by what it last knew.
func (w *worker) revokedOwners(ctx context.Context) map[string]bool {
	owners := make([]string, len(w.follows))
	for i, f := range w.follows {
		owners[i] = f.Owner
	}
	revoked, err := w.engine.Revoked(ctx, owners)
	if err != nil {
		w.log.Debug("the owners' keys were not checked", "error", err)
	}
	return revoked
}

// settle enters what has become of a follow's orders.
func (w *worker) settle(f *store.Follow) (s step, changed bool) {
	for _, order := range f.Orders() {
		if outcome, known := w.outcomes[order.ClientID]; known {
			f.Settle(order.Market, outcome, w.engine.now())
			s.settled, changed = append(s.settled, order.ClientID), true
		} else if !w.inFlight[order.ClientID] && !order.Unknown {
			order.Unknown, changed = true, true
		}
	}
	return s, changed
}

func (w *worker) advance(s *step, input rules.Input) (changed bool) {
	// A follow sends one order at a time, so its review goes on when that is answered.
	input.Now, input.Review = w.engine.now(), input.Review || len(s.settled) > 0
	if s.Follow.State != rules.Stopped {
		input.Fills, input.Leader = w.backlog, w.holdings
	}
	result := s.Follow.Advance(input)
	s.Records, s.order, w.readErr = result.Records, result.Order, cmp.Or(w.readErr, result.Err)
	if len(result.Records) >= rules.MaxStepRecords {
		w.unfinished.raise()
	}
	return result.Changed
}

// prepareAll signs the steps' orders. One that cannot be signed ends there, having never left.
func (w *worker) prepareAll(ctx context.Context, steps []step) {
	failures := make([]error, len(steps))
	var group errgroup.Group
	group.SetLimit(concurrentPreparations)
	for i := range steps {
		if s := &steps[i]; s.order != nil {
			group.Go(func() error {
				failures[i] = w.prepare(ctx, s.Follow, s.order)
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	for i, err := range failures {
		if err == nil {
			continue
		}
		outcome := rules.Outcome{Refusal: err.Error(), KeyInvalid: errors.Is(err, errSealed)}
		if !outcome.KeyInvalid && problem.StatusOf(err)/100 != 4 {
			outcome, w.readErr = rules.Outcome{Lapsed: true}, err
		}
		steps[i].Follow.Settle(steps[i].order.Market, outcome, w.engine.now())
		steps[i].order = nil
		w.unfinished.raise()
	}
}

func (w *worker) prepare(ctx context.Context, f *store.Follow, order *rules.Order) error {
	key, err := w.engine.box.Open(f.ID, f.SealedKey)
	if err != nil {
		return fmt.Errorf("%w: %w", errSealed, err)
	}
	order.ClientID = rules.NewClientID()
	return w.venue.Prepare(ctx, order, key)
}

// storeThenSend is the step on which "exactly once" rests: no order leaves before its intent is
// durable. A follow that its owner has changed meanwhile is not stored, and decides again.
func (w *worker) storeThenSend(ctx context.Context, steps []step) error {
	var writes []store.Step
	for _, s := range steps {
		writes = append(writes, s.Step)
	}
	saved, err := w.save(ctx, writes)
	if err != nil {
		return err
	}
	var orders []rules.Order
	for _, s := range steps {
		if !saved[s.Follow.Num] {
			continue
		}
		for _, id := range s.settled {
			delete(w.outcomes, id)
		}
		if s.order != nil {
			orders, w.copies = append(orders, *s.order), append(w.copies, s.order.Bare())
		}
	}
	w.ask(w.venue.Send, orders)
	return nil
}

// save stores steps, and reads again the follows that it could not store.
func (w *worker) save(ctx context.Context, steps []store.Step) (map[int64]bool, error) {
	saved, err := w.claim.Save(ctx, steps)
	if err != nil {
		return nil, err
	}
	grown := false
	for _, s := range steps {
		if saved[s.Follow.Num] {
			for i := range s.Records {
				w.observe(s.Follow, &s.Records[i])
				grown = true
			}
		}
	}
	if grown {
		w.engine.noteRecorded()
	}
	if len(saved) == len(steps) {
		return saved, nil
	}
	w.unfinished.raise()
	return saved, w.reread(ctx)
}

// resolve asks about the orders whose outcome is unknown. Their markets are held meanwhile.
func (w *worker) resolve(context.Context) error {
	var unknown []rules.Order
	for _, f := range w.follows {
		for _, order := range f.Orders() {
			if _, known := w.outcomes[order.ClientID]; !known && !w.inFlight[order.ClientID] {
				unknown = append(unknown, *order)
			}
		}
	}
	w.ask(w.venue.Resolve, unknown)
	return nil
}

// ask talks to the venue beside the worker, so that a slow order delays no poll.
func (w *worker) ask(call func(context.Context, []rules.Order) (venue.Outcomes, error), orders []rules.Order) {
	if len(orders) == 0 {
		return
	}
	for i := range orders {
		w.inFlight[orders[i].ClientID] = true
	}
	w.sending.Go(func() {
		outcomes, err := call(w.lifetime, orders)
		select {
		case w.answers <- answer{orders, outcomes, err}:
		case <-w.lifetime.Done():
		}
	})
}

func (w *worker) receive(a answer) {
	for i := range a.orders {
		delete(w.inFlight, a.orders[i].ClientID)
	}
	maps.Copy(w.outcomes, a.outcomes)
	w.answerErr = a.err
}
