package engine

import (
	"context"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/decimal"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// sampleBatches bounds the reads by which sampling can delay the next poll.
const sampleBatches = 4

// sample marks positions to the market and notes the equities, for the follows that have waited
// longest. It gives way to trading: where the venue fails or is busy, a later poll tries again.
func (w *worker) sample(ctx context.Context) error {
	now := w.engine.now()
	due := slices.DeleteFunc(slices.Clone(w.follows), func(f *store.Follow) bool {
		return now.Sub(w.sampled[f.Num]).Abs() < w.engine.SampleInterval || len(f.Orders()) > 0
	})
	if len(due) == 0 {
		return nil
	}
	slices.SortStableFunc(due, func(a, b *store.Follow) int { return w.sampled[a.Num].Compare(w.sampled[b.Num]) })
	quote := due[0].Quote
	due = slices.DeleteFunc(due, func(f *store.Follow) bool { return f.Quote != quote })
	due = due[:min(len(due), sampleBatches*w.venue.Traits().Batch)]

	prices, equities, err := w.readValues(ctx, due, quote)
	if err != nil {
		w.log.Debug("no sample of equity", "error", err)
		return nil
	}
	steps := make([]store.Step, len(due))
	for i, f := range due {
		f.Revalue(prices, now)
		equity, own := f.PaperEquity()
		if !own {
			equity = equities[f.Follower]
		}
		f.Samples++
		w.sampled[f.Num] = now
		steps[i] = store.Step{Follow: f, Sample: &store.Sample{
			Time: now.UTC(), Mode: f.Mode, Equity: equity, LeaderEquity: equities[w.leader.Account], NetProfit: f.NetProfit(),
		}}
	}
	_, err = w.save(ctx, steps)
	return err
}

func (w *worker) readValues(ctx context.Context, follows []*store.Follow, quote string) (prices, equities map[string]decimal.Decimal, err error) {
	names, markets := []string{w.leader.Account}, map[string]bool{}
	for _, f := range follows {
		if _, own := f.PaperEquity(); !own {
			names = append(names, f.Follower)
		}
		for market, position := range f.Positions {
			if !position.Size.IsZero() {
				markets[market] = true
			}
		}
	}
	if len(markets) > 0 {
		if prices, err = w.venue.Prices(ctx, slices.Collect(maps.Keys(markets)), venue.Background); err != nil {
			return nil, nil, err
		}
	}
	equities = map[string]decimal.Decimal{}
	for batch := range slices.Chunk(names, w.venue.Traits().Batch) {
		accounts, err := w.venue.Accounts(ctx, venue.AccountQuery{Names: batch, Quote: quote, Priority: venue.Background})
		if err != nil {
			return nil, nil, err
		}
		for i, name := range batch {
			equities[name] = accounts[i].Equity
		}
	}
	return prices, equities, nil
}
