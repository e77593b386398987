package rules

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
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
	Notices   []Notice             `json:"notices,omitempty"`
	// KeyInvalid, if set, is the venue's reason why the copier may no longer trade for the follower.
	KeyInvalid string `json:"key_invalid,omitzero"`
	// Revoked is set while the owner has no key that can write. Nothing is traded then.
	Revoked bool `json:"revoked,omitzero"`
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

// Notice is something that befell a follow, and is shown as an alert for a day.
type Notice struct {
	Code   string    `json:"code"`
	Market string    `json:"market"`
	Detail string    `json:"detail"`
	Time   time.Time `json:"time"`
}

// The codes of notices, besides ReasonLiquidated, ReasonDelisted and ReasonKeysRevoked.
const (
	NoticeStopLoss      = "stop_loss"
	NoticeLeaderReduced = "leader_reduced"
)

const (
	// NoticeAge is how long a notice is shown.
	NoticeAge  = 24 * time.Hour
	maxNotices = 50
)

// notify adds a notice, in place of an earlier one of its kind.
func (p *Progress) notify(code, market, detail string, now time.Time) {
	p.Notices = slices.DeleteFunc(p.Notices, func(n Notice) bool {
		return n.Code == code && n.Market == market || now.Sub(n.Time) > NoticeAge
	})
	p.Notices = append(p.Notices[max(0, len(p.Notices)-maxNotices+1):], Notice{code, market, detail, now.UTC()})
}

func (p *Progress) position(market string) *Position {
	if p.Positions == nil {
		p.Positions = map[string]*Position{}
	}
	if p.Positions[market] == nil {
		p.Positions[market] = &Position{}
	}
	return p.Positions[market]
}

// SetRevoked notes whether the owner has lost its keys. The follow stays paused when the owner has one
// again, since a thief may have made or changed it.
func (f *Follow) SetRevoked(revoked bool, now time.Time) {
	f.Revoked = revoked
	if revoked && f.State != Stopped {
		f.State = Paused
		f.notify(ReasonKeysRevoked, "", "the owner's keys were revoked, so the follow was paused "+
			"and its webhook removed; check its leader and settings, and resume it", now)
	}
}

// RetryNow ends the waits of exits that fell short, since the owner may have mended the cause.
func (p *Progress) RetryNow() {
	for _, position := range p.Positions {
		if exit := position.Exit; exit != nil {
			exit.Failures, exit.RetryAt = 0, time.Time{}
		}
	}
}

// Orders lists the intents whose outcome is not known yet.
func (p *Progress) Orders() []*Order {
	var orders []*Order
	for _, position := range p.Positions {
		if position.ordering() {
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
	f.Notices, f.KeyInvalid = nil, ""
	for _, position := range f.Positions {
		*position = Position{Seq: position.Seq, Task: position.Task}
	}
}

// exposure returns the value of all positions at their marks.
func (p *Progress) exposure() (sum decimal.Decimal) {
	for _, position := range p.Positions {
		sum = sum.Add(position.Size.Abs().Mul(position.Mark))
	}
	return sum
}

// NetProfit is realised and unrealised profit, less fees and funding.
func (p *Progress) NetProfit() decimal.Decimal {
	net := p.Totals.Profit.Sub(p.Totals.Fees).Sub(p.Totals.Funding)
	for _, position := range p.Positions {
		net = net.Add(position.Unrealized())
	}
	return net.Truncate(finePlaces)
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
