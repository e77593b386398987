package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/decimal"
)

const (
	// MaxWaiting is how far a held market may fall behind its leader before its fills are given up.
	MaxWaiting = 5_000
	// MaxStepRecords bounds what one step adds to the journal.
	MaxStepRecords = 100
	// orderLifetime is long enough for another replica to take over and send a stored order.
	orderLifetime = 20 * time.Second
)

// Input is the world at one moment.
type Input struct {
	// Fills are the leader's, in order, from just after the follow's Seq or from earlier.
	Fills []Fill
	// Floor is the start of the leader's window.
	Floor time.Time
	Now   time.Time
	Facts Facts
}

// Step is what Advance did.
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

// Advance handles fills in order until one needs a live order. While that is on its way the whole
// follow waits, so that each order is sized on the balance that the last one left. Once an order is
// unknown, only its market does.
func (f *Follow) Advance(input Input) Step {
	if slices.ContainsFunc(f.Orders(), func(order *Order) bool { return !order.Unknown }) {
		return Step{}
	}
	s := &stepper{Follow: f, Input: input}
	if f.Busy() {
		for _, market := range slices.Sorted(maps.Keys(f.Positions)) {
			if s.Order == nil {
				s.resume(market, f.Positions[market])
			}
		}
	}
	s.takeUpFills()
	maps.DeleteFunc(f.Positions, func(_ string, p *Position) bool {
		return p.Size.IsZero() && p.Joined == "" && p.Task == nil && !p.Flatten && p.Seq <= f.Seq
	})
	return s.Step
}

// resume goes on with a task that is between orders, and then with a request to flatten.
func (s *stepper) resume(market string, position *Position) {
	if position.Task != nil {
		s.work(position)
	}
	if position.Task != nil || !position.Flatten {
		return
	}
	s.Changed = true
	position.Flatten, position.Joined, position.Carry = false, "", decimal.Decimal{}
	if !position.Size.IsZero() {
		position.Task = &Task{Kind: KindFlatten, Exit: true, Fill: Fill{Time: s.Now, Market: market, Side: closing(position.Size)}}
		s.work(position)
	}
}

func (s *stepper) takeUpFills() {
	first, _ := slices.BinarySearchFunc(s.Fills, s.Seq+1, func(f Fill, seq int64) int { return cmp.Compare(f.Seq, seq) })
	unbroken := true
	for i := first; i < len(s.Fills) && s.Order == nil && len(s.Records) < MaxStepRecords; i++ {
		fill := &s.Fills[i]
		if !s.takeUp(fill) {
			unbroken = false
		} else if unbroken {
			s.Seq, s.Changed = fill.Seq, true
		}
	}
}

// takeUp reports false for a fill that has to wait for its market.
func (s *stepper) takeUp(fill *Fill) bool {
	if !fill.Time.After(s.Since) {
		return true
	}
	position := s.Positions[fill.Market]
	if position == nil {
		position = &Position{}
		if s.Positions == nil {
			s.Positions = map[string]*Position{}
		}
		s.Positions[fill.Market] = position
	}
	if fill.Seq <= position.Seq {
		return true
	}
	if position.Task == nil {
		position.Seq, s.Changed = fill.Seq, true
		s.Revalue(map[string]decimal.Decimal{fill.Market: fill.Price}, s.Now)
		position.begin(fill)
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
	// The held task is put aside, and the leader's position is tracked as for any skipped fill.
	held := position.Task
	position.Seq, s.Changed = fill.Seq, true
	position.begin(fill)
	if position.Task.Exit {
		due, _ := position.exitSize()
		position.fallShort(due, why)
	}
	position.Task.Shortfall = why
	s.Records = append(s.Records, s.record(position, s.Now))
	position.Task = held
	return true
}

// begin makes a fill the position's task, and notes what it did to the leader's position.
func (p *Position) begin(fill *Fill) {
	if fill.Unusable != "" {
		p.Task = &Task{Fill: *fill, Kind: KindEntry, Shortfall: skip(ReasonUnusableFill, "%s", fill.Unusable)}
		return
	}
	reduced, added := fill.parts()
	task := &Task{Fill: *fill, Kind: KindEntry, Entry: !added.IsZero()}
	if !reduced.IsZero() {
		task.Kind = KindExit
		if task.Entry {
			task.Kind = KindFlip
		}
		p.Carry = p.Carry.Mul(fill.Start.Abs().Sub(reduced)).Div(fill.Start.Abs())
	}
	if reduced.Equal(fill.Start.Abs()) { // the leader was flat, or has passed through flat
		p.Joined, p.Carry = "", decimal.Decimal{}
		if task.Entry {
			p.Joined = fill.Side
		}
	}
	// What a refused exit left behind is closed before an entry on the other side, as in a flip.
	task.Exit = !p.Size.IsZero() && closing(p.Size) == fill.Side
	if !task.Exit && !task.Entry {
		task.Shortfall = skip(ReasonNotHeld, "the follow holds nothing to reduce")
	}
	p.Task = task
}

// work takes a task as far as it can go without the venue's answer.
func (s *stepper) work(position *Position) {
	for task := position.Task; task.Order == nil; {
		var err error
		switch {
		case task.Exit:
			err = s.exit(position)
		case task.Entry:
			err = s.enter(position)
			if err != nil && s.leaderHasTurned(&task.Fill) {
				position.fallShort(decimal.Decimal{}, reject(ReasonVenueUnavailable, "an exit was waiting behind it: %v", err))
				err = nil
			}
		default:
			s.Records, s.Changed = append(s.Records, s.explain(position)), true
			return
		}
		if err != nil {
			s.Err = err
			return
		}
		s.Changed = true
	}
}

// explain records a task. An exit with nothing to reduce may have a better reason than that.
func (s *stepper) explain(position *Position) Record {
	if task := position.Task; task.Shortfall != nil && task.Shortfall.Reason == ReasonNotHeld {
		if market, err := s.Facts.Market(task.Fill.Market, false); err == nil {
			task.Shortfall = cmp.Or(s.untradable(&market), task.Shortfall)
		}
	}
	return s.record(position, s.Now)
}

func (s *stepper) leaderHasTurned(entry *Fill) bool {
	return slices.ContainsFunc(s.Fills, func(later Fill) bool {
		return later.Seq > entry.Seq && later.Market == entry.Market && later.Side != entry.Side
	})
}

func (s *stepper) book(market string, exit bool) (*Book, error) {
	if own := s.paperBooks[market]; own != nil {
		return own, nil
	}
	shared, err := s.Facts.Book(market, exit)
	if err != nil || s.Mode == Live {
		return shared, err
	}
	if s.paperBooks == nil {
		s.paperBooks = map[string]*Book{}
	}
	s.paperBooks[market] = new(*shared)
	return s.paperBooks[market], nil
}

// gate lets an order through only if the book can fill all of it within its limit.
func (s *stepper) gate(position *Position, market *Market, book *Book, order *Order) {
	found, value := book.Take(order.Side, order.Size, order.Limit)
	if !found.Equal(order.Size) {
		position.fallShort(order.Size, reject(ReasonSlippageExceeded,
			"the book has %s of the %s needed within the limit price %s", found, order.Size, order.Limit))
		return
	}
	order.Account, order.Created, order.Value = s.Follower, s.Now, value
	position.Task.Order = order
	if s.Mode == Paper {
		s.Settle(order.Market, Outcome{Size: found, Value: value, Fee: value.Mul(market.FeeRate).Add(market.OrderFee)}, s.Now)
		return
	}
	s.Order = order
}
