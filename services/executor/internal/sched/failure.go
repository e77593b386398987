package sched

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

const (
	// The pause after a recoverable failure starts at firstRetryPause and grows fourfold.
	firstRetryPause = 250 * time.Millisecond
	maxRetryPause   = 16 * time.Second
	// outagePause follows a failure that is not the job's own.
	outagePause = 250 * time.Millisecond
	// splitInto is how many smaller batches take the place of one that was interrupted.
	splitInto = 16
)

// The errors that the scheduler and its caller add to the interpreter's.
var (
	ErrExpired     = errors.New("the transaction expired")
	ErrNotBegun    = errors.New("an earlier call of the batch did not end")
	ErrBreakerOpen = errors.New("its circuit breaker is open")
	ErrStoreDown   = errors.New("the database is unavailable")
)

// OverQuota is the error of a job that got no attempt, because its payer is at a quota.
type OverQuota struct{ Cause ledger.Error }

func (o *OverQuota) Error() string { return o.Cause.Error() }

// FailureKind says why an attempt has no receipt that could be settled.
type FailureKind int

// The kinds of failure.
const (
	Internal       FailureKind = iota // a bug in the executor
	Expired                           // it was too late to begin
	NotScheduled                      // its scheduled action was cancelled or replaced
	CannotRun                         // a quota stops it, or the ledger cannot run its scheduled action now
	Upgrading                         // a contract that it needs is migrating, or filling an index
	BreakerOpen                       // a contract's breaker kept the call out
	NoQuorum                          // too few validators are there
	Interrupted                       // it was broken off, or never begun, through no fault of its own
	Disputed                          // the validators got another result
	ContractFailed                    // a contract crashed, hung, could not be started or reported a failure
	StoreDown                         // the state could not be read
)

// Failure is an attempt's error, classified.
type Failure struct {
	Kind FailureKind
	// Contract is the one that the attempt was calling, if any.
	Contract string
	// Cause is what the job's receipt says if the job is aborted for this failure.
	Cause ledger.Error
	// RestsOnReads is set if the failure may have come of stale reads, and then proves nothing.
	RestsOnReads bool
	// OfContract is set for ContractFailed and Internal.
	OfContract *contract.Failure
}

// Classify is the one place that looks into an attempt's error.
func Classify(err error) Failure {
	var f Failure
	if stopped, ok := errors.AsType[*interpret.Stopped](err); ok {
		f.Contract, f.RestsOnReads = stopped.Contract, stopped.Reported
	}
	over, _ := errors.AsType[*OverQuota](err)
	held, _ := errors.AsType[*interpret.Held](err)
	waits, _ := errors.AsType[*interpret.Waits](err)
	missing, _ := errors.AsType[*quorum.Missing](err)
	dissent, _ := errors.AsType[*quorum.Dissent](err)
	failure, _ := errors.AsType[*contract.Failure](err)
	switch {
	case errors.Is(err, ErrExpired):
		f.Kind = Expired
	case errors.Is(err, interpret.ErrNotScheduled):
		f.Kind, f.RestsOnReads = NotScheduled, true
	case over != nil:
		f.Kind, f.Cause = CannotRun, over.Cause
	case held != nil:
		f.Kind, f.RestsOnReads, f.Cause = CannotRun, true, held.Cause
	case waits != nil:
		f.Kind, f.RestsOnReads, f.Cause, f.Contract = Upgrading, true, waits.Cause, waits.Cause.Contract
	case errors.Is(err, ErrBreakerOpen):
		f.Kind = BreakerOpen
	case missing != nil:
		f.Kind = NoQuorum
	case errors.Is(err, ErrNotBegun), errors.Is(err, quorum.ErrUndecided), errors.Is(err, context.Canceled):
		f.Kind = Interrupted
	case dissent != nil:
		f.Kind, f.RestsOnReads = Disputed, true
		f.Cause = ledger.Error{Code: "validators_disagree", Message: dissent.Error()}
	case failure != nil:
		f.Kind, f.OfContract = ContractFailed, failure
		f.Cause = ledger.Error{Code: failure.Code, Message: failure.Message, Contract: f.Contract}
	case errors.Is(err, ErrStoreDown):
		f.Kind = StoreDown
	default:
		f.Kind, f.OfContract = Internal, &contract.Failure{Code: "internal", Message: "see the executor's log"}
		f.Cause = ledger.Error{Code: f.OfContract.Code, Message: f.OfContract.Message}
	}
	return f
}

// fail decides what becomes of a job whose attempt ended with an error.
func (s *Scheduler) fail(event *AttemptEnded) {
	job, failure := event.Job, Classify(event.Err)
	if failure.RestsOnReads && s.isStale(&event.Result) {
		s.retryStale(job, event.Attempt)
		return
	}
	switch failure.Kind {
	case Expired:
		s.expire(job)
	case NotScheduled:
		s.finish(job, Dropped)
	case CannotRun, Disputed:
		s.abort(job, failure.Cause)
	case Upgrading:
		s.awaitUpgrade(job, &failure)
	case BreakerOpen:
		if job.keptOutBy == nil {
			s.retry(job) // the breaker kept out another job of its batch
		} else {
			s.waitForBreaker(job, *job.keptOutBy)
		}
	case NoQuorum:
		s.postpone(job, wait{
			cause: forValidators, detail: event.Err.Error(), until: s.now.Add(outagePause),
			needs: event.Attempt.Requirement,
		})
	case Interrupted:
		job.limitBatch(len(job.batch.Jobs) / splitInto)
		s.retry(job)
	case StoreDown:
		s.postpone(job, wait{cause: forRetry, detail: ErrStoreDown.Error(), until: s.now.Add(outagePause)})
	case ContractFailed:
		s.countFailedAttempt(event, &failure)
	case Internal:
		s.log(slog.LevelError, "an attempt failed", "id", job.Request.ID, "error", event.Err)
		s.countFailedAttempt(event, &failure)
	}
}

// countFailedAttempt retries a job after a pause, or aborts it once it has had its attempts.
func (s *Scheduler) countFailedAttempt(event *AttemptEnded, failure *Failure) {
	job, cause, ofContract := event.Job, failure.Cause, failure.OfContract
	// A failure that the contract reported counts against its breaker only now that its reads held.
	reported := failure.RestsOnReads
	if reported {
		ran := event.Attempt.Receipt.Actions
		scopes := scopesOf(failure.Contract, ran[len(ran)-1].Action, job.Payer)
		for _, within := range scopes {
			s.countFailure(within, scopes[2], ofContract, false)
		}
	}
	job.limitBatch(1)
	if mayHaveCrashedIt := !reported && !ofContract.Unstarted; mayHaveCrashedIt && !job.alone {
		job.alone = true
		if event.Crowded || ofContract.Shared {
			// Other calls shared the crashed container, so retry this one alone before counting a failure.
			s.retry(job)
			return
		}
	}
	job.failedAttempts++
	switch {
	case ofContract.Fatal:
		s.abort(job, cause)
	case job.failedAttempts >= s.config.MaxAttempts:
		cause.Code = "retries_exhausted"
		cause.Message = fmt.Sprintf("%d attempts failed, the last with %v", job.failedAttempts, ofContract)
		s.abort(job, cause)
	default:
		pause := min(firstRetryPause<<(2*min(job.failedAttempts-1, 8)), maxRetryPause)
		s.postpone(job, wait{
			cause: forRetry, detail: ofContract.Error(), contract: cause.Contract, until: s.now.Add(pause),
		})
	}
}
