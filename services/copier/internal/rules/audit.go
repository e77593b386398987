package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// clockSlack covers the difference between the copier's clock and the venue's.
const clockSlack = time.Minute

// Audit books what has happened to the follow's positions without it: sales by hand, liquidations,
// delistings and funding. The account must cover the follow's Markets. It sends no order.
func (f *Follow) Audit(account *Account, input Input) Step {
	s := &stepper{Follow: f, Input: input}
	if f.Mode == Live {
		s.Err = s.audit(account, Reviewing)
	}
	s.eachMarket(func(name string, position *Position) {
		if position.Size.IsZero() || position.Task != nil {
			return
		}
		switch market, err := s.Facts.Market(name, Reviewing); {
		case err != nil || !market.Delisted:
		case f.Mode == Paper:
			s.bookLoss(name, position, position.atMark(position.Size.Abs(), ReasonDelisted))
		case !position.target().IsZero():
			s.Changed = true
			position.leave(KindReconcile, s.Now)
		}
	})
	return s.Step
}

func (s *stepper) audit(account *Account, need Need) error {
	for _, name := range slices.Sorted(maps.Keys(s.Positions)) {
		holding := account.Holdings[name]
		if err := s.auditMarket(name, s.Positions[name], &holding, need); err != nil {
			return err
		}
	}
	return nil
}

// heldIn returns how much an account has on the position's side.
func (p *Position) heldIn(holding *Holding) decimal.Decimal {
	return positive(closing(p.Size).Signed(holding.Size).Neg())
}

// auditMarket brings a position down to what its account holds. Any more than the position is the owner's own.
func (s *stepper) auditMarket(name string, position *Position, holding *Holding, need Need) error {
	if position.Size.IsZero() || position.ordering() {
		return nil
	}
	if gone := position.Size.Abs().Sub(position.heldIn(holding)); gone.Sign() > 0 {
		loss, err := s.trace(name, position, gone, need)
		if err != nil {
			return err
		}
		s.bookLoss(name, position, loss)
	}
	position.Agreed = s.Now
	s.bookFunding(position, holding)
	return nil
}

// loss is a part of a position that went without an order of the follow's.
type loss struct {
	size, value, fee decimal.Decimal
	reason           string
}

func (p *Position) atMark(size decimal.Decimal, reason string) loss {
	return loss{size: size, value: size.Mul(p.Mark), reason: reason}
}

// trace prices a loss by the account's newest fills, and what they do not explain at the market's price.
func (s *stepper) trace(name string, position *Position, gone decimal.Decimal, need Need) (loss, error) {
	from := s.Since
	if !position.Agreed.IsZero() {
		from = position.Agreed.Add(-clockSlack)
	}
	fills, err := s.Facts.Fills(s.Follow, name, from, need)
	if err != nil {
		return loss{}, err
	}
	traced, left := loss{size: gone, reason: ReasonClosedElsewhere}, gone
	for _, fill := range slices.Backward(fills) {
		if fill.Copy || fill.Side != closing(position.Size) || fill.Size.Sign() <= 0 || left.IsZero() {
			continue
		}
		part := decimal.Min(fill.Size, left)
		left, traced.value = left.Sub(part), traced.value.Add(part.Mul(fill.Price))
		traced.fee = traced.fee.Add(fill.Fee.Mul(part).Div(fill.Size))
		if fill.Liquidation {
			traced.reason = ReasonLiquidated
		}
	}
	if market, err := s.Facts.Market(name, need); err == nil && market.Delisted {
		traced.reason = ReasonDelisted
	}
	if !left.IsZero() {
		price, err := s.Facts.Price(name, need)
		if err != nil {
			return loss{}, err
		}
		if price.IsZero() {
			price = position.Mark
		}
		traced.value = traced.value.Add(left.Mul(price))
	}
	return traced, nil
}

var lossDetails = map[string]string{
	ReasonClosedElsewhere: "the account sold or withdrew it",
	ReasonLiquidated:      "the venue liquidated it",
	ReasonDelisted:        "its market was delisted",
	ReasonBelowMinimum:    "it is less than a lot, and stays in the account",
}

func (s *stepper) bookLoss(name string, position *Position, gone loss) {
	side, price := closing(position.Size), priceOf(gone.value, gone.size)
	s.Revalue(nil, s.Now)
	profit := side.Signed(position.reduce(gone.size).Sub(gone.value)).Truncate(finePlaces)
	s.Totals.Profit, s.Totals.Fees = s.Totals.Profit.Add(profit), s.Totals.Fees.Add(gone.fee)
	s.Revalue(map[string]decimal.Decimal{name: price}, s.Now)
	detail := lossDetails[gone.reason]
	if gone.reason == ReasonLiquidated || gone.reason == ReasonDelisted {
		s.notify(gone.reason, name, fmt.Sprintf("%s of %s is gone, for a profit of %s: %s", gone.size, name,
			profit.Truncate(2), detail), s.Now)
		position.Left = cmp.Or(position.Joined, position.Left)
		position.Joined, position.Carry, position.Entry = "", decimal.Decimal{}, nil
	}
	s.append(position, Record{
		Market: name, Side: side, Kind: KindExternal, Decision: Booked, Reason: gone.reason, Detail: detail,
		LeaderTime: s.Now.UTC(), Size: gone.size, Price: price, Fee: gone.fee, Profit: profit,
	})
}

// bookFunding books the position's share of what a holding has paid since the last time. On paper
// that holding is the leader's.
func (s *stepper) bookFunding(position *Position, holding *Holding) {
	paid := holding.Funding.Sub(position.Funding)
	if paid.IsZero() {
		return
	}
	position.Funding, s.Changed = holding.Funding, true
	if held := position.heldIn(holding); !held.IsZero() {
		s.Revalue(nil, s.Now)
		s.Totals.Funding = s.Totals.Funding.Add(paid.Mul(position.Size.Abs()).Div(held))
		s.Revalue(nil, s.Now)
	}
}
