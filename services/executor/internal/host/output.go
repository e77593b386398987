package host

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	// Output past this rate makes the contract's own writes wait, so a flood costs others little.
	outputBytesPerSecond = 1 << 20
	outputBurstBytes     = 4 << 20
	// maxLineBytes is where a longer line is broken.
	maxLineBytes = 16 << 10
)

// output implements runtime.Output. What an instance prints goes only to the contract's log. It must never
// go into a failure's message: every account can read that, and the lines may be about other callers.
type output struct {
	stdout, stderr *lineWriter

	logs     *logs
	contract logName
	secret   string
	now      func() time.Time
	limiter  *rate.Limiter
	// The limiter applies until throttled ends.
	throttled  context.Context
	unthrottle context.CancelFunc

	mu sync.Mutex
}

// lineWriter cuts one stream into lines.
type lineWriter struct {
	output  *output
	stream  string
	partial []byte
}

func (l *logs) open(contract logName, secret string, now func() time.Time) *output {
	o := &output{logs: l, contract: contract, secret: secret, now: now}
	o.limiter = rate.NewLimiter(outputBytesPerSecond, outputBurstBytes)
	o.stdout, o.stderr = &lineWriter{output: o, stream: "stdout"}, &lineWriter{output: o, stream: "stderr"}
	o.throttled, o.unthrottle = context.WithCancel(context.Background())
	return o
}

func (w *lineWriter) Write(data []byte) (int, error) {
	o := w.output
	cost := len(data) + lineOverhead*bytes.Count(data, []byte("\n"))
	_ = o.limiter.WaitN(o.throttled, min(cost, outputBurstBytes)) // it fails only after Unthrottle
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		for chunk := range slices.Chunk(piece, maxLineBytes) {
			w.partial = append(w.partial, chunk...)
			if len(w.partial) >= maxLineBytes || bytes.HasSuffix(chunk, []byte("\n")) {
				w.endLine()
			}
		}
	}
	return len(data), nil
}

func (w *lineWriter) endLine() {
	o := w.output
	text := strings.ReplaceAll(string(bytes.TrimRight(w.partial, "\r\n")), o.secret, "[INDENTURE_TOKEN]")
	text, w.partial = protocol.Storable(text, 2*maxLineBytes), w.partial[:0]
	o.logs.add(o.contract, LogLine{o.now().UTC(), w.stream, text})
}

func (o *output) Stdout() io.Writer { return o.stdout }
func (o *output) Stderr() io.Writer { return o.stderr }
func (o *output) Unthrottle()       { o.unthrottle() }

func (o *output) Flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, w := range []*lineWriter{o.stdout, o.stderr} {
		if len(w.partial) > 0 {
			w.endLine()
		}
	}
}
