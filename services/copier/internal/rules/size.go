package rules

import (
	"time"

	"github.com/indenture/indenture/internal/decimal"
)

// enter sizes and gates a task's entry. On an error it has changed nothing.
func (s *stepper) enter(position *Position) error {
	fill := &position.Task.Fill
	giveUp := func(why *Shortfall) error {
		position.fallShort(decimal.Decimal{}, why)
		return nil
	}
	// An unreachable venue must not keep a fill waiting that would be skipped anyway.
	market, err := s.Facts.Market(fill.Market, false)
	if err == nil {
		if why := s.untradable(&market); why != nil {
			return giveUp(why)
		}
	}
	if why := s.forbidsEntry(position, &market); why != nil {
		return giveUp(why)
	}
	if err != nil {
		return err
	}
	equity, own := s.PaperEquity()
	if !own {
		account, err := s.Facts.Account(s.Follow, fill.Market, false)
		if err != nil {
			return err
		}
		if equity = account.Equity; account.Unreadable != "" {
			return giveUp(skip(ReasonNoEquity, "%s", account.Unreadable))
		}
	}
	if fill.Equity.Sign() <= 0 || equity.Sign() <= 0 {
		return giveUp(skip(ReasonNoEquity, "the leader's equity was %s and the follower's is %s", fill.Equity, equity))
	}

	_, added := fill.parts()
	due := added.Mul(equity).Mul(s.Settings.Multiplier).Div(fill.Equity).Add(position.Carry)
	allowed, capped := s.capped(position, due)
	order := &Order{
		Market: fill.Market, Side: fill.Side, Size: allowed.Floor(market.Lot), Cap: capped,
		Limit:    market.Limit(fill.Side, fill.Price, s.Settings.ToleranceBps),
		Deadline: earlier(s.Now.Add(orderLifetime), fill.Time.Add(time.Duration(s.Settings.MaxEntryAge))),
	}
	switch small := tooSmall(order, &market, fill.Price); {
	case small && capped != nil:
		position.Carry = decimal.Decimal{}
		return giveUp(capped)
	case small:
		position.Carry = due
		return giveUp(skip(ReasonBelowMinimum, "%s is carried forward", due.Truncate(10)))
	case capped == nil:
		order.Carry = due.Sub(order.Size)
	}
	book, err := s.book(fill.Market, false)
	if err == nil {
		s.gate(position, &market, book, order)
	}
	return err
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
	if s.State == Active {
		return nil
	}
	return skip(string(s.State), "the follow is %s", s.State)
}

func (s *stepper) forbidsEntry(position *Position, market *Market) *Shortfall {
	fill, settings := &position.Task.Fill, &s.Settings
	switch age := s.Now.Sub(fill.Time); {
	case s.State != Active:
		return s.inactive()
	case !settings.allows(fill.Market):
		return skip(ReasonMarketExcluded, "the follow's market lists leave it out")
	case market.Spot && fill.Side == Sell:
		position.Joined = ""
		return skip(ReasonNotHeld, "the leader sold what it had deposited, and there are no short positions here")
	case position.Joined != fill.Side:
		return skip(ReasonNotJoined, "the leader's position is older than the follow, or was flattened")
	case settings.ReduceOnly:
		return skip(ReasonReduceOnly, "the follow only reduces")
	case s.LossStopped(s.Now):
		return skip(ReasonDailyLossStop, "today's loss reached %s", s.Day.Loss.Truncate(2))
	case age > time.Duration(settings.MaxEntryAge):
		return reject(ReasonTooOld, "the fill is %s old", age.Round(time.Millisecond))
	}
	return nil
}

// capped applies the caps, at the leader's price. What they cut off is not carried forward.
func (s *stepper) capped(position *Position, size decimal.Decimal) (decimal.Decimal, *Shortfall) {
	price := position.Task.Fill.Price
	var why *Shortfall
	if most := s.Settings.MaxOrderValue; !most.IsZero() && most.Div(price).Less(size) {
		size, why = most.Div(price), skip(ReasonOrderCap, "an order may be worth %s", most)
	}
	if most := s.Settings.MaxPositionValue; !most.IsZero() {
		if room := most.Div(price).Sub(position.Size.Abs()); room.Less(size) {
			size, why = decimal.Max(room, decimal.Decimal{}), skip(ReasonPositionCap, "a position may be worth %s", most)
		}
	}
	return size, why
}

// exitSize returns how much the task's exit is to take off, and whether that is all.
func (p *Position) exitSize() (size decimal.Decimal, all bool) {
	fill, held := &p.Task.Fill, p.Size.Abs()
	reduced, _ := fill.parts()
	if p.Task.Kind != KindExit || reduced.Equal(fill.Start.Abs()) {
		return held, true
	}
	carry := decimal.Min(p.ExitCarry, held)
	return held.Sub(carry).Mul(reduced).Div(fill.Start.Abs()).Add(carry), false
}

// exit sizes and gates a task's exit. Neither caps, lists, the loss stop nor age hold one back.
func (s *stepper) exit(position *Position) error {
	task, fill := position.Task, &position.Task.Fill
	giveUp := func(why *Shortfall) error {
		due, _ := position.exitSize()
		position.fallShort(due, why)
		return nil
	}
	if why := s.inactive(); why != nil && task.Kind != KindFlatten {
		return giveUp(why)
	}
	market, err := s.Facts.Market(fill.Market, true)
	if err != nil {
		return err
	}
	if why := s.untradable(&market); why != nil {
		return giveUp(why)
	}
	book, err := s.book(fill.Market, true)
	if err != nil {
		return err
	}
	if s.Mode == Live {
		account, err := s.Facts.Account(s.Follow, fill.Market, true)
		if err != nil {
			return err
		}
		// The owner may have sold by hand, or been liquidated.
		closable := decimal.Max(fill.Side.Signed(account.Holdings[fill.Market].Size).Neg(), decimal.Decimal{}).Floor(market.Lot)
		if gone := position.Size.Abs().Sub(closable); gone.Sign() > 0 {
			position.reduce(gone)
		}
	}
	if position.Size.IsZero() {
		if task.Exit = false; !task.Entry {
			task.Shortfall = skip(ReasonNotHeld, "the account no longer holds the position")
		}
		return nil
	}
	if task.Kind == KindFlatten {
		if fill.Price = book.Best(fill.Side); fill.Price.IsZero() {
			return giveUp(reject(ReasonSlippageExceeded, "the book is empty"))
		}
	}

	due, all := position.exitSize()
	order := &Order{
		Market: fill.Market, Side: fill.Side, Size: due.Floor(market.Lot), Exit: true, Deadline: s.Now.Add(orderLifetime),
		Limit: market.Limit(fill.Side, fill.Price, decimal.Max(s.Settings.ToleranceBps, s.Settings.ExitToleranceBps)),
	}
	if order.Size.IsZero() || !all && tooSmall(order, &market, fill.Price) {
		position.fallShort(decimal.Decimal{}, skip(ReasonBelowMinimum, "an exit of %s is carried forward", due.Truncate(10)))
		position.ExitCarry = due
		return nil
	}
	order.Carry = due.Sub(order.Size)
	s.gate(position, &market, book, order)
	return nil
}

func tooSmall(order *Order, market *Market, price decimal.Decimal) bool {
	return order.Size.IsZero() || order.Size.Mul(decimal.Min(price, order.Limit)).Less(market.MinValue)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
