package indenture

import (
	"slices"
	"sync"
	"time"
)

// batchBytes is the size past which a request takes no further ending.
const batchBytes = 1 << 20

// linger is how long an ending may wait for its run's next read, which then takes it along.
const linger = time.Millisecond

// outbox holds the endings of all runs until one goroutine sends them. So requests are few under
// load, prompt without it, and never held up by a handler.
type outbox struct {
	mutex           sync.Mutex
	added, progress sync.Cond
	queue           []ending
	sending         []*run
	lingering       *time.Timer
	closed          bool
}

type ending struct {
	run  *run
	line []byte
}

func newOutbox() *outbox {
	o := new(outbox)
	o.added.L, o.progress.L = &o.mutex, &o.mutex
	o.lingering = time.AfterFunc(linger, o.added.Signal)
	return o
}

// add queues an ending. It waits while the run has a whole request's worth queued.
func (o *outbox) add(r *run, line []byte, readLikely bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.queue = append(o.queue, ending{r, line})
	r.queuedBytes += len(line)
	if !readLikely {
		o.added.Signal()
	} else if len(o.queue) == 1 { // otherwise a signal is on its way
		o.lingering.Reset(linger)
	}
	for r.queuedBytes > batchBytes && !o.closed {
		o.progress.Wait()
	}
}

// next takes the last batch as delivered, and waits for another. It returns nil once closed.
func (o *outbox) next() []byte {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for _, r := range o.sending {
		r.sending = false
	}
	o.sending = o.sending[:0]
	o.progress.Broadcast()
	for len(o.queue) == 0 && !o.closed {
		o.added.Wait()
	}
	if o.closed {
		return nil
	}
	count, size := 0, 0
	for ; count < len(o.queue) && size < batchBytes; count++ {
		size += len(o.queue[count].line)
	}
	body := make([]byte, 0, size)
	for _, e := range o.queue[:count] {
		body = append(body, e.line...)
		e.run.queuedBytes -= len(e.line)
		e.run.sending = true
		o.sending = append(o.sending, e.run)
	}
	o.queue = slices.Delete(o.queue, 0, count)
	return body
}

// await returns when all the run's endings have been delivered.
func (o *outbox) await(r *run) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.added.Signal()
	for (r.sending || r.queuedBytes > 0) && !o.closed {
		o.progress.Wait()
	}
}

// flush ends all lingering.
func (o *outbox) flush() { o.added.Signal() }

// reclaim hands back the run's queued endings, once none of its earlier ones is under way.
func (o *outbox) reclaim(r *run) (lines []byte) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for r.sending && !o.closed {
		o.progress.Wait()
	}
	if r.queuedBytes > 0 {
		r.queuedBytes = 0
		o.queue = slices.DeleteFunc(o.queue, func(e ending) bool {
			if e.run == r {
				lines = append(lines, e.line...)
			}
			return e.run == r
		})
	}
	return lines
}

func (o *outbox) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.closed = true
	o.added.Broadcast()
	o.progress.Broadcast()
}
