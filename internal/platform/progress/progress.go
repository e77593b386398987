// Package progress shows how far a long job has come: as a bar on a terminal, and elsewhere as a
// line now and then.
package progress

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	redrawInterval = 100 * time.Millisecond
	lineInterval   = 10 * time.Second
)

// Bar is for one goroutine.
type Bar struct {
	out      *os.File
	unit     string
	terminal bool
	bar      *progressbar.ProgressBar
	shown    time.Time
}

// New returns a bar that counts a unit such as "blocks". A job that ends at once shows nothing.
func New(out *os.File, unit string) *Bar {
	return &Bar{out: out, unit: unit, terminal: term.IsTerminal(int(out.Fd())), shown: time.Now()}
}

// Set says how much is done. The total may grow.
func (b *Bar) Set(done, total int64) {
	interval := lineInterval
	if b.terminal {
		interval = redrawInterval
	}
	if time.Since(b.shown) < interval {
		return
	}
	b.shown = time.Now()
	if !b.terminal {
		_, _ = fmt.Fprintf(b.out, "%d of %d %s\n", done, total, b.unit)
		return
	}
	if b.bar == nil {
		b.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(b.out),
			progressbar.OptionSetDescription(b.unit), progressbar.OptionShowCount())
	}
	b.bar.ChangeMax64(total)
	_ = b.bar.Set64(done) // the job does not depend on its bar
}

// Close takes the bar off the terminal.
func (b *Bar) Close() {
	if b.bar != nil {
		_ = b.bar.Clear()
		b.bar = nil
	}
}
