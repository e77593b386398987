package hyperliquid

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

const (
	maxProfiles = 10_000
	// dexInUseFor is how long a dex is read after an account has left it.
	dexInUseFor = time.Hour
	// maxServerLag is how long an account's state may be seen without an order that has filled.
	maxServerLag = 3 * time.Second
)

// profile is what is remembered of an account, because it is heavy to read. All of it can be read again.
type profile struct {
	mode      knownMode
	usedAt    map[string]time.Time // by dex
	allowance allowance
	// lastLook is the last holding that was read for an order.
	lastLook look
}

type look struct {
	market string
	size   decimal.Decimal
	// filledAt is when an order was last heard to have changed the size.
	filledAt time.Time
}

type profiles struct {
	mutex  sync.Mutex
	byUser map[string]*profile
}

// update runs change under a lock, so it must do no I/O.
func (ps *profiles) update(user string, change func(*profile)) {
	ps.mutex.Lock()
	defer ps.mutex.Unlock()
	if ps.byUser == nil {
		ps.byUser = map[string]*profile{}
	}
	if ps.byUser[user] == nil {
		for other := range ps.byUser {
			if len(ps.byUser) < maxProfiles {
				break
			}
			delete(ps.byUser, other)
		}
		ps.byUser[user] = &profile{usedAt: map[string]time.Time{}}
	}
	change(ps.byUser[user])
}

// get returns a copy, whose map must not be used.
func (ps *profiles) get(user string) (copied profile) {
	ps.update(user, func(p *profile) { copied = *p })
	return copied
}

func (p *profile) use(dex string, at time.Time) {
	if at.After(p.usedAt[dex]) {
		p.usedAt[dex] = at
	}
}

func (p *profile) dexes(now time.Time) []string {
	maps.DeleteFunc(p.usedAt, func(_ string, at time.Time) bool { return now.Sub(at) > dexInUseFor })
	return slices.Collect(maps.Keys(p.usedAt))
}

// settle notes what the outcome of an order says about its account.
func (p *profile) settle(order *rules.Order, outcome *rules.Outcome, now time.Time) {
	if strings.Contains(outcome.Refusal, allowanceRefusal) {
		p.allowance = allowance{at: now}
	}
	if !outcome.Size.IsZero() && order.Market == p.lastLook.market {
		p.lastLook.filledAt = now
	}
}
