package engine

import "time"

// A run's snapshot keeps in memory all that settles after it. One that waits for an image to be
// pulled, or makes hundreds of slow calls, is broken off once it is past both bounds, and its jobs
// go again on a new snapshot. The time leaves a call that hangs to meet its own time-out.
const (
	maxLagBytes    = 32 << 20
	maxLagTimeouts = 3
)

// moment is when a run began, by the clock and by the ledger's growth.
type moment struct {
	at           time.Time
	settledBytes int64
}

func (e *Engine) cutLagging(now time.Time) {
	for _, runs := range []map[*run]struct{}{e.runs, e.dryRuns} {
		for r := range runs {
			if e.settledBytes-r.began.settledBytes > maxLagBytes && now.Sub(r.began.at) > maxLagTimeouts*e.parts.ExecutionTimeout {
				r.cancel()
			}
		}
	}
}
