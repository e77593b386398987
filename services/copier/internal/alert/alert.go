// Package alert says what is wrong with a follow, and tells its owner's webhook.
package alert

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
)

const (
	// gapAge is how long missing fills are shown as an alert.
	gapAge = 24 * time.Hour
	// claimGrace is how long a new follow may wait for a replica before that is an alert.
	claimGrace = 10 * time.Second
)

// Alert is one thing that an owner should know. docs/guides/copier.md explains each code.
type Alert struct {
	Code   string `json:"code"`
	Market string `json:"market,omitzero"`
	Detail string `json:"detail"`
	// Time is set for something that happened, and not for something that lasts.
	Time time.Time `json:"time,omitzero"`
}

type list []Alert

func (l *list) add(code, market, format string, args ...any) {
	*l = append(*l, Alert{Code: code, Market: market, Detail: fmt.Sprintf(format, args...)})
}

// Of returns a follow's alerts.
func Of(f *store.Follow, now time.Time) []Alert {
	var alerts list
	for _, market := range slices.Sorted(maps.Keys(f.Positions)) {
		alerts.addPosition(market, f.Positions[market], now)
	}
	if f.LossStopped(now) {
		alerts.add("daily_loss_stop", "",
			"today's loss reached %s, so there are no entries until 00:00 UTC", f.Day.LossAt(now).Truncate(2))
	}
	if f.KeyInvalid != "" && (f.Working() || !f.Flat()) {
		alerts.add("key_invalid", "", "the copier can no longer trade for %s: %s", f.Follower, f.KeyInvalid)
	}
	for _, notice := range f.Notices {
		if now.Sub(notice.Time) < rules.NoticeAge {
			alerts = append(alerts, Alert(notice))
		}
	}
	if f.Working() {
		alerts.addWatching(f, now)
	}
	return alerts
}

func (l *list) addPosition(market string, p *rules.Position, now time.Time) {
	if !p.Drift.IsZero() {
		why := "an exit did not go through"
		if p.Exit != nil && p.Exit.Obstacle != nil {
			why = p.Exit.Obstacle.Reason + ": " + p.Exit.Obstacle.Detail
		}
		l.add("drift", market, "%s holds %s more than it should (%s)", market, p.Drift.Truncate(10), why)
	}
	if p.Overdue(now) {
		l.add("order_unknown", market,
			"%s is held until the venue says what became of the order %s", market, p.Task.Order.ClientID)
	}
}

func (l *list) addWatching(f *store.Follow, now time.Time) {
	status := &f.Status
	if !f.Served && now.Sub(f.CreatedAt) > claimGrace {
		l.add("not_served", "", "no replica of the copier watches the leader just now")
	}
	if status.Slowed {
		l.add("rate_limited", "", "the venue's rate limit allows a poll only every %s", time.Duration(status.Interval))
	}
	if status.Error != "" {
		l.add("venue_failing", "", "%s", status.Error)
	}
	if status.GapAt.After(f.CreatedAt) && now.Sub(status.GapAt) < gapAge {
		detail := fmt.Sprintf("at %s: %s", status.GapAt.Format(time.RFC3339), status.Gap)
		*l = append(*l, Alert{Code: "fills_missing", Detail: detail, Time: status.GapAt})
	}
}
