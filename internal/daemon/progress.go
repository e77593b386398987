package daemon

import (
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/time/rate"
)

// CatchingUp is the message under which progress is logged, with the numbers block and head.
const CatchingUp = "catching up"

const progressInterval = time.Second

// CatchUpProgress returns what shows how far a validator has come: as a bar on a terminal, and
// elsewhere in the log, which must stay structured. It is for one goroutine at a time.
func CatchUpProgress(log *slog.Logger) func(block, head int64) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		sometimes := rate.Sometimes{Interval: progressInterval}
		return func(block, head int64) {
			report := func() { log.Info(CatchingUp, "block", block, "head", head) }
			if block >= head {
				report()
			} else {
				sometimes.Do(report)
			}
		}
	}
	var bar *progressbar.ProgressBar
	return func(block, head int64) {
		if bar == nil || bar.IsFinished() {
			if block >= head {
				return
			}
			bar = progressbar.Default(head, CatchingUp)
		}
		bar.ChangeMax64(head)
		_ = bar.Set64(block) // a bar that cannot be drawn stops nothing
	}
}
