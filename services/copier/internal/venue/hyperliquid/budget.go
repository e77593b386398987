package hyperliquid

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

// The weights of requests.
const (
	actionWeight  = 1
	lightWeight   = 2
	heavyWeight   = 20
	roleWeight    = 60
	rowsPerWeight = 20
)

// reserves is the share of the bucket that each priority must leave to those above it.
var reserves = [...]float64{venue.Background: 0.5, venue.Polling: 0.3, venue.Entry: 0.15, venue.Exit: 0}

const (
	idleShare = 0.9
	awaitStep = 100 * time.Millisecond
)

// budget is a token bucket that holds a quarter of a minute's weight and gains the rest over the
// minute, so that no minute can spend more than the limit. x/time/rate has no reserves.
type budget struct {
	mutex               sync.Mutex
	now                 func() time.Time
	capacity, perSecond float64
	left                float64
	at                  time.Time
}

func newBudget(weightPerMinute int, now func() time.Time) *budget {
	capacity := float64(weightPerMinute) / 4
	return &budget{now: now, capacity: capacity, perSecond: 3 * capacity / 60, left: capacity, at: now()}
}

func (b *budget) refill() {
	now := b.now()
	b.left, b.at = min(b.capacity, b.left+max(0, now.Sub(b.at).Seconds())*b.perSecond), now
}

var errBudgetSpent = problem.New(http.StatusTooManyRequests, "venue_rate_limited",
	"the budget of requests to Hyperliquid is spent for now")

// take refuses rather than waits: by the time there is room, the question may be another.
func (b *budget) take(weight int, priority venue.Priority) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.fits(weight, priority) {
		return errBudgetSpent
	}
	b.left -= float64(weight)
	return nil
}

// affords reports whether take would succeed.
func (b *budget) affords(weight int, priority venue.Priority) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.fits(weight, priority)
}

// await returns once there is room for a weight, or ctx has ended.
func (b *budget) await(ctx context.Context, weight int, priority venue.Priority) {
	for !b.affords(weight, priority) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(awaitStep):
		}
	}
}

func (b *budget) fits(weight int, priority venue.Priority) bool {
	b.refill()
	return b.left-float64(weight) >= reserves[priority]*b.capacity
}

// idle reports whether the bucket is nearly full. Reads that can be left out are made only then, so
// that they take little from a burst of orders.
func (b *budget) idle() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.refill()
	return b.left >= idleShare*b.capacity
}

// charge counts weight that cannot be refused.
func (b *budget) charge(weight int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.refill()
	b.left -= float64(weight)
}

// drain follows the venue's own word that the limit is reached.
func (b *budget) drain() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.refill()
	b.left = min(b.left, 0)
}
