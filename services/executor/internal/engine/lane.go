package engine

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A run is sized to take about runDuration: long enough to spread the cost of a round trip,
	// on a busy machine too, and short enough that nobody minds being in it.
	runDuration = 100 * time.Millisecond
	maxRunJobs  = 512
	maxRunBytes = 4 << 20

	// Few runs at a time make long runs. Calls that are too slow to share one go side by side.
	pacedRuns     = 2
	pacedFullRuns = 4
	maxLaneRuns   = 64

	// maxScan is how far a job may overtake those that wait for keys in use.
	maxScan = 2048
)

// laneKey keeps the jobs that need votes apart, so that no other waits for them.
type laneKey struct {
	contract string
	guarded  bool
}

// lane holds the jobs that begin with one contract, and decides which go together.
type lane struct {
	laneKey
	queue   []*Job   // oldest first
	claimed claimSet // by its runs
	passed  claimSet // scratch for pick
	// runs counts all; paced, those that are expected to end soon.
	runs, paced int
	perCall     time.Duration // 0 until measured
	usedAt      time.Time
}

func (l *lane) insert(job *Job) {
	at := len(l.queue)
	if at > 0 && l.queue[at-1].seq > job.seq {
		at, _ = slices.BinarySearchFunc(l.queue, job.seq, func(other *Job, seq uint64) int { return cmp.Compare(other.seq, seq) })
	}
	l.queue = slices.Insert(l.queue, at, job)
}

func (l *lane) runSize() int {
	if l.perCall == 0 {
		return 1
	}
	return min(max(int(runDuration/l.perCall), 1), maxRunJobs)
}

// measure believes good news at once, since one slow run is more often the machine's doing.
func (l *lane) measure(perCall time.Duration) {
	if perCall = max(perCall, 1); l.perCall == 0 || perCall < l.perCall {
		l.perCall = perCall
	} else {
		l.perCall += min(perCall-l.perCall, 8*l.perCall) / 8
	}
}

func (l *lane) hasRoom() bool {
	size := l.runSize()
	return l.runs < maxLaneRuns && (size == 1 || l.paced < pacedRuns || l.paced < pacedFullRuns && len(l.queue) >= size)
}

// pick takes the next run's jobs from the queue. They may want the same keys as each other, but
// not those of a run under way, nor those of an older job that is passed over.
func (l *lane) pick() (picked []*Job) {
	clear(l.passed)
	var left []*Job
	limit, size, scanned := l.runSize(), 0, 0
	for ; scanned < min(len(l.queue), maxScan) && len(picked) < limit && size < maxRunBytes; scanned++ {
		job := l.queue[scanned]
		if job.runLimit != 0 && job.runLimit <= len(picked) || l.claimed.conflicts(job.claims) || l.passed.conflicts(job.claims) {
			l.passed.add(job.claims, +1)
			left = append(left, job)
			continue
		}
		picked, size, limit = append(picked, job), size+len(job.Body), min(limit, cmp.Or(job.runLimit, limit))
		if job.writesLate() {
			l.passed.add(job.claims, +1)
		}
	}
	clear(l.queue[:len(picked)])
	copy(l.queue[len(picked):scanned], left)
	l.queue = l.queue[len(picked):]
	return picked
}

// enqueue puts a job in its lane. The caller dispatches.
func (e *Engine) enqueue(job *Job) *lane {
	key := laneKey{job.contract(), job.guarded}
	l := e.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, claimed: claimSet{}, passed: claimSet{}}
		e.lanes[key] = l
	}
	job.phase = queued
	l.insert(job)
	return l
}

// dispatch starts what runs a lane has room for.
func (e *Engine) dispatch(l *lane) {
	if len(l.queue) == 0 {
		return
	}
	if g := e.gates[l.contract]; g != nil && !g.Admits(time.Now()) {
		for _, job := range l.queue {
			e.stall(job, l.contract)
		}
		l.queue = nil
	}
	for len(l.queue) > 0 && l.hasRoom() && !e.uncommitted.full() {
		jobs := l.pick()
		if len(jobs) == 0 {
			return
		}
		e.start(l, jobs)
	}
}

func (e *Engine) dispatchAll() {
	for _, l := range e.lanes {
		e.dispatch(l)
	}
}
