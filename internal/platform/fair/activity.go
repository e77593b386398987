package fair

import "time"

// ActivePeriod is how long a holder counts as active after a piece of work.
const ActivePeriod = 500 * time.Millisecond

// Activity knows whether others than a holder are at work. Its zero value is ready. It has no lock.
type Activity[K comparable] struct {
	// last did the newest work, at lastAt. otherAt is the time of the newest by anyone else.
	last            K
	lastAt, otherAt time.Time
}

// Note records a piece of work.
func (a *Activity[K]) Note(holder K, now time.Time) {
	if holder != a.last {
		a.last, a.otherAt = holder, a.lastAt
	}
	a.lastAt = now
}

// HasOthers reports whether anyone but holder is active.
func (a *Activity[K]) HasOthers(holder K, now time.Time) bool {
	if holder == a.last {
		return now.Sub(a.otherAt) < ActivePeriod
	}
	return now.Sub(a.lastAt) < ActivePeriod
}
