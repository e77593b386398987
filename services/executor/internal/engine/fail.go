package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/postgres"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/quorum"
	"github.com/indenture/indenture/services/executor/internal/state"
)

const (
	// The pause after a recoverable failure starts at firstRetryPause and grows fourfold.
	firstRetryPause = 250 * time.Millisecond
	maxRetryPause   = 16 * time.Second
	outagePause     = 250 * time.Millisecond
	// splitInto is how many shorter runs take the place of one in which some call hung or crashed.
	splitInto = 16
)

var errExpired = errors.New("the transaction expired")

// fail decides what becomes of a job whose attempt cannot be settled.
func (e *Engine) fail(r *run, view *state.Snapshot, t *turn) {
	job := t.job
	stopped, _ := errors.AsType[*interpret.Stopped](t.err)
	failure, _ := errors.AsType[*contract.Failure](t.err)
	dissent, _ := errors.AsType[*quorum.Dissent](t.err)
	held, _ := errors.AsType[*interpret.Held](t.err)
	missing, _ := errors.AsType[*quorum.Missing](t.err)
	switch {
	case errors.Is(t.err, errExpired):
		e.expire(job)
	case errors.Is(t.err, interpret.ErrNotScheduled):
		e.finish(job)
	case held != nil && e.holds(view, t):
		e.abort(job, held.Cause)
	case held != nil:
		e.retryStale(t)
	case errors.Is(t.err, errBreakerOpen):
		e.stall(job, stopped.Contract)
	case missing != nil:
		e.postpone(job, wait{reason: reasonQuorum, detail: missing.Error(), until: time.Now().Add(outagePause), needs: t.attempt.Requirement})
	case errors.Is(t.err, errNotBegun) || errors.Is(t.err, quorum.ErrUndecided) || errors.Is(t.err, context.Canceled):
		job.limitRun(len(r.jobs) / splitInto)
		e.requeue(job)
	case (dissent != nil || stopped != nil && stopped.Reported) && !e.holds(view, t):
		e.retryStale(t)
	case dissent != nil:
		e.abort(job, ledger.Error{Code: "validators_disagree", Message: dissent.Error()})
	case failure != nil:
		e.failed(t, stopped, failure)
	case postgres.IsUnavailable(t.err) || e.ctx.Err() != nil:
		e.postpone(job, wait{reason: reasonRetrying, detail: "the database is unavailable", until: time.Now().Add(outagePause)})
	default:
		e.log.Error("an attempt failed", "id", job.ID, "error", t.err)
		e.failed(t, nil, &contract.Failure{Code: "internal", Message: "see the executor's log"})
	}
}

// failed retries or aborts a job for a failure. Stopped is nil if no contract is to blame.
func (e *Engine) failed(t *turn, stopped *interpret.Stopped, failure *contract.Failure) {
	job, cause := t.job, ledger.Error{Code: failure.Code, Message: failure.Message}
	reported := stopped != nil && stopped.Reported
	if stopped != nil {
		cause.Contract = stopped.Contract
	}
	if reported {
		e.countFailure(stopped.Contract, failure, false)
	}
	// A call that was in company when its container was lost may be innocent. Alone, it shows.
	suspect := !reported && !failure.Unstarted
	inCompany := suspect && !job.alone && (t.crowded || failure.Shared)
	job.alone = job.alone || suspect
	job.limitRun(1)
	if inCompany {
		e.requeue(job)
		return
	}
	job.failures++
	switch {
	case failure.Fatal:
		e.abort(job, cause)
	case job.failures >= e.config.MaxAttempts:
		cause.Code, cause.Message = "retries_exhausted", fmt.Sprintf("%d attempts failed, the last with %v", job.failures, failure)
		e.abort(job, cause)
	default:
		pause := min(firstRetryPause<<(2*min(job.failures-1, 8)), maxRetryPause)
		e.postpone(job, wait{reason: reasonRetrying, detail: failure.Error(), contract: cause.Contract, until: time.Now().Add(pause)})
	}
}

func (e *Engine) expire(job *Job) {
	message := "it expired before it could run"
	if job.wait.reason != "" {
		message = fmt.Sprintf("it expired while it waited (%s: %s)", job.wait.reason, job.wait.detail)
	}
	e.abort(job, ledger.Error{Code: "expired", Message: message, Contract: job.wait.contract})
}

// abort gives a job that is in no lane a receipt without effects. A scheduled action gets none,
// since that would use it up: the scheduler holds it and tries again.
func (e *Engine) abort(job *Job, cause ledger.Error) {
	delete(e.waiting, job)
	job.phase, job.abortion = executing, &cause
	if job.Auth == ledger.AuthSchedule {
		e.finish(job)
		return
	}
	e.spawn(func() {
		view, rules := e.latest()
		defer view.Close()
		turns := []turn{{job: job, attempt: e.parts.Interpreter.Attempt(view, rules, &job.Request, e.clock.now())}}
		t := &turns[0]
		t.err = t.attempt.Abort(e.ctx, cause)
		e.encode(view, turns)

		e.mu.Lock()
		defer e.mu.Unlock()
		if t.err == nil && e.holds(view, t) {
			e.settle(t)
		} else {
			e.postpone(job, wait{reason: reasonRetrying, detail: cause.Error(), until: time.Now().Add(outagePause)})
		}
	})
}
