package sched

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

const (
	// starvingAfter is how many stale attempts a job makes before it reserves its keys.
	starvingAfter = 3
	// quickAttempt is the most time in calls with which a job may hold up others without waiting its turn.
	quickAttempt = 25 * time.Millisecond
	// Slow jobs and readers leave others restFactor times as long to write as they hold them up.
	restFactor = 9
)

// reservation keeps other batches from writing what a batch's starving jobs will read.
type reservation struct {
	keys contract.Reads
	jobs []*Job
	// oldest is the seq of the oldest of those jobs.
	oldest uint64
	// only, if set, is the one sender whose jobs must give way. It may always hold up itself.
	only *sender
	// until is when other senders stop giving way. heldSince is when the first of them did.
	until, heldSince time.Time
	// gaveWay holds the jobs to resume when the reservation ends.
	gaveWay []*Job
}

// slowTurns lets slow jobs hold up other senders one at a time, and for a tenth of the time in all.
type slowTurns struct {
	next    *Job
	current *reservation
	after   time.Time
}

func (j *Job) isStarving() bool {
	return j.staleAttempts >= starvingAfter || j.Admin && j.staleAttempts > 0
}

// offer makes a job the next, if its sender has waited longer for a turn than that of the next so far.
func (t *slowTurns) offer(job *Job) {
	if next := t.next; next == nil || job.sender.reservedAt.Before(next.sender.reservedAt) {
		t.next = job
	}
}

// mayHoldUpOthers is the one place that decides whether a starving job's reservation binds other senders.
func (s *Scheduler) mayHoldUpOthers(job *Job) bool {
	switch t := &s.slowTurns; {
	case job.Admin:
		return true
	case s.now.Before(job.sender.reserveAfter):
		return false
	case job.took <= quickAttempt:
		return true
	default:
		// It leaves others their time beforehand too, so that a share holds from the first job on.
		return t.next == job && t.current == nil && !s.now.Before(t.after) &&
			s.now.Sub(job.since) >= restFactor*job.took
	}
}

// reserve gives a new batch a reservation, if any of its jobs is starving.
func (s *Scheduler) reserve(b *Batch) {
	first := slices.IndexFunc(b.Jobs, (*Job).isStarving)
	if first < 0 {
		return
	}
	reserved := &reservation{keys: contract.Reads{Values: map[ledger.Key]jsonx.Raw{}}}
	add := func(chosen func(*Job) bool) {
		for _, job := range b.Jobs[first:] {
			if job.isStarving() && chosen(job) {
				reserved.add(job)
			}
		}
	}
	add(s.mayHoldUpOthers)
	if len(reserved.jobs) == 0 {
		reserved.only = b.Jobs[first].sender
		add(func(job *Job) bool { return job.sender == reserved.only })
	}
	expected := minOverdue
	for _, job := range reserved.jobs {
		expected = max(expected, job.took)
		if reserved.only == nil && job == s.slowTurns.next {
			s.slowTurns.next, s.slowTurns.current, job.sender.reservedAt = nil, reserved, s.now
		}
	}
	reserved.until = s.now.Add(2 * expected)
	b.Reserved, b.reservation = true, reserved
	s.reserving = append(s.reserving, b)
}

func (r *reservation) add(job *Job) {
	if len(r.jobs) == 0 || job.seq < r.oldest {
		r.oldest = job.seq
	}
	r.jobs = append(r.jobs, job)
	for _, key := range slices.Concat(job.footprint.reads, job.footprint.writes) {
		r.keys.Values[key] = nil
	}
	r.keys.Ranges = append(r.keys.Ranges, job.footprint.ranges...)
}

// reservationAgainst returns the reservation that a job must give way to, because its writes would
// make a starving job stale again, or nil. Of two starving jobs, an admin's or else the older wins.
func (s *Scheduler) reservationAgainst(job *Job, writes []ledger.Write) *reservation {
	if job.Admin || !job.givesWayUntil.IsZero() && s.now.After(job.givesWayUntil) {
		return nil
	}
	for _, b := range s.reserving {
		reserved := b.reservation
		wins := job.isStarving() && job.seq < reserved.oldest && !b.lane.admin
		if b == job.batch || b.running == 0 || wins || reserved.only != nil && reserved.only != job.sender {
			continue
		}
		if slices.ContainsFunc(writes, func(write ledger.Write) bool { return reserved.keys.Covers(write.Key) }) {
			return reserved
		}
	}
	return nil
}

// giveWay throws an attempt away. A job gives way for one execution time-out in all.
func (s *Scheduler) giveWay(job *Job, attempt *interpret.Attempt, to *reservation) {
	if job.givesWayUntil.IsZero() {
		job.givesWayUntil = s.now.Add(s.config.ExecutionTimeout)
	}
	if to.heldSince.IsZero() && job.sender != to.jobs[0].sender {
		to.heldSince = s.now
	}
	job.learn(attempt)
	to.gaveWay = append(to.gaveWay, job)
	s.postpone(job, wait{
		cause: forReservation, detail: "it gives way to an older call that wants the same keys",
		until: job.givesWayUntil,
	})
}

// limitReservations lets other senders go on once a reservation takes far longer than expected.
func (s *Scheduler) limitReservations() {
	for _, b := range s.reserving {
		if reserved := b.reservation; reserved.only == nil && b.calling && s.now.After(reserved.until) {
			s.release(reserved, true)
			reserved.only = reserved.jobs[0].sender
		}
	}
}

func (s *Scheduler) endReservation(b *Batch) {
	if !b.Reserved {
		return
	}
	s.reserving = slices.DeleteFunc(s.reserving, func(other *Batch) bool { return other == b })
	s.release(b.reservation, false)
	s.dispatchAll()
}

// release resumes the jobs that gave way, and charges for their time. The caller dispatches.
func (s *Scheduler) release(reserved *reservation, overran bool) {
	if s.slowTurns.current == reserved {
		s.slowTurns.current = nil
	}
	if !reserved.heldSince.IsZero() {
		for _, job := range reserved.jobs {
			s.chargeHold(job, s.now.Sub(reserved.heldSince), overran)
		}
	}
	for _, job := range reserved.gaveWay {
		if job.state == Waiting && job.wait.cause == forReservation {
			s.resume(job)
		}
	}
	reserved.gaveWay, reserved.heldSince = nil, time.Time{}
}

// chargeHold makes a job's sender rest. A quick writer only takes turns with the other writers.
func (s *Scheduler) chargeHold(job *Job, held time.Duration, overran bool) {
	rest := held
	if slow := job.took > quickAttempt; overran {
		rest = restFactor * held
	} else if slow || job.isReader {
		rest = max(held, restFactor*min(held, max(job.took, quickAttempt)))
		if slow {
			s.slowTurns.after = later(s.slowTurns.after, s.now.Add(rest))
		}
	}
	job.sender.reserveAfter = later(job.sender.reserveAfter, s.now.Add(rest))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
