package rules

import (
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
)

// Position is a follow's standing in one market. Its target is its size, less Drift and ExitCarry.
type Position struct {
	Size decimal.Decimal `json:"size,omitzero"` // signed
	Cost decimal.Decimal `json:"cost,omitzero"` // of the whole size
	Mark decimal.Decimal `json:"mark,omitzero"` // the latest price known
	// Carry is the size that was too small to buy or sell as an entry.
	Carry decimal.Decimal `json:"carry,omitzero"`
	// Drift is the size still held because exits did not go through. ExitCarry is the size that is owed
	// too, but is too small to send or has yet to be tried.
	Drift     decimal.Decimal `json:"drift,omitzero"`
	ExitCarry decimal.Decimal `json:"exit_carry,omitzero"`
	// Exit is set while there is a size to close, and Entry while there is one to open.
	Exit  *Exit  `json:"exit,omitzero"`
	Entry *Entry `json:"entry,omitzero"`

	// Leader is the unsigned size of the leader's position for which the target stands.
	Leader decimal.Decimal `json:"leader,omitzero"`
	// Joined is the side of the leader's position, if the follow takes part in it, and Left if it has
	// stopped doing so.
	Joined Side `json:"joined,omitzero"`
	Left   Side `json:"left,omitzero"`
	// LeaderOrder is the leader's last order that added to its position.
	LeaderOrder string `json:"leader_order,omitzero"`
	// Funding is the venue's running total as far as it has been booked.
	Funding decimal.Decimal `json:"funding,omitzero"`
	// Agreed is when the account was last known to hold the whole size.
	Agreed time.Time `json:"agreed,omitzero"`
	// Sent is the last order that traded.
	Sent *Order `json:"sent,omitzero"`

	// Seq is the last fill taken up here. It passes the follow's while another market is held.
	Seq     int64 `json:"seq,omitzero"`
	Flatten bool  `json:"flatten,omitzero"`
	Task    *Task `json:"task,omitzero"`
}

// Exit is the terms on which a position comes down to its target.
type Exit struct {
	Kind Kind `json:"kind"`
	// Price is what the tolerance is measured from. If it is zero, the book sets it at the first try.
	Price decimal.Decimal `json:"price,omitzero"`
	Since time.Time       `json:"since"`
	// Obstacle says why the last try fell short. It is nil before the first.
	Obstacle *Shortfall `json:"obstacle,omitzero"`
	// Failures counts the tries in a row that had to be paid for, and RetryAt ends the wait after them.
	Failures int       `json:"failures,omitzero"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// Entry is what the leader has added, and still holds, in the fills that wait for one order.
type Entry struct {
	Side Side `json:"side"`
	// Size and Orders are the leader's. Both shrink with the leader's exits.
	Size   decimal.Decimal `json:"size"`
	Orders decimal.Decimal `json:"orders,omitzero"`
	// Price is the leader's average, Equity its highest equity, and Time that of its newest fill.
	Price  decimal.Decimal `json:"price"`
	Equity decimal.Decimal `json:"equity,omitzero"`
	Time   time.Time       `json:"time"`
	// Covered is the size that needed no order, because the follow had yet to sell it.
	Covered decimal.Decimal `json:"covered,omitzero"`
}

// Task is the work behind one record: an exit, an entry, or one and then the other.
type Task struct {
	// Fill is the leader's. A task that has none gives it only a time, a market, a side and a price.
	Fill Fill `json:"fill"`
	Kind Kind `json:"kind"`
	// Exit and Entry are the legs still to do.
	Exit  bool `json:"exit,omitzero"`
	Entry bool `json:"entry,omitzero"`
	// Order is the intent: stored before it is sent, and kept until its outcome is known.
	Order *Order `json:"order,omitzero"`
	// Lapses counts orders that expired without reaching the book.
	Lapses int `json:"lapses,omitzero"`

	Size  decimal.Decimal `json:"size,omitzero"`
	Value decimal.Decimal `json:"value,omitzero"`
	// Slippage is what Value was worse than the leader's prices.
	Slippage  decimal.Decimal `json:"slippage,omitzero"`
	Fee       decimal.Decimal `json:"fee,omitzero"`
	Profit    decimal.Decimal `json:"profit,omitzero"`
	Orders    []string        `json:"orders,omitzero"`
	Shortfall *Shortfall      `json:"shortfall,omitzero"`
}

// Held reports whether the market waits to learn what became of an order.
func (p *Position) Held() bool { return p.ordering() && p.Task.Order.Unknown }

// Overdue reports whether it has been held for longer than the venue usually takes.
func (p *Position) Overdue(now time.Time) bool { return p.Held() && now.After(p.Task.Order.Overdue) }

func (p *Position) ordering() bool { return p.Task != nil && p.Task.Order != nil }

// Unrealized returns the position's profit at its mark.
func (p *Position) Unrealized() decimal.Decimal {
	return closing(p.Size).Signed(p.Cost.Sub(p.Size.Abs().Mul(p.Mark)))
}

// EntryPrice returns the average price paid, or zero.
func (p *Position) EntryPrice() decimal.Decimal { return priceOf(p.Cost, p.Size.Abs()) }

// Target returns the signed size that the follow should hold.
func (p *Position) Target() decimal.Decimal { return closing(p.Size).Signed(p.target()).Neg() }

func (p *Position) target() decimal.Decimal { return p.Size.Abs().Sub(p.owed()) }

func (p *Position) owed() decimal.Decimal {
	return decimal.Min(p.Drift.Add(p.ExitCarry), p.Size.Abs())
}

// idle reports whether the position can be forgotten once the follow has passed its last fill.
func (p *Position) idle() bool {
	return p.Size.IsZero() && p.Joined == "" && p.Left == "" && p.Task == nil && p.Entry == nil && !p.Flatten
}

// track brings the target down in step with the leader's signed position. It never raises it. The
// price is the leader's, or zero if its position shrank without a fill.
func (p *Position) track(leader, price decimal.Decimal, now time.Time) {
	size, was := leader.Abs(), p.Leader
	if p.Left.Signed(leader).Sign() <= 0 {
		p.Left = ""
	}
	switch {
	case p.Joined.Signed(leader).Sign() <= 0:
		p.Joined, p.Carry, p.Entry = "", decimal.Decimal{}, nil
	case size.Less(was):
		p.Carry = p.Carry.Mul(size).Div(was)
		if entry := p.Entry; entry != nil {
			entry.Size, entry.Orders = entry.Size.Mul(size).Div(was), entry.Orders.Mul(size).Div(was)
			entry.Covered = entry.Covered.Mul(size).Div(was)
		}
	}
	switch {
	case leader.Sign() != p.Size.Sign():
		p.lower(decimal.Decimal{}, price, now)
	case size.Less(was):
		p.lower(p.target().Mul(size).Div(was), price, now)
	}
	p.Leader = size
}

// lower makes the size beyond a new target owed.
func (p *Position) lower(target, price decimal.Decimal, now time.Time) {
	if excess := p.target().Sub(target); excess.Sign() > 0 || target.IsZero() && p.Exit == nil && !p.Size.IsZero() {
		p.ExitCarry = p.ExitCarry.Add(excess)
		p.renewExit(price, now)
	}
}

// renewExit has all that is owed tried at once, at a new price.
func (p *Position) renewExit(price decimal.Decimal, now time.Time) {
	if p.Exit == nil {
		p.Exit = &Exit{Kind: KindReconcile, Since: now}
	}
	p.Exit.Price, p.Exit.Obstacle, p.Exit.RetryAt = price, nil, time.Time{}
}

// leave sets the target to nothing, and stays out until the leader has been flat.
func (p *Position) leave(kind Kind, now time.Time) {
	if p.Joined != "" {
		p.Left = p.Joined
	}
	p.Joined, p.Carry, p.Entry = "", decimal.Decimal{}, nil
	if !p.Size.IsZero() {
		p.ExitCarry, p.Exit = p.Size.Abs().Sub(p.Drift), &Exit{Kind: kind, Since: now}
	}
}

// add puts what a fill added among the entries that wait.
func (p *Position) add(fill *Fill, added decimal.Decimal) {
	if p.Entry == nil {
		p.Entry = &Entry{Side: fill.Side}
	}
	entry := p.Entry
	value := entry.Size.Mul(entry.Price).Add(added.Mul(fill.Price))
	entry.Size = entry.Size.Add(added)
	entry.Price, entry.Time = priceOf(value, entry.Size), fill.Time
	entry.Equity = decimal.Max(entry.Equity, fill.Equity)
	if order := fill.orderID(); order != p.LeaderOrder {
		p.LeaderOrder, entry.Orders = order, entry.Orders.Add(one)
	}
}

// reduce takes size off the position, what is owed first, and returns its share of the cost.
func (p *Position) reduce(size decimal.Decimal) (cost decimal.Decimal) {
	held := p.Size.Abs()
	if held.IsZero() {
		return cost
	}
	left := positive(held.Sub(size))
	keptCost := p.Cost.Mul(left).Div(held)
	cost, p.Cost = p.Cost.Sub(keptCost), keptCost
	p.forgive(size)
	p.Size = closing(p.Size).Signed(left).Neg()
	return cost
}

// forgive takes size off what is owed.
func (p *Position) forgive(size decimal.Decimal) {
	owed := positive(p.owed().Sub(size))
	p.Drift = positive(decimal.Min(p.Drift.Sub(size), owed))
	p.ExitCarry = owed.Sub(p.Drift)
	if owed.IsZero() {
		p.Exit = nil
	}
}

// carryExit leaves what is owed, which is too small to send, to the next exit.
func (p *Position) carryExit() {
	p.ExitCarry, p.Drift, p.Exit = p.owed(), decimal.Decimal{}, nil
}

// fallShort ends the task. What its entry left untraded is dropped, and what its exit did becomes drift.
func (p *Position) fallShort(why *Shortfall) {
	task := p.Task
	if task.Exit && p.Exit != nil {
		p.Drift, p.ExitCarry, p.Exit.Obstacle = p.owed(), decimal.Decimal{}, why
	}
	if task.Entry {
		p.Entry = nil
	}
	task.Exit, task.Entry, task.Shortfall = false, false, why
}
