package link

import (
	"math"
	"runtime"
	"sync"

	"github.com/indenture/indenture/internal/platform/fair"
)

// writers serve the parked streams that have something to send. Accounts take turns, so one with
// thousands of streams does not delay one with a few. When the writers fall behind, a stream gets all
// that has come for it in one write, so the work does not pile up.
type writers struct {
	// most leaves half of the cores to the gateway's other requests.
	most int

	mutex   sync.Mutex
	due     *fair.Queue[string, *forwarded]
	running int
}

type scratch struct{ plain, chunk []byte }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func newWriters() *writers {
	// A stream is in the queue at most once, and the service limits the streams.
	return &writers{most: max(1, runtime.GOMAXPROCS(0)/2), due: fair.NewQueue[string, *forwarded](math.MaxInt)}
}

func (w *writers) add(account string, s *forwarded) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.due.Push(account, s)
	if w.running < w.most {
		w.running++
		go w.run()
	}
}

func (w *writers) run() {
	borrowed := scratches.Get().(*scratch)
	defer scratches.Put(borrowed)
	for s := w.next(); s != nil; s = w.next() {
		s.offer(borrowed)
	}
}

// next returns nil when the writer must stop.
func (w *writers) next() *forwarded {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	place := w.due.Pop(nil)
	if place == nil {
		w.running--
		return nil
	}
	w.due.Charge(place.Holder, 1)
	return place.Value
}
