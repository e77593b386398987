package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// waitCause says what ends a wait.
type waitCause int

const (
	notWaiting     waitCause = iota
	forRetry                 // the time
	forBreaker               // the contract's breaker closes, or takes the job for its trial
	forValidators            // enough validators are there, or a contract changes and may need others
	forReservation           // the reservation ends, or the time
	forShare                 // the time at which its sender may store more
	forUpgrade               // the contract changes, or one of its indexes is ready
)

// wait says what a job waits for.
type wait struct {
	cause waitCause
	// until is the earliest time at which a Tick ends the wait.
	until    time.Time
	contract string             // the one to blame, if any
	breaker  scope              // for forBreaker
	needs    ledger.Requirement // for forValidators
	detail   string             // for people
}

func (s *Scheduler) postpone(job *Job, why wait) {
	s.move(job, Waiting)
	job.wait = why
}

// resume ends a wait. The caller dispatches.
func (s *Scheduler) resume(job *Job) {
	if job.abortCause != nil {
		s.abort(job, *job.abortCause)
	} else {
		s.enqueue(job)
	}
}

// resumeDue ends the waits that are over, and gives each half-open breaker one job for its trial.
func (s *Scheduler) resumeDue(validators quorum.Presence, contractChanged bool) {
	var due, trials []*Job
	for _, job := range s.waiting {
		switch why := &job.wait; {
		case s.now.Before(why.until):
		case job.abortCause != nil:
			due = append(due, job)
		case why.cause == forUpgrade:
		case why.cause == forValidators && !contractChanged && !validators.Suffice(&why.needs):
		case why.cause != forBreaker || s.isClosed(why.breaker):
			due = append(due, job)
		case s.circuitOf(why.breaker).Admits(s.now):
			trials = s.considerForTrial(trials, job)
		}
	}
	for _, job := range trials {
		job.limitBatch(1)
		if job.chosenFor == nil {
			job.chosenFor = map[scope]time.Time{}
		}
		job.chosenFor[job.wait.breaker] = s.circuitOf(job.wait.breaker).RetryAt
	}
	due = append(due, trials...)
	slices.SortFunc(due, bySeq)
	for _, job := range due {
		s.resume(job)
	}
}

// awaitUpgrade has a job wait for a migration or an index. A scheduled action is held, so that it takes no room.
func (s *Scheduler) awaitUpgrade(job *Job, failure *Failure) {
	if job.Request.Auth == ledger.AuthSchedule {
		s.abort(job, failure.Cause)
		return
	}
	s.postpone(job, wait{cause: forUpgrade, contract: failure.Contract, detail: failure.Cause.Message})
}

// noteUpgraded lets the next tick end the waits for a contract, and try held actions again.
func (s *Scheduler) noteUpgraded(contract string) {
	s.ledger.contractChanges++
	s.timetable.outdated = true
	for _, job := range s.waiting {
		if job.wait.cause == forUpgrade && job.wait.contract == contract {
			job.wait.cause = forRetry
		}
	}
}

func (s *Scheduler) isClosed(within scope) bool {
	c := s.circuitOf(within)
	return c == nil || c.State(s.now) == breaker.Closed
}

// considerForTrial keeps in trials the best job for each breaker. The sender that has failed least, and
// then the job that has, is the least likely to be what is wrong.
func (s *Scheduler) considerForTrial(trials []*Job, job *Job) []*Job {
	i := slices.IndexFunc(trials, func(other *Job) bool { return other.wait.breaker == job.wait.breaker })
	if i < 0 {
		return append(trials, job)
	}
	best, failures := trials[i], s.circuitOf(job.wait.breaker).bySender
	bySender := failures[job.Payer] - failures[best.Payer]
	if cmp.Or(bySender, job.failedAttempts-best.failedAttempts, bySeq(job, best)) < 0 {
		trials[i] = job
	}
	return trials
}
