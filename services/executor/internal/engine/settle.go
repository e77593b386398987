package engine

import (
	"bytes"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// conclude settles the turns in order, or decides what else becomes of its job.
func (e *Engine) conclude(r *run, view *state.Snapshot, turns []turn) {
	e.encode(view, turns)
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range turns {
		t := &turns[i]
		switch t.job.run = nil; {
		case t.err != nil:
			e.fail(r, view, t)
		case t.needsVotes() && t.votes == nil:
			t.job.guarded = true
			t.job.learn(t.attempt)
			e.requeue(t.job)
		case !e.holds(view, t):
			e.retryStale(t)
		case !e.giveWay(r, t):
			e.settle(t)
		}
	}
	r.left -= len(turns)
}

// holds reports whether an attempt would do the same if it ran now.
func (e *Engine) holds(view *state.Snapshot, t *turn) bool {
	return t.attempt.Rules == e.rules && view.Holds(&t.attempt.Reads, &t.attempt.Receipt)
}

// encode does for the turns that have a receipt what need not be done under the lock.
func (e *Engine) encode(view *state.Snapshot, turns []turn) {
	keys := make([]ledger.Key, 0, 2*len(turns))
	for i := range turns {
		if t := &turns[i]; t.err == nil {
			for _, write := range t.attempt.Receipt.Writes {
				keys = append(keys, write.Key)
			}
		}
	}
	bases, err := view.ManyVersions(e.ctx, keys...)
	scratch := make([]byte, 0, 2048)
	for i := range turns {
		switch t := &turns[i]; {
		case t.err != nil:
		case err != nil:
			t.err, t.crowded = err, len(turns) > 1
		default:
			count := len(t.attempt.Receipt.Writes)
			t.bases, bases = bases[:count:count], bases[count:]
			scratch = t.attempt.Receipt.Append(scratch[:0])
			t.leaf = bytes.Clone(scratch)
		}
	}
}

// settle gives a transaction the next place in the ledger.
func (e *Engine) settle(t *turn) {
	job, receipt := t.job, new(t.attempt.Receipt) // a copy, so that the rest of the attempt can be freed
	job.phase, job.wait, job.last = settled, wait{}, nil
	job.outcome = Outcome{Receipt: receipt, Leaf: t.leaf, Position: e.parts.Chain.State.Apply(receipt, t.leaf, t.bases)}
	e.rules = receipt.Rules
	e.settledBytes += int64(len(t.leaf))
	set, changesValidators := chain.ValidatorsAfter(receipt)
	if changesValidators {
		e.guarding = len(set) > 0
	}
	for _, write := range receipt.Writes {
		if write.Contract != ledger.ContractsContract {
			continue
		}
		if name, isRecord := strings.CutPrefix(write.Key.Key, ledger.ContractKey("").Key); isRecord {
			e.redefined, e.rescheduled = true, true
			e.contractChanges++
			e.renewGate(name)
		}
	}
	e.uncommitted.add(settlement{
		job: job, votes: t.votes, endsBlock: receipt.EndsBlock(),
		entry: store.Entry{Transaction: job.Transaction, Receipt: receipt, Leaf: t.leaf, Replaced: t.bases, Idempotency: job.Idempotency},
	})
	e.wakeCommitter()
}

func (e *Engine) retryStale(t *turn) {
	e.metrics.stale.Inc()
	t.job.staleness++
	t.job.learn(t.attempt)
	e.requeue(t.job)
}

// requeue gives a job another attempt, unless it is to be aborted.
func (e *Engine) requeue(job *Job) {
	if job.abortion != nil {
		e.abort(job, *job.abortion)
	} else if l := e.enqueue(job); l.runs == 0 {
		e.dispatch(l) // otherwise the end of a run does, with all that it hands back
	}
}
