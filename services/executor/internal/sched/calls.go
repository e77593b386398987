package sched

import (
	"iter"
	"slices"

	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// callers yields the index of each of the batch's calls with its job, or nil if the call names none.
func (b *Batch) callers(calls []contract.Call) iter.Seq2[int, *Job] {
	return func(yield func(int, *Job) bool) {
		at := 0
		for i := range calls {
			var job *Job
			// Calls come in the order of their jobs, so the search seldom takes more than a step.
			for range b.Jobs {
				if b.Jobs[at].Request.ID == calls[i].TransactionID {
					job = b.Jobs[at]
					break
				}
				at = (at + 1) % len(b.Jobs)
			}
			if !yield(i, job) {
				return
			}
		}
	}
}

// caller returns the job of one of the calls under way, or nil.
func (b *Batch) caller(index int) *Job {
	for _, job := range b.callers(b.calls[index : index+1]) {
		return job
	}
	return nil
}

// scopesOf returns the breakers that a call must pass.
func (b *Batch) scopesOf(call *contract.Call, job *Job) [3]scope {
	if job == nil {
		return scopesOf(call.Receiver, call.Action, b.Sender)
	}
	return scopesOf(call.Receiver, call.Action, job.Payer)
}

func (s *Scheduler) startCall(event CallRequested) {
	batch, calls := event.Batch, event.Calls
	assert(!batch.calling, "a batch calls one contract at a time")
	if s.breakerOf(calls[0].Receiver).isTroubled() && !s.passBreakers(batch, calls) {
		s.effects.Refusal = ErrBreakerOpen
		return
	}
	batch.calling, batch.calls, batch.calledAt, batch.progressAt = true, calls, s.now, s.now
}

// passBreakers lets all of the calls through, or none. The trial of a half-open breaker is one job.
func (s *Scheduler) passBreakers(batch *Batch, calls []contract.Call) bool {
	passed, alone := true, len(calls) == 1 || len(batch.Jobs) <= 1
	var trials []scope
	for i, job := range batch.callers(calls) {
		for _, within := range batch.scopesOf(&calls[i], job) {
			switch c := s.circuitOf(within); {
			case c == nil || c.State(s.now) == breaker.Closed || slices.Contains(trials, within):
			case alone && c.admitsTrial(within, job, s.now):
				trials = append(trials, within)
			default:
				passed = false
				if job != nil {
					job.keptOutBy = new(within)
				}
			}
		}
	}
	if passed {
		batch.trials = trials
		for _, within := range trials {
			s.circuitOf(within).Enter(s.now)
		}
	}
	return passed
}

func (s *Scheduler) endCall(event CallEnded) {
	batch := event.Batch
	assert(batch.calling, "only a call that was let through can end")
	name, took := batch.calls[0].Receiver, s.now.Sub(batch.calledAt)
	s.load.callTimes[name] += took
	batch.callTime += took

	if b := s.breakerOf(name); b.isTroubled() {
		s.noteAnswers(batch, &event)
	} else if event.Ended > len(event.Reported) {
		b.succeed(false)
	}
	if event.Ended < len(batch.calls) {
		s.noteUnfinished(batch, event.Ended, event.Failure)
	}
	for _, within := range batch.trials {
		if c := s.circuitOf(within); c != nil {
			c.Abandon()
		}
	}
	batch.calling, batch.calls, batch.trials = false, nil, nil
}

// takeTrial reports whether the batch's call is a breaker's trial. The caller must end that trial.
func (b *Batch) takeTrial(within scope) bool {
	at := slices.Index(b.trials, within)
	if at >= 0 {
		b.trials = slices.Delete(b.trials, at, at+1)
	}
	return at >= 0
}

func (s *Scheduler) noteAnswers(batch *Batch, event *CallEnded) {
	for i, job := range batch.callers(batch.calls[:event.Ended]) {
		scopes := batch.scopesOf(&batch.calls[i], job)
		for _, within := range scopes {
			switch onTrial, reported := batch.takeTrial(within), event.Reported[i]; {
			case reported == nil:
				s.countSuccess(within, onTrial)
			case onTrial:
				// Outside a trial, a reported failure is counted later, and only if its reads were not stale.
				s.countFailure(within, scopes[2], reported, true)
			}
		}
	}
}

// noteUnfinished blames the first call that did not end. Failure is nil if it was broken off.
func (s *Scheduler) noteUnfinished(batch *Batch, index int, failure *contract.Failure) {
	job := batch.caller(index)
	if batch.stuck && job != nil {
		s.setAside(job, job.sender.name)
	}
	if failure == nil {
		return
	}
	scopes := batch.scopesOf(&batch.calls[index], job)
	blamed := scopes[:]
	if failure.Unstarted {
		blamed = scopes[:1]
	}
	for _, within := range blamed {
		// A call that had company may be innocent. If it is not, it fails again when it runs alone.
		if onTrial := batch.takeTrial(within); onTrial || !failure.Shared || batch.Alone {
			s.countFailure(within, scopes[2], failure, onTrial)
		}
	}
}
