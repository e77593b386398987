package sleep

import (
	"testing"
	"time"
)

func TestABackoffDoublesUpToItsLongestPause(t *testing.T) {
	b := Backoff{First: 250 * time.Millisecond, Longest: time.Minute}
	for failures, want := range map[int]time.Duration{
		1: 250 * time.Millisecond, 2: 500 * time.Millisecond, 8: 32 * time.Second, 9: time.Minute, 1 << 30: time.Minute,
	} {
		seen := map[time.Duration]bool{}
		for range 100 {
			pause := b.After(failures)
			if pause < want*3/4-1 || pause > want+1 {
				t.Fatalf("after %d failures: %s, want 3/4 to all of %s", failures, pause, want)
			}
			seen[pause] = true
		}
		if len(seen) == 1 {
			t.Errorf("after %d failures every pause is the same", failures)
		}
	}
}
