package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// batch executes what the scheduler has planned. One goroutine uses it.
type batch struct {
	engine  *Engine
	planned *sched.Batch
	ctx     context.Context
	cancel  context.CancelFunc
	// progressed is set whenever a call ends, and cleared by each tick. That spares a lock for each call.
	progressed atomic.Bool
}

func (e *Engine) newBatch(ctx context.Context, planned *sched.Batch) *batch {
	b := &batch{engine: e, planned: planned}
	b.ctx, b.cancel = context.WithCancel(ctx)
	planned.Owner = b
	return b
}

func batchOf(planned *sched.Batch) *batch { return planned.Owner.(*batch) }

// execution is one attempt at a job, with what has come of it so far.
type execution struct {
	job     *Job
	attempt *interpret.Attempt
	// err is nil if the attempt has a receipt that may be settled.
	err error
	// crowded is set if err may have been caused by another job of the batch.
	crowded bool
	// votes are those of the whole batch. They are nil unless this receipt needs them.
	votes *[]ledger.Vote
	// leaf is the encoded receipt, and bases are the snapshot's versions of the keys that it writes.
	leaf  []byte
	bases []state.Version
}

func (b *batch) execute() {
	if b.planned.Guarded {
		b.executeGuarded()
	} else {
		b.executeUnguarded()
	}
	b.end()
}

func (b *batch) end() {
	b.cancel()
	b.engine.tell(sched.BatchEnded{Batch: b.planned})
}

func (b *batch) executeUnguarded() {
	e := b.engine
	view, rules := e.latest()
	defer view.Close()
	// The jobs that have ended must not wait while others call a container.
	early := func(ended []execution) { e.report(view, ended) }
	// The height is read after the view is opened, so it is no lower than that of any call whose writes show.
	rest := b.attempt(view, rules, e.parts.Chain.Tip().Head.Num, e.clock.now(), early)
	e.report(view, rest)
}

// attempt executes each job that has not expired. If early is set, it is given the executions that have
// ended whenever others go on. The rest are returned.
func (b *batch) attempt(
	view *state.Snapshot, rules ledger.Rules, height int64, ledgerTime time.Time, early func([]execution),
) []execution {
	e, count := b.engine, len(b.planned.Jobs)
	executions, attempts := make([]execution, 0, count), make([]*interpret.Attempt, 0, count)
	for _, planned := range b.planned.Jobs {
		if planned.Expired(ledgerTime) {
			e.report(view, []execution{{job: jobOf(planned), err: sched.ErrExpired}})
			continue
		}
		if err := e.stopForQuota(jobOf(planned), ledgerTime); err != nil {
			e.report(view, []execution{{job: jobOf(planned), err: err}})
			continue
		}
		attempt := e.parts.Interpreter.Attempt(view, rules, planned.Request, ledgerTime)
		attempt.Blocks = contract.Blocks{Height: height, Source: e.parts.Chain}
		executions = append(executions, execution{job: jobOf(planned), attempt: attempt})
		attempts = append(attempts, attempt)
	}

	errs, taken, whole := make([]error, len(attempts)), 0, len(attempts) > 0
	take := func(count int) []execution {
		ended := executions[taken:count]
		for ; taken < count; taken++ {
			x := &executions[taken]
			x.err, x.crowded = causeOf(errs[taken]), len(executions) > 1
			whole = whole && (x.err == nil || sched.Classify(x.err).RestsOnReads)
		}
		return ended
	}
	run := interpret.Batch{Containers: b, Expected: b.planned.Expected, CallEnded: func() { b.progressed.Store(true) }}
	if early != nil {
		run.Final = func(count int) {
			if count > taken {
				early(take(count))
			}
		}
	}
	started := e.parts.Machine.Now()
	run.Run(b.ctx, attempts, errs)
	rest := take(len(executions))
	if whole {
		took := e.parts.Machine.Now().Sub(started)
		e.tell(sched.Measured{Batch: b.planned, PerCall: took / time.Duration(len(executions))})
	}
	return rest
}

// causeOf words an attempt's error for the scheduler.
func causeOf(err error) error {
	notBegun, behind := errors.AsType[*interpret.NotBegun](err)
	switch {
	case !behind:
		return err
	case errors.Is(notBegun.Cause, sched.ErrBreakerOpen): // it kept out the whole run
		return notBegun.Cause
	}
	return sched.ErrNotBegun
}
