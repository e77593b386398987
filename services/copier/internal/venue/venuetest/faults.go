package venuetest

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

var errLost = errors.New("lost on the way")

// faults is the network between the replicas of a game and their venue. It loses orders and answers,
// and notes what it sees.
type faults struct {
	lossy   atomic.Bool
	markets []string

	mutex  sync.Mutex
	random *rand.Rand
	// traded holds each account's sizes by client id.
	traded map[string]map[string]decimal.Decimal
	// started counts the polls. latest is the last reply that had holdings, and stored the last that has
	// been followed by another poll of its feed, by when its turn is over.
	started        int
	latest, stored sighting
}

type sighting struct {
	poll     int
	feed     *faultyFeed
	holdings map[string]rules.Holding
}

func newFaults(seed uint64, markets []string) *faults {
	return &faults{
		markets: markets, random: rand.New(rand.NewPCG(seed, 2)), traded: map[string]map[string]decimal.Decimal{},
	}
}

func (f *faults) loses() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.lossy.Load() && f.random.IntN(6) == 0
}

func (f *faults) polls() int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.started
}

// holdingsSince returns the leader's as a later poll found them, or nil.
func (f *faults) holdingsSince(poll int) map[string]rules.Holding {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.stored.poll <= poll {
		return nil
	}
	return f.stored.holdings
}

func (f *faults) tradedBy(account string) map[string]decimal.Decimal {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return maps.Clone(f.traded[account])
}

type placing func(context.Context, []rules.Order) (venue.Outcomes, error)

func (f *faults) carry(ctx context.Context, place placing, orders []rules.Order) (venue.Outcomes, error) {
	if f.loses() {
		return nil, errLost
	}
	outcomes, err := place(ctx, orders)
	f.note(orders, outcomes)
	if f.loses() {
		return nil, errLost
	}
	return outcomes, err
}

func (f *faults) note(orders []rules.Order, outcomes venue.Outcomes) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, order := range orders {
		if f.traded[order.Account] == nil {
			f.traded[order.Account] = map[string]decimal.Decimal{}
		}
		if size := outcomes[order.ClientID].Size; !size.IsZero() {
			f.traded[order.Account][order.ClientID] = size
		}
	}
}

// faulty is a venue behind faults.
type faulty struct {
	venue.Venue
	faults *faults
}

func (v *faulty) Send(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.faults.carry(ctx, v.Venue.Send, orders)
}

func (v *faulty) Resolve(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.faults.carry(ctx, v.Venue.Resolve, orders)
}

// PollInterval ignores the venue's own, which is meant for its real servers.
func (v *faulty) PollInterval(int) time.Duration { return 0 }

func (v *faulty) Watch(leader string) venue.Feed { return &faultyFeed{v.Venue.Watch(leader), v.faults} }

type faultyFeed struct {
	venue.Feed
	*faults
}

func (f *faultyFeed) Poll(ctx context.Context, query venue.PollQuery) (venue.Reply, error) {
	f.mutex.Lock()
	f.started++
	poll := f.started
	if f.latest.feed == f {
		f.stored = f.latest
	}
	f.mutex.Unlock()

	query.Markets = slices.Clone(f.markets)
	reply, err := f.Feed.Poll(ctx, query)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err == nil && reply.Holdings != nil {
		f.latest = sighting{poll, f, maps.Clone(reply.Holdings)}
	}
	return reply, err
}
