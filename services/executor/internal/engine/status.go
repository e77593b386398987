package engine

import (
	"cmp"
	"slices"

	"github.com/indenture/indenture/services/executor/internal/sched"
)

// What the API shows of the scheduler.
type (
	Pending = sched.Pending
	Breaker = sched.BreakerStatus
	Hold    = sched.Hold
	Usage   = sched.Usage
	Use     = sched.Use
)

// Describe returns a job's status while it is pending.
func (e *Engine) Describe(job *Job) Pending {
	validators := e.parts.Votes.Present()
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Describe(&job.planned, validators)
}

// ListPending returns the oldest pending transactions after a Seq, of one contract or of all.
func (e *Engine) ListPending(contract string, after uint64, limit int) []Pending {
	var jobs []*Job
	e.mu.Lock()
	for _, job := range e.jobs.byID {
		if job.planned.Seq() > after && (contract == "" || job.planned.Concerns(contract)) {
			jobs = append(jobs, job)
		}
	}
	e.mu.Unlock()
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.planned.Seq(), b.planned.Seq()) })
	list := make([]Pending, min(limit, len(jobs)))
	for i := range list {
		list[i] = e.Describe(jobs[i])
	}
	return list
}

// Breakers lists those of the contracts that have run in this term, by name.
func (e *Engine) Breakers() []Breaker {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Breakers(e.parts.Machine.Now())
}

// Usage says what each active sender and contract uses.
func (e *Engine) Usage() Usage {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Usage()
}

// Hold returns what holds a scheduled action, given its due key, or nil.
func (e *Engine) Hold(dueKey string) *Hold {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Hold(dueKey)
}

// Backlog counts the jobs that only wait their turn, and not for a contract that is slow or failing.
func (e *Engine) Backlog() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.Backlog()
}
