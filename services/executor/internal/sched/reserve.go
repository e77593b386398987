package sched

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// starvingAfter is how many stale attempts a job makes before it reserves its keys.
const starvingAfter = 3

// reservation keeps other batches from writing what a batch's starving jobs will read.
type reservation struct {
	keys contract.Reads
	// oldest is the seq of the oldest of those jobs.
	oldest uint64
	// gaveWay holds the jobs to resume when the reservation ends.
	gaveWay []*Job
}

func (j *Job) isStarving() bool { return j.staleAttempts >= starvingAfter }

// reserve gives a new batch a reservation, if any of its jobs is starving.
func (s *Scheduler) reserve(b *Batch) {
	for _, job := range b.Jobs {
		if !job.isStarving() {
			continue
		}
		if !b.Reserved {
			b.Reserved = true
			b.reservation = &reservation{keys: contract.Reads{Values: map[ledger.Key]jsonx.Raw{}}, oldest: job.seq}
			s.reserving = append(s.reserving, b)
		}
		keys := &b.reservation.keys
		for _, key := range slices.Concat(job.footprint.reads, job.footprint.writes) {
			keys.Values[key] = nil
		}
		keys.Ranges = append(keys.Ranges, job.footprint.ranges...)
	}
}

// reservationAgainst returns the reservation that a job must give way to, because its writes would
// make a starving job stale again, or nil. Of two starving jobs, the older wins.
func (s *Scheduler) reservationAgainst(job *Job, writes []ledger.Write) *reservation {
	if !job.givesWayUntil.IsZero() && s.now.After(job.givesWayUntil) {
		return nil
	}
	for _, b := range s.reserving {
		reserved := b.reservation
		if b == job.batch || b.running == 0 || job.isStarving() && job.seq < reserved.oldest {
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
	job.learn(attempt)
	to.gaveWay = append(to.gaveWay, job)
	s.postpone(job, wait{
		cause: forReservation, detail: "it gives way to an older call that wants the same keys",
		until: job.givesWayUntil,
	})
}

func (s *Scheduler) endReservation(b *Batch) {
	if !b.Reserved {
		return
	}
	s.reserving = slices.DeleteFunc(s.reserving, func(other *Batch) bool { return other == b })
	for _, job := range b.reservation.gaveWay {
		if job.state == Waiting && job.wait.cause == forReservation {
			s.resume(job)
		}
	}
	s.dispatchAll()
}
