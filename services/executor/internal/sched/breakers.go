package sched

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// contractBreaker is one contract's circuit breaker.
type contractBreaker struct {
	breaker.Breaker
	lastFailure string
}

func (s *Scheduler) breakerOf(name string) *contractBreaker {
	b := s.breakers[name]
	if b == nil {
		b = &contractBreaker{}
		s.breakers[name] = b
	}
	return b
}

func (s *Scheduler) startCall(event CallRequested) {
	batch, b := event.Batch, s.breakerOf(event.Contract)
	assert(!batch.calling, "a batch calls one contract at a time")
	// The trial of a half-open breaker is one call.
	if event.Calls == 1 || b.State(s.now) == breaker.Closed {
		batch.calling, batch.onTrial = b.Enter(s.now)
		batch.progressAt = s.now
	}
	if !batch.calling {
		s.effects.Refusal = ErrBreakerOpen
	}
}

func (s *Scheduler) endCall(event CallEnded) {
	batch, b := event.Batch, s.breakerOf(event.Contract)
	assert(batch.calling, "only a call that was let through can end")
	onTrial := batch.onTrial
	batch.calling, batch.onTrial = false, false
	if event.Answered {
		b.Succeed(onTrial)
	}
	failure := event.Failure
	if onTrial {
		// Outside a trial, a reported failure is counted later, and only if its reads were not stale.
		failure = cmp.Or(failure, event.Reported)
	}
	if failure != nil {
		s.countAgainstBreaker(event.Contract, failure, onTrial)
	} else if onTrial {
		b.Abandon()
	}
}

func (s *Scheduler) countAgainstBreaker(name string, failure *contract.Failure, onTrial bool) {
	b := s.breakerOf(name)
	openingsBefore := b.Openings
	b.lastFailure = failure.Error()
	pastLimit := b.Fail(s.config.Breaker, s.now, onTrial, failure.Incident)
	if pastLimit {
		s.giveUpOn(name, failure)
	} else if b.Openings > openingsBefore {
		s.effects.Recall = append(s.effects.Recall, name)
		s.log(slog.LevelWarn, "a circuit breaker opened",
			"contract", name, "openings", b.Openings, "failure", failure.Code)
	}
}

// resetBreaker is for a contract that has changed. A new version does not answer for the old one's
// failures, and the calls that wait for the old one would only go stale.
func (s *Scheduler) resetBreaker(name string) {
	*s.breakerOf(name) = contractBreaker{}
	s.effects.Recall = append(s.effects.Recall, name)
}

// giveUpOn aborts every job that concerns a contract. One that is running may still succeed.
func (s *Scheduler) giveUpOn(name string, failure *contract.Failure) {
	s.log(slog.LevelError, "a contract is past its opening limit; its waiting transactions are aborted",
		"contract", name, "failure", failure.Code)
	cause := ledger.Error{
		Code: "opening_limit_exceeded", Contract: name,
		Message: fmt.Sprintf("the circuit breaker of %s opened more than %d times; the last failure was %v",
			name, s.config.Breaker.ContractOpeningLimit, failure),
	}
	for _, batch := range s.batches {
		for _, job := range batch.Jobs {
			if job.batch == batch && job.abortCause == nil && job.Concerns(name) {
				job.abortCause = &cause
			}
		}
	}
	for _, job := range s.withdraw(func(job *Job) bool { return job.Concerns(name) }) {
		s.abort(job, cause)
	}
}

func (s *Scheduler) waitForBreaker(job *Job, name string) {
	s.postpone(job, wait{cause: forBreaker, contract: name, detail: s.breakerOf(name).lastFailure})
	if !job.wasBlocked {
		job.wasBlocked = true
		s.effects.Blocked = append(s.effects.Blocked, job)
	}
}
