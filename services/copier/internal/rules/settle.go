package rules

import (
	"time"

	"github.com/indenture/indenture/internal/decimal"
)

// maxLapses bounds the orders made for one fill that expire without reaching the book.
const maxLapses = 3

// Settle applies the outcome of the order in a market. The next Advance goes on with its task.
func (f *Follow) Settle(market string, outcome Outcome, now time.Time) {
	position := f.Positions[market]
	task, order := position.Task, position.Task.Order
	task.Order = nil
	if outcome.Lapsed {
		// Nothing was done, so the leg is decided afresh: an entry is likely too old by now, but an
		// exit is still owed.
		if task.Lapses++; task.Lapses >= maxLapses {
			position.fallShort(order.Size, reject(ReasonNotPlaced, "%d orders expired before they reached the venue", task.Lapses))
		}
		return
	}
	if order.ClientID != "" {
		task.Orders = append(task.Orders, order.ClientID)
	}
	f.Revalue(nil, now)
	f.book(position, order, outcome)
	f.Revalue(nil, now)

	switch unfilled := order.Size.Sub(outcome.Size); {
	case outcome.Refusal != "":
		position.fallShort(unfilled, reject(ReasonVenueRefused, "%s", outcome.Refusal))
	case outcome.Size.IsZero():
		position.fallShort(unfilled, reject(ReasonSlippageExceeded, "the book moved past the limit price %s", order.Limit))
	case unfilled.Sign() > 0:
		position.fallShort(unfilled, reject(ReasonPartialFill, "%s of %s was filled within the limit price %s", outcome.Size, order.Size, order.Limit))
	case order.Exit:
		task.Exit, position.ExitCarry = false, order.Carry
	default:
		task.Entry, task.Shortfall, position.Carry = false, order.Cap, order.Carry
	}
}

// book enters what was filled into the position and the totals.
func (f *Follow) book(position *Position, order *Order, outcome Outcome) {
	if outcome.Size.IsZero() {
		return
	}
	var profit decimal.Decimal
	if order.Exit {
		profit = order.Side.Signed(position.reduce(outcome.Size).Sub(outcome.Value))
	} else {
		position.Size, position.Cost = position.Size.Add(order.Side.Signed(outcome.Size)), position.Cost.Add(outcome.Value)
	}
	task, totals := position.Task, &f.Totals
	task.Size, task.Value = task.Size.Add(outcome.Size), task.Value.Add(outcome.Value)
	task.Fee, task.Profit = task.Fee.Add(outcome.Fee), task.Profit.Add(profit)
	totals.Volume, totals.Fees, totals.Profit = totals.Volume.Add(outcome.Value), totals.Fees.Add(outcome.Fee), totals.Profit.Add(profit)
}

// reduce takes size off the position, with its share of the drift, and returns its share of the cost.
func (p *Position) reduce(size decimal.Decimal) (cost decimal.Decimal) {
	held := p.Size.Abs()
	left := decimal.Max(held.Sub(size), decimal.Decimal{})
	keptCost := p.Cost.Mul(left).Div(held)
	cost, p.Cost = p.Cost.Sub(keptCost), keptCost
	p.Size, p.Drift, p.ExitCarry = closing(p.Size).Signed(left).Neg(), p.Drift.Mul(left).Div(held), decimal.Min(p.ExitCarry, left)
	return cost
}

// fallShort ends the task, whose present leg left a size untraded. That size is not carried
// forward: an entry's is dropped, and an exit's becomes drift.
func (p *Position) fallShort(untraded decimal.Decimal, why *Shortfall) {
	task := p.Task
	switch held := p.Size.Abs(); {
	case untraded.IsZero():
	case !task.Exit:
		p.Carry = decimal.Decimal{}
	case !held.IsZero():
		// The exit was a share of all that is held, the drift included, which must not count twice.
		untraded = decimal.Min(untraded, held)
		p.Drift = held.Sub(held.Sub(p.Drift).Mul(held.Sub(untraded)).Div(held))
		p.ExitCarry = decimal.Decimal{}
	}
	task.Exit, task.Entry, task.Shortfall = false, false, why
}
