package engine

import (
	"context"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

const (
	// sampleBatches bounds the reads by which sampling can delay the next poll.
	sampleBatches = 4
	// A good key is checked each keyCheckInterval, and an invalid one after invalidKeySamples samples.
	keyCheckInterval  = time.Hour
	invalidKeySamples = 5
)

// sample audits positions, marks them to the market and notes the equities, for the follows that have
// waited longest. It gives way to trading: where the venue fails or is busy, a later poll tries again.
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

	prices, accounts, err := w.readValues(ctx, due, quote)
	if err != nil {
		w.log.Debug("no sample of equity", "error", err)
		return nil
	}
	input := rules.Input{Now: now, Facts: w.newFacts(ctx, venue.Entry)}
	steps := make([]store.Step, len(due))
	for i, f := range due {
		account := accounts[f.Follower]
		audit := f.Audit(&account, input)
		f.Revalue(prices, now)
		equity, own := f.PaperEquity()
		if !own {
			equity = account.Equity
		}
		f.Samples++
		w.sampled[f.Num] = now
		steps[i] = store.Step{Follow: f, Records: audit.Records, Sample: &store.Sample{
			Time: now.UTC(), Mode: f.Mode, Equity: equity, LeaderEquity: accounts[w.leader.Account].Equity,
			NetProfit: f.NetProfit(),
		}}
	}
	_, err = w.save(ctx, steps)
	return err
}

func (w *worker) readValues(ctx context.Context, follows []*store.Follow, quote string) (
	prices map[string]decimal.Decimal, accounts map[string]rules.Account, err error,
) {
	names, markets := []string{w.leader.Account}, heldMarkets(follows)
	for _, f := range follows {
		if _, own := f.PaperEquity(); !own {
			names = append(names, f.Follower)
		}
	}
	if len(markets) > 0 {
		prices, err = w.venue.Prices(ctx, markets, venue.Background)
		if err != nil {
			return nil, nil, err
		}
	}
	accounts = map[string]rules.Account{}
	for batch := range slices.Chunk(names, w.venue.Traits().Batch) {
		read, err := w.venue.Accounts(ctx, venue.AccountQuery{Names: batch, Quote: quote, Markets: markets,
			Priority: venue.Background})
		if err != nil {
			return nil, nil, err
		}
		for i, name := range batch {
			accounts[name] = read[i]
		}
	}
	return prices, accounts, nil
}

// checkKey asks the venue about one live follow's key, so that its owner learns of an expired one
// before an exit needs it.
func (w *worker) checkKey(ctx context.Context) error {
	checker, checks := w.venue.(venue.KeyChecker)
	now := w.engine.now()
	at := slices.IndexFunc(w.follows, func(f *store.Follow) bool {
		interval := keyCheckInterval
		if f.KeyInvalid != "" {
			interval = min(interval, invalidKeySamples*w.engine.SampleInterval)
		}
		return f.Mode == rules.Live && now.Sub(w.keyChecked[f.Num]).Abs() >= interval
	})
	if !checks || at < 0 {
		return nil
	}
	f := w.follows[at]
	var invalid string
	key, err := w.engine.box.Open(f.ID, f.SealedKey)
	if err != nil {
		invalid = err.Error()
	} else {
		invalid, err = checker.CheckKey(ctx, f.Follower, key)
		if err != nil {
			w.log.Debug("a key was not checked", "error", err)
			return nil
		}
	}
	w.keyChecked[f.Num] = now
	if (invalid == "") == (f.KeyInvalid == "") {
		return nil
	}
	f.KeyInvalid = invalid
	_, err = w.save(ctx, []store.Step{{Follow: f}})
	return err
}
