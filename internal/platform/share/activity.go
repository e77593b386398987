package share

import (
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
)

// Activity knows whether others than an account are sending transactions. Its zero value is ready.
type Activity struct {
	mu      sync.Mutex
	senders fair.Activity[string]
}

// Note records a transaction. Its sender is empty if it is not known.
func (a *Activity) Note(sender string) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.senders.Note(sender, now)
}

// MustGiveWay reports whether a holder's reads compete with others' transactions. Those of admins and
// of the services never give way.
func (a *Activity) MustGiveWay(holder string) bool {
	if auth.IsPrivileged(holder) {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.senders.HasOthers(holder, time.Now())
}
