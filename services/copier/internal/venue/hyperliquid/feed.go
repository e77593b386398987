package hyperliquid

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// pollsPerSweep is how often fills are read although the account looks unchanged. That finds
	// those of markets that its state does not show.
	pollsPerSweep = 30
	// maxDoubts is how many polls wait for the fills behind a change of position.
	maxDoubts = 3
)

// feed polls the account's state, which weighs a tenth of its fills, and reads those when it changes.
type feed struct {
	watcher
	causes causes
	// settled is the newest state of each dex that the fills returned so far account for.
	settled snapshot
	// newest is the time of the last fill returned on each dex, and last that of any, spot included.
	newest map[string]int64
	last   time.Time
	// recheck is set when a state was settled without a check, so that its fills may still be on their way.
	recheck       bool
	quiet, doubts int
}

// Watch implements venue.Venue.
func (v *Venue) Watch(leader string) venue.Feed {
	return &feed{watcher: watcher{venue: v, leader: leader}, causes: causes{v, map[string]*endedCopy{}},
		settled: snapshot{}, newest: map[string]int64{}}
}

func (f *feed) Poll(ctx context.Context, asked venue.PollQuery) (venue.Reply, error) {
	f.quiet++
	// A sweep can wait for room in the budget, as when those of many leaders fall due together.
	sweep := f.quiet >= pollsPerSweep && f.venue.budget.affords(2*heavyWeight, venue.Polling) ||
		f.recheck && f.venue.budget.affords(heavyWeight, venue.Background)
	now, err := f.observe(ctx, asked.Markets, sweep)
	if err != nil || f.behind(now) {
		return venue.Reply{}, err
	}
	changed := f.changedDexes(now)
	if len(changed) == 0 && !sweep {
		maps.Copy(f.settled, now)
		return venue.Reply{Holdings: f.holdings(now)}, nil
	}

	// Only fills that reach back to a settled state can be checked against it.
	from, checkable, unchecked := asked.From.UnixMilli(), snapshot{}, false
	for _, dex := range changed {
		if before := f.settled[dex]; before != nil && from <= before.Time {
			checkable[dex] = now[dex]
		} else {
			unchecked = true
		}
	}
	pages := f.venue.pager(f.leader, f.urgency(now))
	explained := func() bool { return !unchecked && f.explains(pages.fills, checkable) }
	err = pages.read(ctx, from, func() bool {
		if len(changed) == 0 { // a page that ends with the last known fill is whole
			return pages.fills[len(pages.fills)-1].Time.Equal(f.last)
		}
		return explained()
	})
	if err == nil && !explained() {
		err = pages.readSlices(ctx, from)
	}
	reply := venue.Reply{Fills: pages.fills, Gap: pages.gap}
	waiting := false
	if err == nil && !f.explains(pages.fills, checkable) {
		f.doubts++
		waiting = f.doubts < maxDoubts
		if waiting { // The fills may lag the state. Handing over later ones first would break their order.
			reply.Fills = f.unbroken(reply.Fills, checkable)
		} else {
			reply.Gap = "the leader's positions changed by more than its fills account for"
		}
	}
	marked, markErr := f.causes.mark(ctx, reply.Fills, pages.rows, asked.Copies)
	reply.Fills, err = marked, cmp.Or(err, markErr)
	reply.More = err != nil && len(reply.Fills) > 0
	f.addEquity(reply.Fills)
	f.noteReturned(reply.Fills)
	if err != nil || waiting {
		return reply, err
	}
	maps.Copy(f.settled, now)
	f.quiet, f.doubts, f.recheck = 0, 0, unchecked
	reply.Holdings = f.holdings(now)
	return reply, nil
}

// behind reports a state that is older than one already seen, as a lagging server gives.
func (f *feed) behind(now snapshot) bool {
	for dex, s := range now {
		if before := f.settled[dex]; before != nil && s.Time < before.Time {
			return true
		}
	}
	return false
}

// changedDexes names those on which the leader may have traded since they were settled.
func (f *feed) changedDexes(now snapshot) (dexes []string) {
	// Where funds are pooled, a dex's cash means nothing, and may change without any trade.
	byCash := !f.venue.profiles.get(f.leader).mode.mode.pooled()
	same := func(a, b rules.Holding) bool { return a.Size.Equal(b.Size) && a.Entry.Equal(b.Entry) }
	for dex, s := range now {
		switch before := f.settled[dex]; {
		case before == nil && dex != "" && len(s.holdings()) == 0:
		case before == nil, byCash && !before.Margin.Cash.Equal(s.Margin.Cash),
			!maps.EqualFunc(before.holdings(), s.holdings(), same):
			dexes = append(dexes, dex)
		}
	}
	return dexes
}

// urgency lets the entries that are waiting go before the fills of further ones, but not before an exit's.
func (f *feed) urgency(now snapshot) venue.Priority {
	present := now.holdings()
	for coin, before := range f.settled.holdings() {
		size := present[coin].Size
		if size.Sign() != before.Size.Sign() || size.Abs().Less(before.Size.Abs()) {
			return venue.Entry
		}
	}
	return venue.Polling
}

func (f *feed) noteReturned(fills []rules.Fill) {
	if len(fills) > 0 {
		f.last = fills[len(fills)-1].Time
	}
	f.venue.profiles.update(f.leader, func(p *profile) {
		for i := range fills {
			if fill := &fills[i]; !IsSpot(fill.Market) {
				dex := dexOf(fill.Market)
				f.newest[dex] = max(f.newest[dex], fill.Time.UnixMilli())
				p.use(dex, fill.Time)
			}
		}
	})
}

// holdings returns nil unless a settled snapshot shows all fills returned so far.
func (f *feed) holdings(now snapshot) map[string]rules.Holding {
	for _, dex := range f.venue.dexesInUse(f.leader, nil) {
		if now[dex] == nil {
			return nil
		}
	}
	for dex, s := range now {
		if f.recheck || s.Time < f.newest[dex] {
			return nil
		}
	}
	return now.holdings()
}

// settledSizes returns the settled positions on a snapshot's dexes, and a test for the fills after them.
func (f *feed) settledSizes(now snapshot) (sizes map[string]decimal.Decimal, follows func(*rules.Fill) bool) {
	sizes = map[string]decimal.Decimal{}
	for dex := range now {
		for coin, holding := range f.settled[dex].holdings() {
			sizes[coin] = holding.Size
		}
	}
	return sizes, func(fill *rules.Fill) bool {
		dex := dexOf(fill.Market)
		return !IsSpot(fill.Market) && now[dex] != nil && fill.Time.UnixMilli() > f.settled[dex].Time
	}
}

// explains reports whether the fills lead from the settled positions to those of now.
func (f *feed) explains(fills []rules.Fill, now snapshot) bool {
	sizes, follows := f.settledSizes(now)
	for i := range fills {
		if fill := &fills[i]; follows(fill) && fill.Time.UnixMilli() <= now[dexOf(fill.Market)].Time {
			sizes[fill.Market] = sizes[fill.Market].Add(fill.Side.Signed(fill.Size))
		}
	}
	for coin, holding := range now.holdings() {
		sizes[coin] = sizes[coin].Sub(holding.Size)
	}
	for _, difference := range sizes {
		if !difference.IsZero() {
			return false
		}
	}
	return true
}

// unbroken returns the fills before the first whose starting position no earlier one led to.
func (f *feed) unbroken(fills []rules.Fill, now snapshot) []rules.Fill {
	sizes, follows := f.settledSizes(now)
	for i := range fills {
		if fill := &fills[i]; follows(fill) {
			if !fill.Start.Equal(sizes[fill.Market]) {
				return fills[:i]
			}
			sizes[fill.Market] = fill.End()
		}
	}
	return fills
}
