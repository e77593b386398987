package admit

import (
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/problem"
)

// maxRates bounds the keys that are counted. Past it all start afresh, which gives each one more burst.
const maxRates = 1 << 16

// rates limits the requests of each key. A key may use one second's worth at once.
type rates struct {
	perSecond int

	mu    sync.Mutex
	byKey map[[2]string]*rate.Limiter
}

func (r *rates) count(caller auth.Identity) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]string{caller.Account, caller.KeyID}
	if r.byKey[key] == nil {
		if r.byKey == nil || len(r.byKey) == maxRates {
			r.byKey = map[[2]string]*rate.Limiter{}
		}
		r.byKey[key] = rate.NewLimiter(rate.Limit(r.perSecond), r.perSecond)
	}
	if !r.byKey[key].Allow() {
		return problem.New(http.StatusTooManyRequests, "rate_limited", "one key may make %d requests a second",
			r.perSecond)
	}
	return nil
}
