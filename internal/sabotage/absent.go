//go:build !sabotage

package sabotage

import "time"

// Skips is false, so the compiler drops what depends on it.
func Skips(Guard) bool { return false }

// Clock returns the machine's.
func Clock() func() time.Time { return time.Now }
