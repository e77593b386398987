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
	// Senders share these two. A lone one gets five sixths.
	maxLaneBatches = 80
	maxBatches     = 2048

	// maxOvertaken is how far down the queue a batch looks for jobs whose keys are free.
	maxOvertaken = 2048

	// laneLifetime is how long an idle lane remembers the speed of its contract.
	laneLifetime      = 10 * time.Minute
	briefLaneLifetime = 10 * time.Second
)

// laneKey keeps apart the jobs that others must not wait for, and admins' jobs, which wait for no others.
type laneKey struct {
	route
	guarded, admin bool
	// aside is empty, or names the slow sender whose lane it is, or is slowSenders.
	aside string
}

// lane holds the jobs of one route, and decides which of them go together.
type lane struct {
	laneKey
	queue   []*Job // by turn
	turn    uint64 // the latest that has reached the front
	flows   map[flowKey]*flow
	left    []*Job   // scratch space for pick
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
		l = &lane{laneKey: key, flows: map[flowKey]*flow{}, claimed: claimSet{}, skipped: claimSet{}}
		ls.byKey[key] = l
		ls.all = append(ls.all, l)
	}
	return l
}

func (ls *lanes) forgetIdle(now time.Time) {
	isIdle := func(l *lane) bool {
		// Senders can make many of the other lanes, so those go soon.
		isPlain := l.next == "" && l.aside == ""
		idleFor := now.Sub(l.usedAt)
		return len(l.flows) == 0 && (idleFor > laneLifetime || !isPlain && idleFor > briefLaneLifetime)
	}
	for _, l := range ls.all {
		l.forgetIdleFlows(now)
		if isIdle(l) {
			delete(ls.byKey, l.laneKey)
		}
	}
	ls.all = slices.DeleteFunc(ls.all, isIdle)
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

// goesByWholeJobs reports whether the lane's pace is that of whole attempts, and not of their first calls.
func (l *lane) goesByWholeJobs() bool { return l.next != "" || l.aside != "" }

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
// may not want those of a batch that is under way, nor those of an earlier job that is skipped.
func (s *Scheduler) pick(l *lane) (picked []*Job) {
	clear(l.skipped)
	left := l.left[:0]
	limit, bytes, scanned, rested := l.batchSize(), 0, 0, 0
	for ; scanned < min(len(l.queue), maxOvertaken+rested) && len(picked) < limit && bytes < maxBatchBytes; scanned++ {
		job := l.queue[scanned]
		if s.mustRest(job) {
			job.flow.queued--
			s.rest(job)
			rested++
			continue
		}
		if !s.hasBatchFor(l, job) {
			left = append(left, job)
			continue
		}
		tooLarge := job.maxBatchJobs != 0 && job.maxBatchJobs <= len(picked)
		if tooLarge || l.claimed.conflicts(job.claims) || l.skipped.conflicts(job.claims) {
			l.skipped.add(job.claims, +1)
			left = append(left, job)
			continue
		}
		picked = append(picked, job)
		job.flow.queued--
		s.expectBulk(job)
		bytes += len(job.Request.Body)
		limit = min(limit, cmp.Or(job.maxBatchJobs, limit))
	}
	gone := len(picked) + rested
	clear(l.queue[:gone])
	copy(l.queue[gone:scanned], left)
	clear(left)
	l.queue, l.left = l.queue[gone:], left
	return picked
}

// enqueue puts a job in its lane, or has it wait for a breaker and returns nil. The caller dispatches.
func (s *Scheduler) enqueue(job *Job) *lane {
	s.move(job, Queued)
	if s.parkIfKeptOut(job) {
		return nil
	}
	return s.place(job)
}

func (s *Scheduler) place(job *Job) *lane {
	key := job.usualLane()
	l := s.lanes.get(key)
	f := l.flowOf(job)
	if f.aside != "" && s.now.Before(f.asideUntil) {
		key.aside = f.aside
		l = s.lanes.get(key)
		f = l.flowOf(job)
	}
	l.insert(job, f)
	return l
}

// dispatch starts as many batches as a lane has room for. It is the one place that decides who may run.
func (s *Scheduler) dispatch(l *lane) {
	for len(l.queue) > 0 && l.hasRoom() && (l.admin || !s.writes.full()) {
		jobs := s.pick(l)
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
