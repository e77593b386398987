package rules

import (
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// maxLapses bounds the orders made for one task that expire without reaching the book.
const maxLapses = 3

// Settle applies the outcome of the order in a market. The next Advance goes on with its task.
func (f *Follow) Settle(market string, outcome Outcome, now time.Time) {
	position := f.Positions[market]
	task, order := position.Task, position.Task.Order
	task.Order = nil
	f.Revalue(nil, now)
	f.book(position, order, outcome)
	f.Revalue(nil, now)

	if outcome.Lapsed {
		task.Lapses++
		if task.Lapses < maxLapses {
			// Nothing was done, so the leg is decided afresh: an entry is likely too old by now, but an
			// exit is still owed.
			return
		}
	} else if order.ClientID != "" {
		task.Orders = append(task.Orders, order.ClientID)
	}
	if outcome.KeyInvalid {
		f.KeyInvalid = outcome.Refusal
	} else if outcome.Refusal == "" && !outcome.Lapsed {
		f.KeyInvalid = ""
	}

	why := shortfallOf(order, &outcome)
	switch {
	case order.Exit:
		position.settleExit(order, &outcome, why, now)
	case why != nil:
		position.Carry = decimal.Decimal{}
		position.fallShort(why)
	default:
		task.Entry, task.Shortfall, position.Carry, position.Entry = false, order.Cap, order.Carry, nil
	}
}

func shortfallOf(order *Order, outcome *Outcome) *Shortfall {
	switch {
	case outcome.Lapsed:
		return reject(ReasonNotPlaced, "%d orders in turn did not reach the venue", maxLapses)
	case outcome.Refusal != "":
		return reject(ReasonVenueRefused, "%s", outcome.Refusal)
	case outcome.Size.IsZero():
		return reject(ReasonSlippageExceeded, "the book moved past the limit price %s", order.Limit)
	case outcome.Size.Less(order.Size) && !outcome.Whole:
		return reject(ReasonPartialFill, "%s of %s was filled within the limit price %s", outcome.Size, order.Size,
			order.Limit)
	}
	return nil
}

func (p *Position) settleExit(order *Order, outcome *Outcome, why *Shortfall, now time.Time) {
	switch exit := p.Exit; {
	case exit == nil:
	case !outcome.Size.IsZero():
		exit.Failures = 0
	case outcome.Fee.IsZero():
		exit.backOff(now, maxRefusalWait)
	default:
		exit.backOff(now, maxPaidWait)
	}
	switch {
	case why != nil:
		p.fallShort(why)
	case order.Cap != nil:
		p.fallShort(order.Cap)
	case p.Exit != nil && p.target().IsZero():
		// Less than a lot is left, and the same leg books it.
	default:
		p.Task.Exit = false
		p.carryExit()
	}
}

// book enters what was filled into the position and the totals.
func (f *Follow) book(position *Position, order *Order, outcome Outcome) {
	task, totals := position.Task, &f.Totals
	task.Fee, totals.Fees = task.Fee.Add(outcome.Fee), totals.Fees.Add(outcome.Fee)
	if outcome.Size.IsZero() {
		return
	}
	var profit decimal.Decimal
	if order.Exit {
		profit = order.Side.Signed(position.reduce(outcome.Size).Sub(outcome.Value))
	} else {
		position.Size, position.Cost = position.Size.Add(order.Side.Signed(outcome.Size)),
			position.Cost.Add(outcome.Value)
	}
	slippage := order.Side.Signed(outcome.Value.Sub(outcome.Size.Mul(order.Reference))).Truncate(decimal.Places)
	task.Size, task.Value = task.Size.Add(outcome.Size), task.Value.Add(outcome.Value)
	task.Slippage, task.Profit = task.Slippage.Add(slippage), task.Profit.Add(profit)
	totals.Volume, totals.Profit = totals.Volume.Add(outcome.Value), totals.Profit.Add(profit)
	if f.Mode == Live {
		position.Sent, position.Agreed = new(order.Bare()), order.Created
	}
}
