package hyperliquid

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// maxSearchedDexes bounds the builders' dexes that are searched for a leader's funds. The testnet has
	// hundreds. A later one is found by the leader's first fill there.
	maxSearchedDexes = 24
	// keptEquities reach back further than an entry is usually allowed to be old.
	keptEquities = 64
)

// watcher reads a leader's state and equity, at the least weight that keeps both true.
type watcher struct {
	venue  *Venue
	leader string
	// searched counts the looks at builders' dexes, which are taken in turn.
	searched int
	equities []equityAt
}

type equityAt struct {
	millis int64
	equity decimal.Decimal
}

// observe reads the dexes that the leader uses. Its other dexes and its equity are read at a sweep, and
// whenever the budget is idle.
func (w *watcher) observe(ctx context.Context, markets []string, sweep bool) (snapshot, error) {
	v := w.venue
	dexes := v.dexesInUse(w.leader, markets)
	v.pace.note(w.leader, len(dexes)-1, v.options.Now())
	// These reads show the leader's exits, so waiting entries must not crowd them out.
	now, err := v.snapshot(ctx, w.leader, dexes, venue.Entry)
	if err != nil || !sweep && len(w.equities) > 0 && !v.budget.idle() {
		return now, err
	}
	err = w.sample(ctx, now)
	if len(w.equities) > 0 && errors.Is(err, errBudgetSpent) {
		err = nil
	}
	return now, err
}

func (w *watcher) sample(ctx context.Context, now snapshot) error {
	if err := w.search(ctx, now); err != nil {
		return err
	}
	account, err := w.venue.equity(ctx, w.leader, now, venue.Polling)
	if err != nil {
		return err
	}
	w.equities = append(w.equities[max(0, len(w.equities)-keptEquities+1):], equityAt{now[""].Time, account.Equity})
	return nil
}

// search adds the next of the builders' dexes to a snapshot, and the first, which has most of their
// trades. At the start it looks at all: funds that were missed would make every copy too large.
func (w *watcher) search(ctx context.Context, now snapshot) error {
	dexes, _, err := w.venue.dexes(ctx, "", venue.Polling)
	if err != nil || len(dexes) < 2 {
		return err
	}
	builders := dexes[1:min(len(dexes), 1+maxSearchedDexes)]
	look := func(dex string) error {
		if now[dex] != nil {
			return nil
		}
		s, err := w.venue.state(ctx, w.leader, dex, venue.Polling)
		if err == nil {
			now[dex] = s
		}
		return err
	}
	for last := max(w.searched, len(builders)-1); w.searched <= last; w.searched++ {
		if err := look(builders[w.searched%len(builders)].Name); err != nil {
			return err
		}
	}
	return look(builders[0].Name)
}

// addEquity gives each fill the newest equity that was seen before it. One that is older than all of
// them gets the oldest, with the fees since put back.
func (w *watcher) addEquity(fills []rules.Fill) {
	at, oldest := len(w.equities)-1, w.equities[0].equity
	for i := len(fills) - 1; i >= 0; i-- {
		fill := &fills[i]
		for at >= 0 && w.equities[at].millis >= fill.Time.UnixMilli() {
			at--
		}
		switch {
		case at >= 0:
			fill.Equity = w.equities[at].equity
		case oldest.Sign() > 0:
			if !IsSpot(fill.Market) {
				oldest = oldest.Add(fill.Fee)
			}
			fill.Equity = oldest
		}
	}
}
