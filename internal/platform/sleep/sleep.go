// Package sleep waits between tries, for no longer than a context lasts.
package sleep

import (
	"context"
	"time"
)

// For reports whether the duration passed before ctx ended.
func For(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
