package share

import (
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/auth"
)

// activePeriod is how long a sender counts as active after a transaction.
const activePeriod = 500 * time.Millisecond

// Activity knows whether others than an account are sending transactions. Its zero value is ready.
type Activity struct {
	mu sync.Mutex
	// last sent the newest transaction, at lastAt. otherAt is the time of the newest by anyone else.
	last            string
	lastAt, otherAt time.Time
}

// Note records a transaction. Its sender is empty if it is not known.
func (a *Activity) Note(sender string) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	if sender != a.last {
		a.last, a.otherAt = sender, a.lastAt
	}
	a.lastAt = now
}

// MustGiveWay reports whether a holder's reads compete with others' transactions. Those of admins and
// of the services never give way.
func (a *Activity) MustGiveWay(holder string) bool {
	if auth.IsPrivileged(holder) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if holder == a.last {
		return time.Since(a.otherAt) < activePeriod
	}
	return time.Since(a.lastAt) < activePeriod
}
