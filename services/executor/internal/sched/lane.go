package sched

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A batch is sized to take about batchDuration. That is long enough to spread the cost of a
	// round trip, on a busy machine too, and short enough that nobody minds being in it.
	batchDuration = 100 * time.Millisecond
	maxBatchJobs  = 512
	maxBatchBytes = 4 << 20

	// A lane has only a few paced batches at once, so that queued jobs form larger batches. It may
	// have more if the next would be full anyway. Calls that are too slow to share a batch are not
	// paced: they run side by side, up to maxLaneBatches.
	maxPacedBatches     = 2
	maxPacedFullBatches = 4
	maxLaneBatches      = 64

	// maxOvertaken is how far down the queue a batch looks for jobs whose keys are free.
	maxOvertaken = 2048

	// laneLifetime is how long an idle lane remembers the speed of its contract.
	laneLifetime = 10 * time.Minute
)

// laneKey keeps the jobs that need votes apart, so that no other job waits for them.
type laneKey struct {
	contract string
	guarded  bool
}

// lane holds the jobs that begin with one contract, and decides which of them go together.
type lane struct {
	laneKey
	queue   []*Job   // oldest first
	claimed claimSet // by its batches
	skipped claimSet // scratch space for pick
	// batches counts all that are under way. pacedBatches counts those that are expected to end soon.
	batches, pacedBatches int
	perCall               time.Duration // zero until it is measured
	usedAt                time.Time
}

type lanes struct {
	byKey map[laneKey]*lane
	all   []*lane // oldest first
}

func (ls *lanes) get(key laneKey) *lane {
	l := ls.byKey[key]
	if l == nil {
		l = &lane{laneKey: key, claimed: claimSet{}, skipped: claimSet{}}
		ls.byKey[key] = l
		ls.all = append(ls.all, l)
	}
	return l
}

func (ls *lanes) forgetIdle(now time.Time) {
	isIdle := func(l *lane) bool { return l.batches == 0 && len(l.queue) == 0 && now.Sub(l.usedAt) > laneLifetime }
	for _, l := range ls.all {
		if isIdle(l) {
			delete(ls.byKey, l.laneKey)
		}
	}
	ls.all = slices.DeleteFunc(ls.all, isIdle)
}

func (l *lane) insert(job *Job) {
	at := len(l.queue)
	if at > 0 && l.queue[at-1].seq > job.seq {
		at, _ = slices.BinarySearchFunc(l.queue, job, bySeq)
	}
	l.queue = slices.Insert(l.queue, at, job)
}

// batchSize is how many calls fit into batchDuration.
func (l *lane) batchSize() int {
	if l.perCall == 0 {
		return 1
	}
	return min(max(int(batchDuration/l.perCall), 1), maxBatchJobs)
}

// measure believes a faster time at once, and a slower one only gradually: one slow batch is more
// often caused by the machine than by the contract.
func (l *lane) measure(perCall time.Duration) {
	perCall = max(perCall, 1)
	if l.perCall == 0 || perCall < l.perCall {
		l.perCall = perCall
	} else {
		l.perCall += min(perCall-l.perCall, 8*l.perCall) / 8
	}
}

func (l *lane) hasRoom() bool {
	size := l.batchSize()
	switch {
	case l.batches >= maxLaneBatches:
		return false
	case size == 1:
		return true
	case len(l.queue) >= size:
		return l.pacedBatches < maxPacedFullBatches
	default:
		return l.pacedBatches < maxPacedBatches
	}
}

// pick takes the next batch's jobs from the queue. They may want the same keys as each other. They
// may not want those of a batch that is under way, nor those of an older job that is skipped.
func (l *lane) pick() (picked []*Job) {
	clear(l.skipped)
	var left []*Job
	limit, bytes, scanned := l.batchSize(), 0, 0
	for ; scanned < min(len(l.queue), maxOvertaken) && len(picked) < limit && bytes < maxBatchBytes; scanned++ {
		job := l.queue[scanned]
		tooLarge := job.maxBatchJobs != 0 && job.maxBatchJobs <= len(picked)
		if tooLarge || l.claimed.conflicts(job.claims) || l.skipped.conflicts(job.claims) {
			l.skipped.add(job.claims, +1)
			left = append(left, job)
			continue
		}
		picked = append(picked, job)
		bytes += len(job.Request.Body)
		limit = min(limit, cmp.Or(job.maxBatchJobs, limit))
	}
	clear(l.queue[:len(picked)])
	copy(l.queue[len(picked):scanned], left)
	l.queue = l.queue[len(picked):]
	return picked
}

// enqueue puts a job in its lane. The caller dispatches.
func (s *Scheduler) enqueue(job *Job) *lane {
	s.move(job, Queued)
	l := s.lanes.get(laneKey{job.contract(), job.guarded})
	l.insert(job)
	return l
}

// dispatch starts as many batches as a lane has room for. It is the one place that decides who may run.
func (s *Scheduler) dispatch(l *lane) {
	if len(l.queue) == 0 {
		return
	}
	if b := s.breakers[l.contract]; b != nil && !b.Admits(s.now) {
		for _, job := range l.queue {
			s.waitForBreaker(job, l.contract)
		}
		l.queue = nil
	}
	for len(l.queue) > 0 && l.hasRoom() && !s.writes.full() {
		jobs := l.pick()
		if len(jobs) == 0 {
			return
		}
		s.startBatch(l, jobs)
	}
}

func (s *Scheduler) dispatchAll() {
	for _, l := range s.lanes.all {
		s.dispatch(l)
	}
}
