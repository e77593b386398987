package rest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/alert"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
)

type followView struct {
	ID        string      `json:"id"`
	Owner     string      `json:"owner"`
	Venue     string      `json:"venue"`
	Leader    string      `json:"leader"`
	Follower  string      `json:"follower"`
	Quote     string      `json:"quote"`
	Mode      rules.Mode  `json:"mode"`
	State     rules.State `json:"state"`
	CreatedAt time.Time   `json:"created_at"`
	rules.Settings
	Flattening    bool                 `json:"flattening"`
	DailyLoss     decimal.Decimal      `json:"daily_loss"`
	Positions     []positionView       `json:"positions"`
	Totals        totalsView           `json:"totals"`
	PollInterval  rules.Duration       `json:"poll_interval"`
	OutsideWindow int64                `json:"outside_window"`
	Webhook       *store.WebhookStatus `json:"webhook"`
	Alerts        []alert.Alert        `json:"alerts"`
}

type positionView struct {
	Market     string          `json:"market"`
	Size       decimal.Decimal `json:"size"`
	Target     decimal.Decimal `json:"target"`
	EntryPrice decimal.Decimal `json:"entry_price"`
	MarkPrice  decimal.Decimal `json:"mark_price"`
	Unrealized decimal.Decimal `json:"unrealized_profit"`
	Carry      decimal.Decimal `json:"carry"`
	Drift      decimal.Decimal `json:"drift"`
	Held       bool            `json:"held"`
}

type totalsView struct {
	rules.Totals
	NetProfit     decimal.Decimal `json:"net_profit"`
	MeanLagMillis int64           `json:"mean_lag_ms"`
}

func (s *Server) view(f *store.Follow) followView {
	now := s.Now()
	v := followView{
		ID: f.ID, Owner: f.Owner, Venue: f.Venue, Leader: f.Leader, Follower: f.Follower, Quote: f.Quote, Mode: f.Mode,
		State:     f.State,
		CreatedAt: f.CreatedAt.UTC(), Settings: f.Settings, DailyLoss: f.Day.LossAt(now),
		OutsideWindow: f.OutsideWindow,
		Totals:        totalsView{f.Totals, f.NetProfit(), f.Totals.MeanLagMillis()},
		PollInterval:  cmp.Or(f.Status.Interval, rules.Duration(s.Engine.PollInterval)), Alerts: alert.Of(f, now),
		Webhook: f.Webhook,
	}
	for _, market := range slices.Sorted(maps.Keys(f.Positions)) {
		v.addPosition(market, f.Positions[market])
	}
	return v
}

func (v *followView) addPosition(market string, p *rules.Position) {
	v.Flattening = v.Flattening || p.Flatten || p.Task != nil && p.Task.Kind == rules.KindFlatten
	if p.Size.IsZero() && p.Carry.IsZero() && !p.Held() {
		return
	}
	v.Positions = append(v.Positions, positionView{
		Market: market, Size: p.Size, Target: p.Target(), EntryPrice: p.EntryPrice(), MarkPrice: p.Mark,
		Unrealized: p.Unrealized(), Carry: p.Carry, Drift: p.Drift, Held: p.Held(),
	})
}
