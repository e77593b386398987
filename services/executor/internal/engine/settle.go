package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// report hands jobs back to the scheduler in order, and applies the writes of those that it settles.
func (e *Engine) report(view *state.Snapshot, executions []execution) {
	e.encode(view, executions)
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.parts.Machine.Now()
	for i := range executions {
		x := &executions[i]
		ended := sched.AttemptEnded{Result: e.resultOf(view, x), HasQuorum: x.votes != nil, Crowded: x.crowded}
		answer := e.step(ended, now)
		if answer.Settled {
			e.apply(x)
		}
	}
}

// abort makes a receipt without effects for a job.
func (e *Engine) abort(job *Job, cause ledger.Error) {
	view, rules := e.latest()
	defer view.Close()
	attempt := e.parts.Interpreter.Attempt(view, rules, &job.Request, e.clock.now())
	executions := []execution{{job: job, attempt: attempt}}
	x := &executions[0]
	x.err = x.attempt.Abort(e.ctx, cause)
	e.encode(view, executions)

	e.mu.Lock()
	defer e.mu.Unlock()
	answer := e.step(sched.AbortEnded{Result: e.resultOf(view, x)}, e.parts.Machine.Now())
	if answer.Settled {
		e.apply(x)
	}
}

// encode does for the executions that have a receipt what need not be done under the lock.
func (e *Engine) encode(view *state.Snapshot, executions []execution) {
	keys := make([]ledger.Key, 0, 2*len(executions))
	for i := range executions {
		if x := &executions[i]; x.err == nil {
			for _, write := range x.attempt.Receipt.Writes {
				keys = append(keys, write.Key)
			}
		}
	}
	bases, err := view.ManyVersions(e.ctx, keys...)
	scratch := make([]byte, 0, 2048)
	for i := range executions {
		switch x := &executions[i]; {
		case x.err != nil:
		case err != nil:
			x.err, x.crowded = err, len(executions) > 1
		default:
			count := len(x.attempt.Receipt.Writes)
			x.bases, bases = bases[:count:count], bases[count:]
			scratch = x.attempt.Receipt.Append(scratch[:0])
			x.leaf = bytes.Clone(scratch)
		}
	}
}

// resultOf checks an execution's reads. The caller holds mu until it has applied the writes.
func (e *Engine) resultOf(view *state.Snapshot, x *execution) sched.Result {
	result := sched.Result{Job: &x.job.planned, Attempt: x.attempt, Err: x.err, ReceiptBytes: len(x.leaf)}
	if x.attempt != nil {
		result.ReceiptBytes += x.attempt.Receipt.Parts.SizeBytes()
		result.ReadsHold = view.Holds(&x.attempt.Reads, &x.attempt.Receipt)
	}
	if x.err != nil && (errors.Is(x.err, chain.ErrUnavailable) || e.ctx.Err() != nil) {
		result.Err = fmt.Errorf("%w: %w", sched.ErrStoreDown, x.err)
	}
	return result
}

// apply puts a settled job's writes into the state, and keeps what its block needs. The caller holds mu.
func (e *Engine) apply(x *execution) {
	receipt := new(x.attempt.Receipt) // a copy, so that the rest of the attempt can be freed
	position := e.parts.Chain.State.Apply(receipt, x.leaf, x.bases)
	x.job.outcome = Outcome{Receipt: receipt, Leaf: x.leaf, Position: position}
	x.job.replaced, x.job.votes = x.bases, x.votes
	e.countFurtherActions(x.job, receipt)
}
