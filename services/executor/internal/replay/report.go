package replay

import (
	"context"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const progressInterval = time.Second

// report counts a replay's transactions, and sends its lines.
type report struct {
	mu    sync.Mutex
	send  func(replaying.Line) error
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

// sendProgress runs until ctx ends. Its lines also keep proxies from closing a stream that is quiet.
func (r *report) sendProgress(ctx context.Context) {
	for {
		if err := r.write(replaying.Line{Progress: &r.tally}); err != nil {
			return
		}
		if !sleep.For(ctx, progressInterval) {
			return
		}
	}
}

func (r *report) write(line replaying.Line) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.send(line)
}
