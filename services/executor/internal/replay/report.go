package replay

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/replaying"
	"github.com/indenture/indenture/internal/sleep"
)

const (
	progressInterval = time.Second
	// readerPatience is how long a caller may leave a line unread.
	readerPatience = time.Minute
)

// report writes the answer's lines.
type report struct {
	mu    sync.Mutex
	w     http.ResponseWriter
	tally replaying.Tally
}

func (r *report) count(change func(*replaying.Tally)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.tally)
}

// add counts a replayed transaction, and shows it if there is something to see.
func (r *report) add(found *replaying.Transaction) error {
	r.count(func(tally *replaying.Tally) {
		tally.Replayed++
		tally.Differing += int64(min(len(found.Differences), 1))
	})
	if len(found.Differences) == 0 && found.Receipt == nil {
		return nil
	}
	return r.write(replaying.Line{Transaction: found})
}

// keepTelling also keeps proxies from taking a long pull or a quiet range for a dead stream.
func (r *report) keepTelling(ctx context.Context) {
	for r.write(replaying.Line{Progress: &r.tally}) == nil {
		if !sleep.For(ctx, progressInterval) {
			return
		}
	}
}

func (r *report) write(line replaying.Line) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	controller := http.NewResponseController(r.w)
	_ = controller.SetWriteDeadline(time.Now().Add(readerPatience)) // Flush reports a failed write
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	_, _ = r.w.Write(append(jsonx.MustMarshal(line), '\n'))
	return controller.Flush()
}
