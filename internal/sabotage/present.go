//go:build sabotage

package sabotage

import (
	"os"
	"sync/atomic"
	"time"
)

const clockPollInterval = 100 * time.Millisecond

var skipped = Guard(os.Getenv(GuardVariable))

// Skips reports whether a guard is switched off.
func Skips(guard Guard) bool { return guard == skipped }

// Clock returns one that follows the file of ClockVariable. Its monotonic reading is stepped too,
// which is harder on the product than a real step.
func Clock() func() time.Time {
	path := os.Getenv(ClockVariable)
	if path == "" {
		return time.Now
	}
	var ahead atomic.Int64
	go func() {
		for range time.Tick(clockPollInterval) {
			text, _ := os.ReadFile(path) // until there is one, the clock is right
			if offset, err := time.ParseDuration(string(text)); err == nil {
				ahead.Store(int64(offset))
			}
		}
	}()
	return func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
}
