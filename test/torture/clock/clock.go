// Package clock is a clock that the fault suite can step. The suite patches it into its own build of
// the product, which has no such code.
package clock

import (
	"os"
	"sync/atomic"
	"time"
)

// File lies in a process's working folder, and holds how far its clock is ahead, such as "-90s".
const File = "clock"

const pollInterval = 100 * time.Millisecond

// Stepped returns a clock that follows File. Its monotonic reading is stepped too, which is harder on
// the product than a real step.
func Stepped(now func() time.Time) func() time.Time {
	var ahead atomic.Int64
	go func() {
		for range time.Tick(pollInterval) {
			text, _ := os.ReadFile(File) // until there is one, the clock is right
			if offset, err := time.ParseDuration(string(text)); err == nil {
				ahead.Store(int64(offset))
			}
		}
	}()
	return func() time.Time { return now().Add(time.Duration(ahead.Load())) }
}
