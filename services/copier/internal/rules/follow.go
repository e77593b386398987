package rules

import (
	"time"

	"github.com/indenture/indenture/internal/decimal"
)

// State says whether a follow trades. A state other than Active is also the reason for its skips.
type State string

// The states.
const (
	Active  State = "active"
	Paused  State = "paused"
	Stopped State = "stopped" // for good
)

// Mode says whether a follow's orders are sent.
type Mode string

// The modes.
const (
	Paper Mode = "paper" // filled against the real book, in the journal only
	Live  Mode = "live"
)

// Follow is one account mirroring one leader.
type Follow struct {
	ID       string
	Follower string
	// Quote is the currency of its equity, its caps and its markets.
	Quote string
	Mode  Mode
	State State
	// Since is the venue's time when the follow began. Only later fills concern it.
	Since    time.Time
	Settings Settings
	Progress
}

// Progress is all that a follow has done, as far as its later decisions depend on it.
type Progress struct {
	// Seq is the leader's fill up to which every one has been taken up.
	Seq       int64                `json:"seq"`
	Records   int64                `json:"records"`
	Samples   int64                `json:"samples"`
	Positions map[string]*Position `json:"positions"`
	Totals    Totals               `json:"totals"`
	Day       Day                  `json:"day"`
}

// Day is the UTC day over which the loss is counted.
type Day struct {
	Date string `json:"date"`
	// Opening is the follow's net profit when the day began.
	Opening decimal.Decimal `json:"opening"`
	// Loss is the deepest that the day has been.
	Loss decimal.Decimal `json:"loss"`
}

// LossAt returns the loss, unless the day is over.
func (d *Day) LossAt(now time.Time) decimal.Decimal {
	if d.Date < now.UTC().Format(time.DateOnly) {
		return decimal.Decimal{}
	}
	return d.Loss
}

// Position is a follow's standing in one market.
type Position struct {
	Size decimal.Decimal `json:"size,omitzero"` // signed
	Cost decimal.Decimal `json:"cost,omitzero"` // of the whole size
	Mark decimal.Decimal `json:"mark,omitzero"` // the latest price known
	// Carry and ExitCarry are sizes that were too small to send.
	Carry     decimal.Decimal `json:"carry,omitzero"`
	ExitCarry decimal.Decimal `json:"exit_carry,omitzero"`
	// Drift is the size still held because exits did not go through.
	Drift decimal.Decimal `json:"drift,omitzero"`
	// Joined is the side of the leader's position, if the follow saw it opened.
	Joined Side `json:"joined,omitzero"`
	// Seq is the last fill taken up here. It passes the follow's while another market is held.
	Seq     int64 `json:"seq,omitzero"`
	Flatten bool  `json:"flatten,omitzero"`
	Task    *Task `json:"task,omitzero"`
}

// Task is the copying of one fill: an exit, an entry, or one and then the other.
type Task struct {
	Fill Fill `json:"fill"`
	Kind Kind `json:"kind"`
	// Exit and Entry are the legs still to do.
	Exit  bool `json:"exit,omitzero"`
	Entry bool `json:"entry,omitzero"`
	// Order is the intent: stored before it is sent, and kept until its outcome is known.
	Order *Order `json:"order,omitzero"`
	// Lapses counts orders that expired without reaching the book.
	Lapses int `json:"lapses,omitzero"`

	Size      decimal.Decimal `json:"size,omitzero"`
	Value     decimal.Decimal `json:"value,omitzero"`
	Fee       decimal.Decimal `json:"fee,omitzero"`
	Profit    decimal.Decimal `json:"profit,omitzero"`
	Orders    []string        `json:"orders,omitzero"`
	Shortfall *Shortfall      `json:"shortfall,omitzero"`
}

// Orders lists the intents whose outcome is not known yet.
func (p *Progress) Orders() []*Order {
	var orders []*Order
	for _, position := range p.Positions {
		if position.Task != nil && position.Task.Order != nil {
			orders = append(orders, position.Task.Order)
		}
	}
	return orders
}

// Busy reports whether there is work to finish even if the leader never trades again.
func (p *Progress) Busy() bool {
	for _, position := range p.Positions {
		if position.Task != nil || position.Flatten {
			return true
		}
	}
	return false
}

// Flat reports whether nothing is held or under way.
func (p *Progress) Flat() bool {
	for _, position := range p.Positions {
		if !position.Size.IsZero() {
			return false
		}
	}
	return !p.Busy()
}

// Flatten asks for every position to be closed, and leaves the leader's present ones.
func (p *Progress) Flatten() {
	for _, position := range p.Positions {
		position.Flatten = true
	}
}

// SetMode starts the books afresh, since positions and profit on paper mean nothing live, nor the
// other way. The follow keeps its place among the leader's fills, so that each still gets its record.
// No order may be under way.
func (f *Follow) SetMode(mode Mode) {
	if mode == f.Mode {
		return
	}
	f.Mode, f.Totals, f.Day, f.Settings.PaperEquity = mode, Totals{}, Day{}, decimal.Decimal{}
	for _, position := range f.Positions {
		*position = Position{Seq: position.Seq, Task: position.Task}
	}
}

// Unrealized returns the position's profit at its mark.
func (p *Position) Unrealized() decimal.Decimal {
	return closing(p.Size).Signed(p.Cost.Sub(p.Size.Abs().Mul(p.Mark)))
}

// NetProfit is realised and unrealised profit, less fees.
func (p *Progress) NetProfit() decimal.Decimal {
	net := p.Totals.Profit.Sub(p.Totals.Fees)
	for _, position := range p.Positions {
		net = net.Add(position.Unrealized())
	}
	return net
}

// Revalue marks positions at new prices, and keeps track of the day's loss.
func (p *Progress) Revalue(prices map[string]decimal.Decimal, now time.Time) {
	if today := now.UTC().Format(time.DateOnly); today > p.Day.Date {
		p.Day = Day{Date: today, Opening: p.NetProfit()}
	}
	for market, position := range p.Positions {
		if price := prices[market]; price.Sign() > 0 {
			position.Mark = price
		}
	}
	p.Day.Loss = decimal.Max(p.Day.Loss, p.Day.Opening.Sub(p.NetProfit()))
}

// LossStopped reports whether the day's loss has reached the limit, which ends entries for the day.
func (f *Follow) LossStopped(now time.Time) bool {
	limit := f.Settings.MaxDailyLoss
	return !limit.IsZero() && !f.Day.LossAt(now).Less(limit)
}

// PaperEquity returns the balance of a paper follow that has one of its own.
func (f *Follow) PaperEquity() (decimal.Decimal, bool) {
	if f.Mode != Paper || f.Settings.PaperEquity.IsZero() {
		return decimal.Decimal{}, false
	}
	return f.Settings.PaperEquity.Add(f.NetProfit()), true
}

// Held reports whether the market waits to learn what became of an order.
func (p *Position) Held() bool { return p.Task != nil && p.Task.Order != nil && p.Task.Order.Unknown }
