package sleep

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// maxDoublings takes any first pause past any longest one.
const maxDoublings = 40

// Backoff is a pause that doubles with each failure in a row. Up to a quarter is taken off by chance,
// so that those who failed together do not return together.
type Backoff struct{ First, Longest time.Duration }

// After returns the pause after so many failures. It keeps no count, since callers store theirs.
func (b Backoff) After(failures int) (pause time.Duration) {
	// The library spreads evenly to both sides: 7/8, give or take a seventh, is 3/4 to 1.
	pauses := backoff.ExponentialBackOff{
		InitialInterval: b.First / 8 * 7, MaxInterval: b.Longest / 8 * 7, Multiplier: 2, RandomizationFactor: 1.0 / 7,
	}
	for range min(max(failures, 1), maxDoublings) {
		pause = pauses.NextBackOff()
	}
	return pause
}
