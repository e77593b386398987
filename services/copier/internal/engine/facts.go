package engine

import (
	"context"

	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// facts implements rules.Facts for one round. Each is read when first needed and then shared, a
// failure too, so that a thousand followers cost a venue hardly more than one.
type facts struct {
	ctx   context.Context
	venue venue.Venue
	// waiting are the follows that have yet to decide, the present one first.
	waiting  []*store.Follow
	markets  map[string]fact[rules.Market]
	books    map[string]fact[*rules.Book]
	accounts map[accountQuestion]fact[rules.Account]
}

type fact[T any] struct {
	value    T
	err      error
	priority venue.Priority
}

type accountQuestion struct {
	name, quote, market string
	exit                bool
}

func newFacts(ctx context.Context, v venue.Venue) *facts {
	return &facts{ctx: ctx, venue: v, markets: map[string]fact[rules.Market]{}, books: map[string]fact[*rules.Book]{},
		accounts: map[accountQuestion]fact[rules.Account]{}}
}

func priorityOf(exit bool) venue.Priority {
	if exit {
		return venue.Exit
	}
	return venue.Entry
}

// recall asks again only where an exit may get what an entry was refused.
func recall[T any](ctx context.Context, known map[string]fact[T], name string, exit bool,
	read func(context.Context, string, venue.Priority) (T, error),
) (T, error) {
	f, found := known[name]
	if priority := priorityOf(exit); !found || f.err != nil && f.priority < priority {
		f.priority = priority
		f.value, f.err = read(ctx, name, priority)
		known[name] = f
	}
	return f.value, f.err
}

func (f *facts) Market(name string, exit bool) (rules.Market, error) {
	return recall(f.ctx, f.markets, name, exit, f.venue.Market)
}

func (f *facts) Book(market string, exit bool) (*rules.Book, error) {
	return recall(f.ctx, f.books, market, exit, f.venue.Book)
}

// Account asks about the followers next in line too, where the venue answers for many at once.
func (f *facts) Account(follow *rules.Follow, market string, exit bool) (rules.Account, error) {
	question := accountQuestion{follow.Follower, follow.Quote, market, exit}
	if _, found := f.accounts[question]; !found {
		names := []string{follow.Follower}
		for _, next := range f.waiting[1:min(len(f.waiting), f.venue.Traits().Batch)] {
			if next.Quote == follow.Quote {
				names = append(names, next.Follower)
			}
		}
		accounts, err := f.venue.Accounts(f.ctx, venue.AccountQuery{
			Names: names, Quote: follow.Quote, Markets: []string{market}, Trading: market, Priority: priorityOf(exit),
		})
		for i, name := range names {
			answer := fact[rules.Account]{err: err}
			if err == nil {
				answer.value = accounts[i]
			}
			f.accounts[accountQuestion{name, follow.Quote, market, exit}] = answer
		}
	}
	return f.accounts[question].value, f.accounts[question].err
}
