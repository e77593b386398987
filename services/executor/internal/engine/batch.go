package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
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
	executions := b.begin(view, rules, e.clock.now())
	reported := 0
	for i := range executions {
		// The jobs that have ended must not wait while this one calls another container.
		if x := &executions[i]; i > reported && x.err == nil && x.attempt.HasMoreToRun(b.ctx) {
			e.report(view, executions[reported:i])
			reported = i
		}
		b.complete(&executions[i])
	}
	e.report(view, executions[reported:])
}

// begin makes the first call of each job that has not expired, in one round trip.
func (b *batch) begin(view *state.Snapshot, rules ledger.Rules, ledgerTime time.Time) []execution {
	e, count := b.engine, len(b.planned.Jobs)
	executions, attempts := make([]execution, 0, count), make([]*interpret.Attempt, 0, count)
	for _, planned := range b.planned.Jobs {
		if planned.Expired(ledgerTime) {
			e.report(view, []execution{{job: jobOf(planned), err: sched.ErrExpired}})
			continue
		}
		attempt := e.parts.Interpreter.Attempt(view, rules, planned.Request, ledgerTime)
		executions = append(executions, execution{job: jobOf(planned), attempt: attempt})
		attempts = append(attempts, attempt)
	}
	if len(executions) == 0 {
		return nil
	}

	started, ready := e.parts.Machine.Now(), 0
	err := interpret.NewBatch(attempts).Start(b.ctx, b, b.planned.Expected, func(index int) {
		ready = index + 1
		b.progressed.Store(true)
	})
	if err == nil || ready == len(executions) {
		took := e.parts.Machine.Now().Sub(started)
		e.tell(sched.Measured{Batch: b.planned, PerCall: took / time.Duration(len(executions))})
		return executions
	}
	// The error concerns the first call that did not end. An open breaker kept out all the rest too.
	executions[ready].err, executions[ready].crowded = err, ready < len(executions)-1
	if !errors.Is(err, sched.ErrBreakerOpen) {
		err = sched.ErrNotBegun
	}
	for i := ready + 1; i < len(executions); i++ {
		executions[i].err = err
	}
	return executions
}

// complete runs what a job has left after its first call.
func (b *batch) complete(x *execution) {
	if x.err == nil {
		x.err = x.attempt.Finish(b.ctx, b)
		b.progressed.Store(true)
	}
}
