package rest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
)

const (
	// gapAlertAge is how long missing fills are shown as an alert.
	gapAlertAge = 24 * time.Hour
	// claimGrace is how long a new follow may wait for a replica before that is an alert.
	claimGrace = 10 * time.Second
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
	Flattening    bool            `json:"flattening"`
	DailyLoss     decimal.Decimal `json:"daily_loss"`
	Positions     []positionView  `json:"positions"`
	Totals        totalsView      `json:"totals"`
	PollInterval  rules.Duration  `json:"poll_interval"`
	OutsideWindow int64           `json:"outside_window"`
	Alerts        []alert         `json:"alerts"`
}

type positionView struct {
	Market     string          `json:"market"`
	Size       decimal.Decimal `json:"size"`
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

type alert struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (v *followView) alert(code, format string, args ...any) {
	v.Alerts = append(v.Alerts, alert{code, fmt.Sprintf(format, args...)})
}

func (s *Server) view(f *store.Follow) followView {
	now := s.Now()
	v := followView{
		ID: f.ID, Owner: f.Owner, Venue: f.Venue, Leader: f.Leader, Follower: f.Follower, Quote: f.Quote, Mode: f.Mode, State: f.State,
		CreatedAt: f.CreatedAt.UTC(), Settings: f.Settings, DailyLoss: f.Day.LossAt(now), OutsideWindow: f.OutsideWindow,
		Totals:       totalsView{f.Totals, f.NetProfit(), f.Totals.MeanLagMillis()},
		PollInterval: cmp.Or(f.Status.Interval, rules.Duration(s.Engine.PollInterval)),
	}
	for _, market := range slices.Sorted(maps.Keys(f.Positions)) {
		v.addPosition(market, f.Positions[market])
	}
	if f.LossStopped(now) {
		v.alert("daily_loss_stop", "today's loss reached %s, so there are no entries until 00:00 UTC", v.DailyLoss.Truncate(2))
	}
	if f.Working() {
		v.addWatchAlerts(f, now)
	}
	return v
}

func (v *followView) addPosition(market string, p *rules.Position) {
	v.Flattening = v.Flattening || p.Flatten || p.Task != nil && p.Task.Kind == rules.KindFlatten
	if p.Size.IsZero() && p.Carry.IsZero() && !p.Held() {
		return
	}
	shown := positionView{Market: market, Size: p.Size, MarkPrice: p.Mark, Unrealized: p.Unrealized(), Carry: p.Carry, Drift: p.Drift, Held: p.Held()}
	if !p.Size.IsZero() {
		shown.EntryPrice = p.Cost.Div(p.Size.Abs())
	}
	v.Positions = append(v.Positions, shown)
	if !p.Drift.IsZero() {
		v.alert("drift", "%s holds %s more than it should, because an exit did not go through; widen exit_tolerance_bps or flatten", market, p.Drift.Truncate(10))
	}
	if p.Held() {
		v.alert("order_unknown", "%s is held until the venue says what became of the order %s", market, p.Task.Order.ClientID)
	}
}

func (v *followView) addWatchAlerts(f *store.Follow, now time.Time) {
	status := &f.Status
	if !f.Served && now.Sub(f.CreatedAt) > claimGrace {
		v.alert("not_served", "no replica of the copier watches the leader just now")
	}
	if status.Slowed {
		v.alert("rate_limited", "the venue's rate limit allows a poll only every %s", time.Duration(status.Interval))
	}
	if status.Error != "" {
		v.alert("venue_failing", "%s", status.Error)
	}
	if status.GapAt.After(f.CreatedAt) && now.Sub(status.GapAt) < gapAlertAge {
		v.alert("fills_missing", "at %s: %s", status.GapAt.Format(time.RFC3339), status.Gap)
	}
}
