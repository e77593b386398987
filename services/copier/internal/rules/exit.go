package rules

import (
	"cmp"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// The longest waits between the tries of an exit.
const (
	maxOwnOrderWait = 10 * time.Second
	maxRefusalWait  = time.Minute
	maxPaidWait     = time.Hour // where a failed order costs a fee
)

// backOff makes the next try wait for 1, 2, 4 and more seconds.
func (e *Exit) backOff(now time.Time, most time.Duration) {
	const maxDoublings = 20
	wait := time.Second << min(e.Failures, maxDoublings)
	e.Failures, e.RetryAt = e.Failures+1, now.Add(min(wait, most))
}

// startExit begins an exit that no fill is behind.
func (s *stepper) startExit(market string, position *Position) {
	fill := Fill{Time: s.Now, Market: market, Side: closing(position.Size)}
	position.Task = &Task{Kind: position.Exit.Kind, Exit: true, Fill: fill}
	s.work(position)
}

// forbidsExit lets the owner's own exits pass in any state.
func (s *stepper) forbidsExit(kind Kind) *Shortfall {
	if kind.ownersOwn() && !s.Revoked {
		return nil
	}
	return s.inactive()
}

// exitOrder returns the order that would close all that is owed. Its limit is zero if there is no price.
func (s *stepper) exitOrder(name string, position *Position, market *Market, book *Book) *Order {
	exit, wait := position.Exit, time.Duration(s.Settings.ExitAfter)
	order := &Order{
		Market: name, Side: closing(position.Size), Size: position.owed().Floor(market.Lot), Exit: true,
		Reference: exit.Price, Deadline: s.deadline(),
	}
	price := exit.Price
	if price.IsZero() || exit.Kind == KindStopLoss || wait > 0 && s.Now.Sub(exit.Since) >= wait {
		price = book.price(order.Side, order.Size)
	}
	if order.Reference.IsZero() {
		order.Reference = price
	}
	order.Limit = market.Limit(order.Side, price, decimal.Max(s.Settings.ToleranceBps, s.Settings.ExitToleranceBps))
	return order
}

// exit closes as much of what is owed as the book allows within the tolerance. It never opens
// anything. Neither caps, lists, the loss stop nor age hold it back.
func (s *stepper) exit(position *Position) error {
	task, name := position.Task, position.Task.Fill.Market
	if position.Exit == nil { // it has gone some other way
		task.endExit()
		return nil
	}
	if why := s.forbidsExit(task.Kind); why != nil {
		position.fallShort(why)
		return nil
	}
	market, err := s.Facts.Market(name, Exiting)
	if err != nil {
		return err
	}
	if market.Delisted && (s.Mode == Paper || task.Kind == KindFlatten) {
		s.bookLoss(name, position, position.atMark(position.Size.Abs(), ReasonDelisted))
		return nil
	}
	if why := s.untradable(&market); why != nil {
		position.fallShort(why)
		return nil
	}
	book, err := s.book(name, Exiting)
	if err != nil {
		return err
	}
	holding := Holding{Size: position.Size}
	if s.Mode == Live {
		account, err := s.Facts.Account(s.Follow, name, Exiting)
		if err != nil {
			return err
		}
		holding = account.Holdings[name]
		// What the account still has can be closed before the price of the rest is known.
		if err := s.auditMarket(name, position, &holding, Exiting); err != nil && position.heldIn(&holding).IsZero() {
			return err
		}
	}
	if position.Exit != nil {
		s.gateExit(position, &holding, &market, book)
	}
	return nil
}

func (t *Task) endExit() {
	t.Exit = false
	if !t.Entry && t.Shortfall == nil && t.Size.IsZero() {
		t.Shortfall = skip(ReasonNotHeld, "the account no longer holds what was to be closed")
	}
}

func (s *stepper) gateExit(position *Position, holding *Holding, market *Market, book *Book) {
	task, exit := position.Task, position.Exit
	order := s.exitOrder(task.Fill.Market, position, market, book)
	owed, all := order.Size, position.target().IsZero()
	switch {
	case owed.IsZero() && all:
		s.bookLoss(order.Market, position, position.atMark(position.Size.Abs(), ReasonBelowMinimum))
		return
	case owed.IsZero() || !all && !order.Limit.IsZero() && tooSmall(order, market):
		why := skip(ReasonBelowMinimum, "an exit of %s is carried forward", position.owed().Truncate(10))
		position.carryExit()
		position.fallShort(why)
		return
	case order.Limit.IsZero():
		position.fallShort(reject(ReasonSlippageExceeded, "the book is empty"))
		return
	}
	exit.Price = order.Reference
	if task.Fill.Price.IsZero() {
		task.Fill.Price = order.Reference
	}

	own := holding.avoidOwnOrders(order, market)
	if free := positive(position.heldIn(holding).Sub(holding.Locked)).Floor(market.Lot); free.Less(owed) {
		order.Size, own = free, reject(ReasonOwnOrder, "the account's own orders have set aside %s", holding.Locked)
	}
	found := book.offers(order.Side, order.Size, order.Limit).Floor(market.Lot)
	if found.Less(owed) {
		order.Size = owed
		order.Cap = cmp.Or(own, thinBook(found, order))
	}
	order.Size = found
	if order.Cap == nil || !tooSmall(order, market) {
		s.place(position, market, book, order)
		return
	}
	if own != nil {
		exit.backOff(s.Now, maxOwnOrderWait)
	}
	position.fallShort(order.Cap)
}
