package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

const (
	// MaxWaiting is how far a held market may fall behind its leader before its fills are given up.
	MaxWaiting = 5_000
	// MaxStepRecords bounds the fills that one step takes up.
	MaxStepRecords = 100
	// orderLifetime is long enough for another replica to take over and send a stored order.
	orderLifetime = 20 * time.Second
)

// Input is the world at one moment.
type Input struct {
	// Fills are the leader's, in order, from just after the follow's Seq or from earlier.
	Fills []Fill
	// Leader is what the leader holds after the last of Fills. Nothing is known of a market that it lacks.
	Leader map[string]Holding
	// Review asks for what only time can change: exits that fell short are tried again, and stop-losses checked.
	Review bool
	// Floor is the start of the leader's window.
	Floor  time.Time
	Now    time.Time
	Timing Timing
	Facts  Facts
}

// Step is what Advance or Audit did.
type Step struct {
	Records []Record
	// Order, if set, is to be given a client id, stored with the follow, and only then sent.
	Order *Order
	// Changed reports whether the follow needs storing.
	Changed bool
	// Err is why the venue could not be read. The market waits for a later step.
	Err error
}

type stepper struct {
	*Follow
	Input
	Step
	// paperBooks are private, since a paper order takes nothing from other followers.
	paperBooks map[string]*Book
}

// Advance handles fills in order, and then reconciles each market, until it needs a live order. While
// that is on its way the whole follow waits, so that each order is sized on the balance that the last
// one left. Once an order is unknown, only its market does.
func (f *Follow) Advance(input Input) Step {
	if slices.ContainsFunc(f.Orders(), func(order *Order) bool { return !order.Unknown }) {
		return Step{}
	}
	s := &stepper{Follow: f, Input: input}
	if f.Busy() {
		s.eachMarket(s.resume)
	}
	s.takeUpFills()
	s.noticeOpenPositions()
	s.eachMarket(s.reconcile)
	maps.DeleteFunc(f.Positions, func(_ string, p *Position) bool { return p.idle() && p.Seq <= f.Seq })
	return s.Step
}

func (s *stepper) eachMarket(do func(market string, position *Position)) {
	for _, market := range slices.Sorted(maps.Keys(s.Positions)) {
		if s.Order == nil {
			do(market, s.Positions[market])
		}
	}
}

// resume goes on with a task that is between orders, and then with a request to flatten.
func (s *stepper) resume(market string, position *Position) {
	if position.Task != nil {
		s.work(position)
	}
	if position.Task != nil || !position.Flatten {
		return
	}
	s.Changed, position.Flatten = true, false
	position.leave(KindFlatten, s.Now)
	if !position.Size.IsZero() {
		s.startExit(market, position)
	}
}

// after returns the fills that follow one.
func (s *stepper) after(seq int64) []Fill {
	first, _ := slices.BinarySearchFunc(s.Fills, seq+1, func(f Fill, seq int64) int { return cmp.Compare(f.Seq, seq) })
	return s.Fills[first:]
}

// fillWaits reports whether a market has a fill that is yet to be taken up.
func (s *stepper) fillWaits(market string, position *Position) bool {
	later := s.after(max(s.Seq, position.Seq))
	for i := range later {
		if later[i].Market == market && later[i].Time.After(s.Since) {
			return true
		}
	}
	return false
}

func (s *stepper) takeUpFills() {
	fills, unbroken := s.after(s.Seq), true
	for i := 0; i < len(fills) && s.Order == nil && len(s.Records) < MaxStepRecords; i++ {
		if !s.takeUp(&fills[i]) {
			unbroken = false
		} else if unbroken {
			s.Seq, s.Changed = fills[i].Seq, true
		}
	}
}

// takeUp reports false for a fill that has to wait for its market.
func (s *stepper) takeUp(fill *Fill) bool {
	if !fill.Time.After(s.Since) {
		return true
	}
	position := s.position(fill.Market)
	if fill.Seq <= position.Seq {
		return true
	}
	if position.Task == nil {
		position.Seq, s.Changed = fill.Seq, true
		s.Revalue(map[string]decimal.Decimal{fill.Market: fill.Price}, s.Now)
		position.Task = s.begin(position, fill)
		s.work(position)
		return true
	}
	why := skip(ReasonOutsideWindow, "it left the window while its market was held")
	if !fill.Time.Before(s.Floor) {
		if s.Fills[len(s.Fills)-1].Seq-fill.Seq < MaxWaiting {
			return false
		}
		why = skip(ReasonMarketHeld, "its market was held for %d of the leader's fills", MaxWaiting)
	}
	// The target catches up later, from the leader's next fill or its holdings.
	position.Seq = fill.Seq
	s.record(position, &Task{Fill: *fill, Kind: fill.kind(), Shortfall: why})
	return true
}

// begin applies a fill to the position's target and its waiting entry, and returns the task of trading that.
func (s *stepper) begin(position *Position, fill *Fill) *Task {
	if fill.Unusable != "" {
		return &Task{Fill: *fill, Kind: KindEntry, Shortfall: skip(ReasonUnusableFill, "%s", fill.Unusable)}
	}
	task, waited := &Task{Fill: *fill, Kind: fill.kind()}, position.Entry != nil
	reduced, added := fill.parts()
	kept := fill.Start.Add(fill.Side.Signed(reduced))
	position.track(fill.Start, fill.Price, s.Now)
	if !fill.Caused || kept.IsZero() { // however the leader came to be flat, the follow must be too
		position.track(kept, fill.Price, s.Now)
	}
	if kept.IsZero() && s.Mode == Paper {
		position.Funding = decimal.Decimal{} // the leader's total starts again
	}
	if kept.IsZero() && !added.IsZero() {
		position.Joined, position.LeaderOrder = fill.Side, ""
	}
	position.Leader = fill.End().Abs()
	if fill.Caused {
		task.Shortfall = skip(ReasonCausedByCopy, "a copy traded with the leader's resting order")
		return task
	}

	// What a refused exit left behind is closed before an entry on the other side, as in a flip.
	task.Exit = !position.Size.IsZero() && closing(position.Size) == fill.Side
	if task.Exit {
		position.renewExit(fill.Price, s.Now)
	}
	switch {
	case !added.IsZero():
		task.Shortfall = s.refusesFill(position, fill)
		if task.Shortfall == nil {
			task.Entry = true
			position.add(fill, added)
		}
	case position.Entry != nil || waited && !task.Exit:
		task.Exit, task.Shortfall = false, skip(ReasonNetted, "it is netted with the entries before it")
	case !task.Exit:
		task.Shortfall = skip(ReasonNotHeld, "the follow holds nothing to reduce")
		if market, err := s.Facts.Market(fill.Market, Entering); err == nil {
			task.Shortfall = cmp.Or(s.untradable(&market), task.Shortfall)
		}
	}
	return task
}

// work takes a task as far as it can go without the venue's answer.
func (s *stepper) work(position *Position) {
	for task := position.Task; task.Order == nil; {
		var err error
		switch {
		case !task.Exit && !task.Entry:
			s.finish(position)
			return
		case s.inactive() == nil && !task.Kind.ownersOwn() && s.fillWaits(task.Fill.Market, position):
			task.Exit, task.Entry = false, false
			task.Shortfall = cmp.Or(task.Shortfall, skip(ReasonNetted, "it is netted with the next fill of its market"))
		case task.Exit:
			err = s.exit(position)
		default:
			err = s.enter(position)
			if err != nil && position.Exit != nil {
				position.fallShort(reject(ReasonVenueUnavailable, "an exit was waiting behind it: %v", err))
				err = nil
			}
		}
		if err != nil {
			s.Err = err
			return
		}
		s.Changed = true
	}
}

// finish ends a task. Trying an exit again is worth a record only if it led to an order.
func (s *stepper) finish(position *Position) {
	task := position.Task
	position.Task, s.Changed = nil, true
	if task.Kind == KindJoin && task.Size.IsZero() && position.Joined != "" {
		position.Left, position.Joined = position.Joined, ""
	}
	retried := task.Kind == KindReconcile || task.Kind == KindStopLoss
	if !retried || len(task.Orders) > 0 || !task.Size.IsZero() {
		s.record(position, task)
	}
}

func (s *stepper) book(market string, need Need) (*Book, error) {
	if own := s.paperBooks[market]; own != nil {
		return own, nil
	}
	shared, err := s.Facts.Book(market, need)
	if err != nil || s.Mode == Live {
		return shared, err
	}
	if s.paperBooks == nil {
		s.paperBooks = map[string]*Book{}
	}
	s.paperBooks[market] = new(*shared)
	return s.paperBooks[market], nil
}

// place makes an order the task's intent. The book must be able to fill all of it within its limit.
func (s *stepper) place(position *Position, market *Market, book *Book, order *Order) {
	_, value := book.Take(order.Side, order.Size, order.Limit)
	order.Account, order.Created, order.Value = s.Follower, s.Now, value
	if s.Timing.Finality > 0 {
		order.Overdue = order.Deadline.Add(s.Timing.Finality)
	}
	position.Task.Order = order
	if s.Mode == Paper {
		fee := value.Mul(market.FeeRate).Add(market.OrderFee).Truncate(finePlaces)
		s.Settle(order.Market, Outcome{Size: order.Size, Value: value, Fee: fee}, s.Now)
		return
	}
	s.Order = order
}

func (s *stepper) deadline() time.Time {
	return s.Now.Add(cmp.Or(s.Timing.OrderLifetime, orderLifetime))
}

func (s *stepper) untradable(market *Market) *Shortfall {
	switch {
	case market.Untradable != "":
		return skip(ReasonUnsupportedMarket, "%s", market.Untradable)
	case market.Quote != s.Quote:
		return skip(ReasonUnsupportedMarket, "it is quoted in %s, and the follow counts in %s", market.Quote, s.Quote)
	}
	return nil
}

func (s *stepper) inactive() *Shortfall {
	switch {
	case s.Revoked:
		return skip(ReasonKeysRevoked, "the owner has no key that can write")
	case s.State != Active:
		return skip(string(s.State), "the follow is %s", s.State)
	}
	return nil
}
