package engine

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// starvingAfter is how often a job goes stale before it reserves its keys.
const starvingAfter = 3

// reservation keeps other runs from writing what a run's starving jobs will read.
type reservation struct {
	keys     contract.Reads
	oldest   uint64
	deferred []*Job
}

func (j *Job) starving() bool { return j.staleness >= starvingAfter }

func (e *Engine) reserve(r *run) {
	for _, job := range r.jobs {
		if !job.starving() {
			continue
		}
		if r.reservation == nil {
			r.reservation = &reservation{keys: contract.Reads{Values: map[ledger.Key]jsonx.Raw{}}, oldest: job.seq}
			e.reserving = append(e.reserving, r)
		}
		job.last.addTo(&r.reservation.keys)
	}
}

// giveWay throws away an attempt that would make a starving job stale again, and reports whether it
// did. Between two starving jobs the older wins.
func (e *Engine) giveWay(own *run, t *turn) bool {
	job := t.job
	for _, r := range e.reserving {
		reserved := r.reservation
		if r == own || r.left == 0 || job.starving() && job.seq < reserved.oldest ||
			!slices.ContainsFunc(t.attempt.Receipt.Writes, func(write ledger.Write) bool { return reserved.keys.Covers(write.Key) }) {
			continue
		}
		if job.givesWayUntil.IsZero() {
			job.givesWayUntil = time.Now().Add(e.parts.ExecutionTimeout)
		} else if time.Now().After(job.givesWayUntil) {
			return false
		}
		job.learn(t.attempt)
		reserved.deferred = append(reserved.deferred, job)
		e.postpone(job, wait{reason: reasonQueued, detail: "it gives way to an older call that wants the same keys", until: job.givesWayUntil})
		return true
	}
	return false
}

// release ends a run's reservation, if it has one.
func (e *Engine) release(r *run) {
	if r.reservation == nil {
		return
	}
	e.reserving = slices.DeleteFunc(e.reserving, func(other *run) bool { return other == r })
	for _, job := range r.reservation.deferred {
		if job.phase == waiting && job.wait.reason == reasonQueued {
			e.resume(job)
		}
	}
	e.dispatchAll()
}
