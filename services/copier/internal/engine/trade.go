package engine

import (
	"cmp"
	"context"
	"maps"

	"github.com/indenture/indenture/internal/sabotage"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// maxRoundRecords bounds one write. The follows beyond it have their turn in the next round.
const maxRoundRecords = 20_000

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

// trade is one round: every follow decides, all decisions are stored, and then the orders are sent.
func (w *worker) trade(ctx context.Context) error {
	var steps []step
	facts, records := newFacts(ctx, w.venue), 0
	w.readErr = nil
	// Who goes first changes with each fill, since the first gets the best price.
	turn := int(w.claim.Seq % int64(max(1, len(w.follows))))
	facts.waiting = append(append(facts.waiting, w.follows[turn:]...), w.follows[:turn]...)
	for ; len(facts.waiting) > 0 && records < maxRoundRecords; facts.waiting = facts.waiting[1:] {
		if step, changed := w.advance(facts.waiting[0], facts); changed {
			steps, records = append(steps, step), records+len(step.Records)
		}
	}
	if len(facts.waiting) > 0 {
		w.unfinished.raise()
	}
	if len(steps) == 0 {
		return nil
	}
	return w.storeThenSend(ctx, steps)
}

func (w *worker) advance(f *store.Follow, facts *facts) (s step, changed bool) {
	s.Follow = f
	now := w.engine.now()
	for _, order := range f.Orders() {
		if outcome, known := w.outcomes[order.ClientID]; known {
			f.Settle(order.Market, outcome, now)
			s.settled, changed = append(s.settled, order.ClientID), true
		} else if !w.inFlight[order.ClientID] && !order.Unknown {
			order.Unknown, changed = true, true
		}
	}
	input := rules.Input{Floor: w.window.Floor, Now: now, Facts: facts}
	if f.State != rules.Stopped {
		input.Fills = w.backlog
	}
	result := f.Advance(input)
	s.Records, w.readErr = result.Records, cmp.Or(w.readErr, result.Err)
	if len(result.Records) >= rules.MaxStepRecords {
		w.unfinished.raise()
	}
	if order := result.Order; order != nil {
		if err := w.prepare(facts.ctx, f, order); err == nil {
			s.order = order
		} else {
			f.Settle(order.Market, rules.Outcome{Refusal: err.Error()}, now)
			w.unfinished.raise()
		}
	}
	return s, changed || result.Changed
}

func (w *worker) prepare(ctx context.Context, f *store.Follow, order *rules.Order) error {
	key, err := w.engine.box.Open(f.ID, f.SealedKey)
	if err != nil {
		return err
	}
	order.ClientID = rules.NewClientID()
	return w.venue.Prepare(ctx, order, key)
}

// storeThenSend is the step on which "exactly once" rests: no order leaves before its intent is
// durable. A follow that its owner has changed meanwhile is not stored, and decides again.
func (w *worker) storeThenSend(ctx context.Context, steps []step) error {
	storeIntents := !sabotage.Skips(sabotage.StoredIntent)
	var writes []store.Step
	for _, s := range steps {
		if storeIntents || s.order == nil {
			writes = append(writes, s.Step)
		}
	}
	saved, err := w.save(ctx, writes)
	if err != nil {
		return err
	}
	var orders []rules.Order
	for _, s := range steps {
		if !saved[s.Follow.Num] && (storeIntents || s.order == nil) {
			continue
		}
		for _, id := range s.settled {
			delete(w.outcomes, id)
		}
		if s.order != nil {
			orders = append(orders, *s.order)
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
