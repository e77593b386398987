package rules

import (
	"cmp"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

var (
	// fundsShare is the least part of an entry that the funds must cover for it to be fitted to them.
	fundsShare = decimal.Must("0.97")
	// carryMinimums is how many of the venue's least orders a carry may be worth after the price has risen.
	carryMinimums = decimal.Int(2)
	// roundingShare is the part of an entry above which a cut for leverage is not worth a mention. Fees
	// alone make the follower's equity fall a little behind.
	roundingShare = decimal.Must("0.99")
)

// refusesFill says why a fill's entry is not even to wait for an order.
func (s *stepper) refusesFill(position *Position, fill *Fill) *Shortfall {
	// An unreachable venue must not keep a fill waiting that would be skipped anyway.
	if market, err := s.Facts.Market(fill.Market, Entering); err == nil {
		if why := s.unfit(position, &market, fill.Side); why != nil {
			return why
		}
	}
	return s.forbidsEntry(position, fill.Market, fill.Side, fill.Time)
}

// unfit says why a market takes no entry on a side.
func (s *stepper) unfit(position *Position, market *Market, side Side) *Shortfall {
	if why := s.untradable(market); why != nil {
		return why
	}
	if market.Spot && side == Sell {
		position.Joined = ""
		return skip(ReasonNotHeld, "the leader sold what it had deposited, and there are no short positions here")
	}
	return nil
}

func (s *stepper) forbidsEntry(position *Position, market string, side Side, at time.Time) *Shortfall {
	switch why := s.inactive(); {
	case why != nil:
		return why
	case !s.Settings.allows(market):
		return skip(ReasonMarketExcluded, "the follow's market lists leave it out")
	case position.Joined != side:
		return notJoined
	case s.Settings.ReduceOnly:
		return skip(ReasonReduceOnly, "the follow only reduces")
	case s.LossStopped(s.Now):
		return skip(ReasonDailyLossStop, "today's loss reached %s", s.Day.Loss.Truncate(2))
	case s.Now.After(s.expiry(at)):
		return reject(ReasonTooOld, "the fill is %s old", s.Now.Sub(at).Round(time.Millisecond))
	}
	return nil
}

var notJoined = skip(ReasonNotJoined, "the leader's position is older than the follow, or the follow has left it")

// expiry returns when an entry of the leader's becomes too old.
func (s *stepper) expiry(at time.Time) time.Time {
	return at.Add(s.Timing.Finality + time.Duration(s.Settings.MaxEntryAge))
}

// entryFacts is what an entry is sized on.
type entryFacts struct {
	market Market
	// holding is the follower's, if the follow is live.
	holding              Holding
	equity, leaderEquity decimal.Decimal
}

// enter sizes and gates the position's waiting entry. After an error it can be called again.
func (s *stepper) enter(position *Position) error {
	facts, why, err := s.readForEntry(position)
	if err != nil {
		return err
	}
	if why != nil {
		position.fallShort(why)
		return nil
	}
	entry, market, name := position.Entry, &facts.market, position.Task.Fill.Market
	due, capped := s.entrySize(position, &facts)
	covered := decimal.Min(due, position.owed())
	due = due.Sub(covered)
	if most := s.Settings.MaxOrderValue; !most.IsZero() && most.Div(entry.Price).Less(due) {
		due, capped = most.Div(entry.Price), skip(ReasonOrderCap, "an order may be worth %s", most)
	}
	order := &Order{
		Market: name, Side: entry.Side, Size: due.Floor(market.Lot), Cap: capped, Reference: entry.Price,
		Limit:    market.Limit(entry.Side, entry.Price, s.Settings.ToleranceBps),
		Deadline: earlier(s.deadline(), s.expiry(entry.Time)),
	}
	small := tooSmall(order, market)
	var book *Book
	if !small {
		book, err = s.book(name, Entering)
		if err != nil {
			return err
		}
	}

	position.forgive(covered)
	entry.Covered = entry.Covered.Add(covered)
	if position.Size.IsZero() && s.Mode == Live {
		position.Funding = facts.holding.Funding
	}
	switch {
	case small && capped != nil:
		position.Carry = decimal.Decimal{}
		position.fallShort(capped)
	case small && !covered.IsZero():
		position.Carry = due
		position.fallShort(skip(ReasonNetted, "it is netted with %s that the follow had yet to close",
			covered.Truncate(10)))
	case small:
		position.Carry = due
		position.fallShort(skip(ReasonBelowMinimum, "%s is carried forward", due.Truncate(10)))
	default:
		if capped == nil {
			order.Carry = due.Sub(order.Size)
		}
		s.gate(position, &facts, book, order)
	}
	return nil
}

// readForEntry reads both accounts afresh, and says why there must be no entry.
func (s *stepper) readForEntry(position *Position) (facts entryFacts, why *Shortfall, err error) {
	entry, name := position.Entry, position.Task.Fill.Market
	if entry == nil { // the follow has changed its mode
		return facts, notJoined, nil
	}
	if why := s.forbidsEntry(position, name, entry.Side, entry.Time); why != nil {
		return facts, why, nil
	}
	if !s.Settings.FixedAmount.IsZero() && entry.Orders.IsZero() {
		return facts, skip(ReasonOrderCopied, "the fixed amount was for an earlier fill of this order"), nil
	}
	facts.market, err = s.Facts.Market(name, Entering)
	if err != nil {
		return facts, nil, err
	}
	if why := s.unfit(position, &facts.market, entry.Side); why != nil {
		return facts, why, nil
	}
	equity, own := s.PaperEquity()
	account := Account{Equity: equity}
	if !own {
		account, err = s.Facts.Account(s.Follow, name, Entering)
		if err != nil {
			return facts, nil, err
		}
	}
	if s.Mode == Live {
		// A liquidation may have happened since the last look, and may end today's entries.
		if err := s.audit(&account, Entering); err != nil {
			return facts, nil, err
		}
		facts.holding = account.Holdings[name]
		if why := cmp.Or(s.forbidsEntry(position, name, entry.Side, entry.Time),
			account.forbidsEntry(name, entry.Side)); why != nil {
			return facts, why, nil
		}
	}
	leader, err := s.Facts.Leader(s.Quote, name)
	facts.equity, facts.leaderEquity = account.Equity, decimal.Max(entry.Equity, leader.Equity)
	switch unreadable := cmp.Or(account.Unreadable, leader.Unreadable); {
	case unreadable != "":
		why = skip(ReasonNoEquity, "%s", unreadable)
	case leader.Equity.Sign() <= 0 || account.Equity.Sign() <= 0:
		why = skip(ReasonNoEquity, "the leader's equity is %s and the follower's is %s", leader.Equity, account.Equity)
	}
	return facts, why, err
}

func (a *Account) forbidsEntry(market string, side Side) *Shortfall {
	switch held := a.Holdings[market].Size; {
	case side.Signed(held).Sign() < 0:
		return skip(ReasonOwnPosition, "it would reduce the account's own position of %s", held)
	case a.NoAllowance != "":
		return reject(ReasonOrderAllowance, "%s", a.NoAllowance)
	}
	return nil
}

// entrySize returns by how much the target is to grow, and the cap that made it less. What a cap
// cuts off is not carried forward.
func (s *stepper) entrySize(position *Position, facts *entryFacts) (size decimal.Decimal, capped *Shortfall) {
	entry, settings := position.Entry, &s.Settings
	inProportion := func(leaders decimal.Decimal) decimal.Decimal {
		return leaders.Mul(facts.equity).Mul(settings.Multiplier).Div(facts.leaderEquity)
	}
	size, levered := inProportion(entry.Size), inProportion(position.Leader)
	if amount := settings.FixedAmount; !amount.IsZero() {
		size = entry.Orders.Mul(amount).Mul(settings.Multiplier).Div(entry.Price)
		// A fixed amount may be out of proportion, as long as nothing is borrowed for it.
		levered = decimal.Max(levered, position.Size.Abs().Add(facts.equity.Sub(s.exposure()).Div(entry.Price)))
	}
	// Each entry is bounded too, and a carry by its value. Otherwise a leader could make room with a
	// cheap position, and then have it filled at a dear price.
	ratio := settings.MaxLeaderRatio
	byRatio := skip(ReasonLeaderRatioCap, "a position may be %s times the leader's", ratio)
	if most := ratio.Mul(entry.Size); !ratio.IsZero() && most.Less(size) {
		size, capped = most, byRatio
	}
	maxCarry := facts.market.Lot.Add(facts.market.MinValue.Mul(carryMinimums).Div(entry.Price))
	size = positive(size.Add(decimal.Min(position.Carry, maxCarry)).Sub(entry.Covered))
	limit := func(most decimal.Decimal, why *Shortfall) {
		if room := positive(most.Sub(position.target())); room.Less(size) {
			size, capped = room, why
		}
	}

	wanted, before := size, capped
	limit(levered, skip(ReasonLeverageCap, "more would pass the leader's leverage times the multiplier"))
	if wanted.Mul(roundingShare).Less(size) {
		capped = before
	}
	if !ratio.IsZero() {
		limit(ratio.Mul(position.Leader), byRatio)
	}
	if most := settings.MaxPositionValue; !most.IsZero() {
		limit(most.Div(entry.Price), skip(ReasonPositionCap, "a position may be worth %s", most))
	}
	return size, capped
}

// gate lets an entry through only if the book can fill all of it within its limit.
func (s *stepper) gate(position *Position, facts *entryFacts, book *Book, order *Order) {
	own := facts.holding.avoidOwnOrders(order, &facts.market)
	found := book.offers(order.Side, order.Size, order.Limit)
	if found.Equal(order.Size) {
		facts.holding.fitToFunds(order, &facts.market, book)
		s.place(position, &facts.market, book, order)
		return
	}
	position.Carry = decimal.Decimal{}
	position.fallShort(cmp.Or(own, thinBook(found, order)))
}

func thinBook(found decimal.Decimal, order *Order) *Shortfall {
	return reject(ReasonSlippageExceeded,
		"the book has %s of the %s needed within the limit price %s", found, order.Size, order.Limit)
}

// avoidOwnOrders keeps an order's limit short of the account's own resting orders, which a venue
// would cancel. If it had to, it returns the reason to give should the order fall short.
func (h *Holding) avoidOwnOrders(order *Order, market *Market) *Shortfall {
	own := h.Bid
	if order.Side == Buy {
		own = h.Ask
	}
	if own.IsZero() || order.Side.Signed(order.Limit.Sub(own)).Sign() < 0 {
		return nil
	}
	order.Limit = market.Limit(order.Side, own.Sub(order.Side.Signed(market.Tick)), decimal.Decimal{})
	return reject(ReasonOwnOrder, "the account's own order at %s is in the way", own)
}

// fitToFunds lets a follower go all in, although a venue sets aside the size times the limit price.
// It gives up the spare tolerance first, and then the last lots.
func (h *Holding) fitToFunds(order *Order, market *Market, book *Book) {
	if h.Funds == nil || order.Side != Buy || !h.Funds.Less(order.Size.Mul(order.Limit)) {
		return
	}
	funds := *h.Funds
	if funds.Less(order.Size.Mul(order.Reference).Mul(fundsShare)) {
		return // the venue's refusal says what is missing
	}
	size := order.Size
	if needed := book.reach(Buy, size); funds.Less(size.Mul(needed)) {
		size = funds.Div(decimal.Min(order.Limit, needed.Add(market.step(needed)))).Floor(market.Lot)
	}
	fitted := *order
	fitted.Size, fitted.Carry = size, decimal.Decimal{}
	fitted.Limit = decimal.Min(order.Limit, market.Limit(Buy, priceOf(funds, size), decimal.Decimal{}))
	if !tooSmall(&fitted, market) && book.offers(Buy, size, fitted.Limit).Equal(size) {
		*order = fitted
	}
}

func tooSmall(order *Order, market *Market) bool {
	return order.Size.IsZero() || order.Size.Mul(decimal.Min(order.Reference, order.Limit)).Less(market.MinValue)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
