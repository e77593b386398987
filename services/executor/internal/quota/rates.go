package quota

import (
	"time"

	"golang.org/x/time/rate"
)

// An account at a quota may still send a few transactions that change its keys.
const (
	safeguardBurst    = 10
	safeguardInterval = time.Minute
	// maxSafeguarded bounds the accounts that are remembered. Past it, each gets one more burst.
	maxSafeguarded = 1 << 16
)

// rates counts each account's actions in the current second. Of the past it keeps only what was over a limit.
type rates struct {
	limitOf func(account string) int64
	second  int64
	counts  map[string]int64
	// excess holds the part of a count that is over its limit.
	excess     map[string]int64
	safeguards map[string]*rate.Limiter
}

func newRates(limitOf func(account string) int64) rates {
	return rates{limitOf: limitOf, counts: map[string]int64{}, excess: map[string]int64{}}
}

// allow takes all the actions if any room is left, so that no transaction is too long for a low rate.
func (r *rates) allow(account string, actions int, now time.Time) bool {
	r.turn(now)
	allowed := r.counts[account] < r.limitOf(account)
	if allowed {
		r.add(account, actions)
	}
	return allowed
}

func (r *rates) add(account string, actions int) {
	count := r.counts[account] + int64(actions)
	r.counts[account] = count
	if over := count - r.limitOf(account); over > 0 {
		r.excess[account] = over
	}
}

// turn moves on to now's second. A time that is late, since callers read the clock before the lock, counts as current.
func (r *rates) turn(now time.Time) {
	idleSeconds := now.Unix() - r.second - 1
	if idleSeconds < 0 {
		return
	}
	r.second = now.Unix()
	clear(r.counts)
	if len(r.excess) == 0 {
		return
	}
	excess := r.excess
	r.excess = map[string]int64{}
	for account, over := range excess {
		if left := over - idleSeconds*min(r.limitOf(account), over); left > 0 {
			r.add(account, int(left))
		}
	}
}

func (r *rates) allowSafeguard(account string, now time.Time) bool {
	if r.safeguards[account] == nil {
		if r.safeguards == nil || len(r.safeguards) == maxSafeguarded {
			r.safeguards = map[string]*rate.Limiter{}
		}
		r.safeguards[account] = rate.NewLimiter(rate.Every(safeguardInterval), safeguardBurst)
	}
	return r.safeguards[account].AllowN(now, 1)
}
