package progress

import (
	"log/slog"
	"os"
	"time"

	"golang.org/x/time/rate"
)

// CatchingUp is the message under which CatchUp logs, with the numbers block and head.
const CatchingUp = "catching up"

const logInterval = time.Second

// CatchUp returns what shows how far a validator has come: as a bar on a terminal, and elsewhere
// in the log, which must stay structured. It is for one goroutine at a time.
func CatchUp(log *slog.Logger) func(block, head int64) {
	bar, sometimes := New(os.Stderr, CatchingUp), rate.Sometimes{Interval: logInterval}
	return func(block, head int64) {
		report := func() { log.Info(CatchingUp, "block", block, "head", head) }
		switch done := block >= head; {
		case bar.terminal && done:
			bar.Close()
		case bar.terminal:
			bar.Set(block, head)
		case done:
			report()
		default:
			sometimes.Do(report)
		}
	}
}
