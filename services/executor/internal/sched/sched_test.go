package sched

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

func TestJobsAreCommittedInTheOrderInWhichTheySettle(t *testing.T) {
	r := newRig(t)
	first, second := r.submit("a"), r.submit("b")
	r.succeed(second)
	r.succeed(first)
	if block := r.commit(); !slices.Equal(block, []*Job{second, first}) {
		t.Errorf("the block holds %v", block)
	}
	r.want(first, Durable)
}

func TestAChangeOfValidatorsEndsItsBlock(t *testing.T) {
	r := newRig(t)
	change, next := r.submit("a"), r.submit("b")
	r.succeed(change, ledger.ValidatorsKey)
	r.succeed(next)
	r.commit()
	r.want(change, Durable)
	r.want(next, Settled)
}

func TestAnAttemptUnderOldRulesIsStale(t *testing.T) {
	r := newRig(t)
	job, attempt := r.submit("a"), attemptThat(nil)
	attempt.Rules = ledger.FirstRules
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attempt, ReadsHold: true}})
	r.want(job, Running)
}

func TestAJobWaitsForTheBatchThatClaimsItsKeys(t *testing.T) {
	r := newRig(t)
	first, same, other := r.submit("a", "x"), r.submit("a", "x"), r.submit("a", "y")
	r.want(same, Queued)
	r.want(other, Running)
	r.succeed(first)
	r.want(same, Running)
}

func TestNoJobOvertakesAnOlderOneThatWantsItsKeys(t *testing.T) {
	r := newRig(t)
	r.submit("a", "x")
	r.submit("a", "x", "y")
	r.want(r.submit("a", "y"), Queued)
}

func TestASlowCallStopsHoldingUpItsKeys(t *testing.T) {
	r := newRig(t)
	slow, next := r.submit("a", "x"), r.submit("a", "x")
	r.call(slow.batch)
	r.pass(minOverdue - 1)
	r.want(next, Queued)
	r.pass(1)
	r.want(next, Running)
}

func TestAnOverdueBatchIsSplit(t *testing.T) {
	r := newRig(t)
	batch := r.batchOf(2 * splitInto)
	r.call(batch)
	r.pass(minOverdue)
	if !slices.Contains(r.cancelled, batch) {
		t.Fatal("the batch goes on")
	}
	r.step(CallEnded{Batch: batch})
	for _, job := range batch.Jobs {
		r.failWith(job, context.Canceled)
	}
	if again := batch.Jobs[0]; len(again.batch.Jobs) > 2 || again.failedAttempts != 0 {
		t.Errorf("it runs with %d others after %d failures", len(again.batch.Jobs)-1, again.failedAttempts)
	}
}

func TestAFailingJobPausesLongerEachTimeAndIsThenAborted(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	for _, pause := range []time.Duration{250 * time.Millisecond, time.Second} {
		r.failWith(job, &contract.Failure{Unstarted: true})
		r.pass(pause - 1)
		r.want(job, Waiting)
		r.pass(1)
	}
	r.failWith(job, &contract.Failure{Unstarted: true})
	r.wantAborted(job, "retries_exhausted")
}

func TestACallThatSharedACrashedContainerIsRetriedAloneBeforeItCounts(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	r.crash(job, contract.Failure{Shared: true, Fatal: true})
	r.want(job, Running)
	if !job.batch.Alone || job.failedAttempts != 0 {
		t.Fatalf("alone: %t, failures: %d", job.batch.Alone, job.failedAttempts)
	}
	r.crash(job, contract.Failure{Shared: true, Fatal: true})
	r.wantAborted(job, "crashed")
}

func TestAFailureReportedOnStaleReadsCountsForNothing(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	reported := &interpret.Stopped{Contract: "a", Cause: &contract.Failure{Fatal: true}, Reported: true}
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: attemptThat(nil), Err: reported}})
	r.want(job, Running)
	if job.failedAttempts != 0 || r.breakerOf("a").Failures != 0 {
		t.Error("it counted")
	}
}

func TestAHalfOpenBreakerTriesOneJobAndThenLetsTheRestGo(t *testing.T) {
	r := newRig(t)
	r.openBreaker()
	trial, other := r.submit("a"), r.submit("a")
	r.want(trial, Waiting)
	r.clock = r.clock.Add(time.Minute)
	r.step(Tick{LedgerTime: r.clock})
	r.call(trial.batch)
	r.pass(time.Second)
	r.want(other, Waiting)
	r.step(CallEnded{Batch: trial.batch, Ended: 1})
	r.pass(0)
	r.want(other, Running)
}

func TestABreakerPastItsLimitAbortsWhatWaitsForIt(t *testing.T) {
	r := newRig(t)
	r.openBreaker()
	trial, other := r.submit("a"), r.submit("a")
	r.clock = r.clock.Add(time.Minute)
	r.step(Tick{LedgerTime: r.clock})
	r.crash(trial, contract.Failure{})
	r.wantAborted(other, "opening_limit_exceeded")
	r.pass(time.Second)
	r.wantAborted(trial, "opening_limit_exceeded")
}

func TestANewVersionOfAContractClosesItsBreaker(t *testing.T) {
	r := newRig(t)
	r.openBreaker()
	job := r.submit("a")
	r.recalled = nil
	r.succeed(r.submit(ledger.ContractsContract), ledger.ContractKey("a"))
	r.pass(0)
	r.want(job, Running)
	if !slices.Equal(r.recalled, []string{"a"}) {
		t.Errorf("the calls of %v were taken back", r.recalled)
	}
}

func TestAJobWithoutAnExpiryWaitsForADayAtMost(t *testing.T) {
	r := newRig(t)
	r.validators = quorum.NewPresence(4)
	job := r.submit("a")
	r.lackQuorum(job)
	r.pass(maxPendingAge)
	r.want(job, Waiting)
	r.pass(time.Second)
	r.wantAborted(job, "expired")
}

func guardedAttempt() *interpret.Attempt {
	attempt := attemptThat(nil)
	attempt.Requirement.Majority, attempt.Reads.Values[ledger.ValidatorsKey] = true, jsonx.Raw("[{}]")
	return attempt
}

func (r *rig) lackQuorum(job *Job) {
	r.end(AttemptEnded{Result: Result{Job: job, Attempt: guardedAttempt(), Err: &quorum.Missing{}}})
}

func TestAJobThatLacksVotesWaitsUntilEnoughValidatorsAreThere(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	r.lackQuorum(job)
	r.validators = quorum.NewPresence(4, "v1", "v2")
	r.pass(time.Minute)
	r.want(job, Waiting)
	r.validators = quorum.NewPresence(4, "v1", "v2", "v4")
	r.pass(0)
	r.want(job, Running)
}

func TestAGuardedReceiptSettlesOnlyWithItsQuorum(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	result := Result{Job: job, Attempt: guardedAttempt(), ReadsHold: true}
	r.end(AttemptEnded{Result: result})
	r.want(job, Running)
	if !job.batch.Guarded {
		t.Fatal("it runs without votes again")
	}
	r.end(AttemptEnded{Result: result, HasQuorum: true})
	r.want(job, Settled)
}

func TestWritersGiveWayToAStarvingJobForOneTimeOut(t *testing.T) {
	r := newRig(t)
	starving := r.submit("b")
	for range starvingAfter {
		r.goStale(starving, "x")
	}
	writer, other := r.submit("a"), r.submit("a")
	r.succeed(other, keys([]string{"y"})...)
	r.want(other, Settled)
	r.succeed(writer, keys([]string{"x"})...)
	r.want(writer, Waiting)
	r.pass(executionTimeout + 1)
	r.succeed(writer, keys([]string{"x"})...)
	r.want(writer, Settled)
}

func TestAJobIsStoredAsPendingOnceAndNeverAfterItsBlock(t *testing.T) {
	r := newRig(t)
	quick, slow := r.submit("a"), r.submit("a")
	for _, job := range []*Job{quick, slow, slow} {
		r.step(StoreRequested{Job: job})
	}
	r.succeed(quick)
	r.commit()
	if stored := r.step(PendingWanted{}).Store; !slices.Equal(stored, []*Job{slow}) || !slow.Stored() {
		t.Errorf("it stores %v", stored)
	}
}

func TestNothingStartsWhileTwoBlocksWaitForTheStore(t *testing.T) {
	r := newRig(t)
	large := Result{Job: r.submit("a"), Attempt: attemptThat(nil), ReadsHold: true, ReceiptBytes: 2 * MaxBlockBytes}
	r.end(AttemptEnded{Result: large})
	next := r.submit("b")
	r.want(next, Queued)
	r.step(BlockWanted{})
	r.want(next, Running)
}

func TestDryRunsAreBounded(t *testing.T) {
	r := newRig(t)
	for i := range MaxDryRuns + 1 {
		if refusal := r.step(DryRunRequested{Batch: &Batch{}}).Refusal; (refusal != nil) != (i == MaxDryRuns) {
			t.Fatalf("dry run %d got %v", i, refusal)
		}
	}
}

func TestAnAbortedJobsReceiptIsMadeAgainUnderNewRules(t *testing.T) {
	r := newRig(t)
	job, old := r.submit("a"), attemptThat(nil)
	r.failWith(job, ErrExpired)
	old.Rules = ledger.FirstRules
	r.step(AbortEnded{Result{Job: job, Attempt: old, ReadsHold: true}})
	r.want(job, Waiting)
	r.pass(outagePause)
	r.wantAborted(job, "expired")
	r.step(AbortEnded{Result{Job: job, Attempt: attemptThat(nil), ReadsHold: true}})
	r.want(job, Settled)
}

func TestEachErrorHasItsKind(t *testing.T) {
	stopped := func(cause error) error { return &interpret.Stopped{Contract: "a", Cause: cause} }
	down := func(err error) error { return fmt.Errorf("%w: %w", ErrStoreDown, err) }
	for err, kind := range map[error]FailureKind{
		ErrExpired:                       Expired,
		interpret.ErrNotScheduled:        NotScheduled,
		&interpret.Held{}:                CannotRun,
		stopped(ErrBreakerOpen):          BreakerOpen,
		&quorum.Missing{}:                NoQuorum,
		ErrNotBegun:                      Interrupted,
		quorum.ErrUndecided:              Interrupted,
		stopped(contract.ErrRecalled):    Interrupted,
		down(context.Canceled):           Interrupted,
		stopped(&contract.Failure{}):     ContractFailed,
		contract.ErrReadTooLarge:         ContractFailed,
		down(errors.New("no route")):     StoreDown,
		stopped(errors.New("a mistake")): Internal,
	} {
		if got := Classify(err).Kind; got != kind {
			t.Errorf("%v is of kind %d, want %d", err, got, kind)
		}
	}
}

func TestAChangeOfStateThatIsNotInTheTablePanics(t *testing.T) {
	r := newRig(t)
	job := r.submit("a")
	defer func() {
		if recover() == nil {
			t.Error("a running job became durable")
		}
	}()
	r.move(job, Durable)
}

func TestTheFullCheckFindsALostJob(t *testing.T) {
	r := newRig(t)
	r.submit("a", "x")
	r.submit("a", "x")
	r.lanes.all[0].queue = nil
	defer func() {
		if recover() == nil {
			t.Error("the step passed")
		}
	}()
	r.pass(0)
}
