package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// facts implements rules.Facts for one round. Each is read when first needed and then shared, a
// failure too, so that a thousand followers cost a venue hardly more than one.
type facts struct {
	ctx    context.Context
	worker *worker
	// reviewing is the priority of reads that nothing has prompted.
	reviewing venue.Priority
	// waiting are the follows that have yet to decide, the present one first.
	waiting  []*store.Follow
	markets  map[string]fact[rules.Market]
	books    map[string]fact[*rules.Book]
	prices   map[string]fact[map[string]decimal.Decimal]
	leaders  map[[2]string]fact[rules.Account]
	accounts map[accountQuestion]fact[rules.Account]
}

type fact[T any] struct {
	value    T
	err      error
	priority venue.Priority
}

type accountQuestion struct {
	follow, market string
	need           rules.Need
}

func (w *worker) newFacts(ctx context.Context, reviewing venue.Priority) *facts {
	return &facts{
		ctx: ctx, worker: w, reviewing: reviewing,
		markets: map[string]fact[rules.Market]{}, books: map[string]fact[*rules.Book]{},
		prices: map[string]fact[map[string]decimal.Decimal]{}, leaders: map[[2]string]fact[rules.Account]{},
		accounts: map[accountQuestion]fact[rules.Account]{},
	}
}

func (f *facts) priority(need rules.Need) venue.Priority {
	switch need {
	case rules.Entering:
		return venue.Entry
	case rules.Exiting:
		return venue.Exit
	default:
		return f.reviewing
	}
}

// recall asks again only where a higher priority may get what a lower one was refused.
func recall[K comparable, T any](ctx context.Context, known map[K]fact[T], key K, priority venue.Priority,
	read func(context.Context, K, venue.Priority) (T, error),
) (T, error) {
	f, found := known[key]
	if !found || f.err != nil && f.priority < priority {
		f.priority = priority
		f.value, f.err = read(ctx, key, priority)
		known[key] = f
	}
	return f.value, f.err
}

func (f *facts) Market(name string, need rules.Need) (rules.Market, error) {
	return recall(f.ctx, f.markets, name, f.priority(need), f.worker.venue.Market)
}

func (f *facts) Book(market string, need rules.Need) (*rules.Book, error) {
	return recall(f.ctx, f.books, market, f.priority(need), f.worker.venue.Book)
}

// Price reads those of all held markets at once, which is all that the rules ask about.
func (f *facts) Price(market string, need rules.Need) (decimal.Decimal, error) {
	prices, err := recall(f.ctx, f.prices, "", f.priority(need),
		func(ctx context.Context, _ string, priority venue.Priority) (map[string]decimal.Decimal, error) {
			return f.worker.venue.Prices(ctx, heldMarkets(f.worker.follows), priority)
		})
	return prices[market], err
}

func (f *facts) Leader(quote, market string) (rules.Account, error) {
	w := f.worker
	return recall(f.ctx, f.leaders, [2]string{quote, market}, venue.Entry,
		func(ctx context.Context, _ [2]string, priority venue.Priority) (rules.Account, error) {
			// A venue that cannot list an account's holdings counts only those that it is asked about.
			markets := heldMarkets(w.follows, append(slices.Collect(maps.Keys(w.holdings)), market)...)
			accounts, err := w.venue.Accounts(ctx, venue.AccountQuery{
				Names: []string{w.leader.Account}, Quote: quote, Markets: markets, Priority: priority,
			})
			if err != nil {
				return rules.Account{}, err
			}
			return accounts[0], nil
		})
}

// Account asks about the followers next in line too, where the venue answers for many at once.
func (f *facts) Account(follow *rules.Follow, market string, need rules.Need) (rules.Account, error) {
	question := accountQuestion{follow.ID, market, need}
	if _, found := f.accounts[question]; !found {
		batch := slices.Clone(f.waiting[:min(len(f.waiting), f.worker.venue.Traits().Batch)])
		batch = slices.DeleteFunc(batch, func(next *store.Follow) bool {
			return next.Quote != follow.Quote || next.Mode != follow.Mode || next.Follower == ""
		})
		query := venue.AccountQuery{Quote: follow.Quote, Markets: heldMarkets(batch, market),
			Priority: f.priority(need)}
		if follow.Mode == rules.Live {
			query.Trading = market
		}
		for _, next := range batch {
			query.Names = append(query.Names, next.Follower)
		}
		accounts, err := f.worker.venue.Accounts(f.ctx, query)
		for i, next := range batch {
			answer := fact[rules.Account]{err: err}
			if err == nil {
				answer.value = accounts[i]
			}
			f.accounts[accountQuestion{next.ID, market, need}] = answer
		}
	}
	return f.accounts[question].value, f.accounts[question].err
}

func (f *facts) Fills(follow *rules.Follow, market string, from time.Time, need rules.Need) ([]rules.Fill, error) {
	historian, lists := f.worker.venue.(venue.Historian)
	if !lists {
		return nil, nil
	}
	return historian.Fills(f.ctx, follow.Follower, market, from, f.priority(need))
}

// heldMarkets lists the markets in which some follow has a position, and some more.
func heldMarkets(follows []*store.Follow, more ...string) []string {
	markets := map[string]bool{}
	for _, market := range more {
		markets[market] = true
	}
	for _, f := range follows {
		for market, position := range f.Positions {
			if !position.Size.IsZero() {
				markets[market] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(markets))
}
