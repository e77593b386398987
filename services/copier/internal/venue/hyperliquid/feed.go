package hyperliquid

import (
	"context"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// pollsPerSweep is how often fills are read although the account looks unchanged. That finds
	// those of markets that its state does not show.
	pollsPerSweep = 30
	// maxDoubts is how many polls wait for the fills behind a change of position.
	maxDoubts = 3
	// keptEquities reach back further than an entry is usually allowed to be old.
	keptEquities = 64
)

// feed polls the account's state, which weighs a tenth of its fills, and reads those when it changes.
type feed struct {
	venue  *Venue
	leader string
	// settled is the newest state that the fills returned so far account for.
	settled       *state
	equities      []equityAt
	quiet, doubts int
}

type equityAt struct {
	millis int64
	equity decimal.Decimal
}

// Watch implements venue.Venue.
func (v *Venue) Watch(leader string) venue.Feed { return &feed{venue: v, leader: leader} }

func (f *feed) Poll(ctx context.Context, asked venue.PollQuery) (venue.Reply, error) {
	from := asked.From
	now, err := f.observe(ctx)
	if err != nil {
		return venue.Reply{}, err
	}
	// Only fills that reach back to the settled state can be checked against it.
	checkable := f.settled != nil && from.UnixMilli() <= f.settled.Time
	changed := f.settled == nil || !f.settled.Margin.Cash.Equal(now.Margin.Cash) || !f.explains(nil, now)
	if f.quiet++; !changed && f.quiet < pollsPerSweep {
		return venue.Reply{}, nil
	}

	pages := f.venue.pager(f.leader, venue.Entry)
	explained := func() bool { return checkable && f.explains(pages.fills, now) }
	err = pages.read(ctx, from.UnixMilli(), func() bool { return changed && explained() })
	if err == nil && !explained() {
		err = pages.readSlices(ctx, from.UnixMilli())
	}
	reply := venue.Reply{Fills: pages.fills, More: err != nil && len(pages.fills) > 0, Gap: pages.gap}
	f.addEquity(reply.Fills)
	if err != nil {
		return reply, err
	}
	if checkable && !explained() {
		if f.doubts++; f.doubts < maxDoubts {
			// The fills may lag the state. Handing over later ones first would break their order.
			reply.Fills = f.unbroken(reply.Fills)
			return reply, nil
		}
		reply.Gap = "the leader's positions changed by more than its fills account for"
	}
	f.settled, f.quiet, f.doubts = now, 0, 0
	return reply, nil
}

func (f *feed) observe(ctx context.Context) (*state, error) {
	now, err := f.venue.state(ctx, f.leader, venue.Polling)
	if err != nil {
		return nil, err
	}
	account, err := f.venue.equity(ctx, f.leader, now, venue.Polling)
	if err != nil {
		return nil, err
	}
	f.equities = append(f.equities[max(0, len(f.equities)-keptEquities+1):], equityAt{now.Time, account.Equity})
	return now, nil
}

func (f *feed) follows(fill *rules.Fill) bool {
	return fill.Time.UnixMilli() > f.settled.Time && !isSpot(fill.Market) && !isBuilder(fill.Market)
}

// explains reports whether the fills lead from the settled positions to those of now.
func (f *feed) explains(fills []rules.Fill, now *state) bool {
	sizes := f.settled.sizes()
	for i := range fills {
		if fill := &fills[i]; f.follows(fill) && fill.Time.UnixMilli() <= now.Time {
			sizes[fill.Market] = sizes[fill.Market].Add(fill.Side.Signed(fill.Size))
		}
	}
	for coin, size := range now.sizes() {
		sizes[coin] = sizes[coin].Sub(size)
	}
	for _, difference := range sizes {
		if !difference.IsZero() {
			return false
		}
	}
	return true
}

// unbroken returns the fills before the first whose starting position no earlier one led to.
func (f *feed) unbroken(fills []rules.Fill) []rules.Fill {
	sizes := f.settled.sizes()
	for i := range fills {
		if fill := &fills[i]; f.follows(fill) {
			if !fill.Start.Equal(sizes[fill.Market]) {
				return fills[:i]
			}
			sizes[fill.Market] = fill.End()
		}
	}
	return fills
}

// addEquity gives each fill the newest equity that was seen before it. One that is older than all of
// them gets the oldest, with the fees since put back.
func (f *feed) addEquity(fills []rules.Fill) {
	at, oldest := len(f.equities)-1, f.equities[0].equity
	for i := len(fills) - 1; i >= 0; i-- {
		fill := &fills[i]
		for at >= 0 && f.equities[at].millis >= fill.Time.UnixMilli() {
			at--
		}
		switch {
		case at >= 0:
			fill.Equity = f.equities[at].equity
		case oldest.Sign() > 0:
			if !isSpot(fill.Market) && !isBuilder(fill.Market) {
				oldest = oldest.Add(fill.Fee)
			}
			fill.Equity = oldest
		}
	}
}
