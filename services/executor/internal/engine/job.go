package engine

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Job is one transaction on its way into a block. Its exported fields are set before Submit.
type Job struct {
	interpret.Request
	Idempotency *chain.Idempotency

	// countedInRate is set once a scheduled action has had a first attempt.
	countedInRate bool

	planned sched.Job
	done    chan struct{} // closed once the scheduler has finished with it
	blocked chan struct{} // closed once it has met an open breaker
	outcome Outcome
	// replaced and votes are kept for its block, from when it settles.
	replaced []state.Version
	votes    *[]ledger.Vote
}

func jobOf(planned *sched.Job) *Job { return planned.Owner.(*Job) }

// Outcome is a durable transaction.
type Outcome struct {
	Receipt            *ledger.Receipt
	Leaf               []byte
	BlockNum, Position int64
}

// Done is closed once the job is durable.
func (j *Job) Done() <-chan struct{} { return j.done }

// Outcome returns nil until the job is durable, and for a scheduled action that was cancelled or is held.
func (j *Job) Outcome() *Outcome {
	if !j.isDone() || j.outcome.Receipt == nil {
		return nil
	}
	return &j.outcome
}

func (j *Job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// dedupKeys yields the keys that no other transaction may have: its nonce and its idempotency key.
func (j *Job) dedupKeys(yield func(chain.DedupKey) bool) {
	if j.Signature != nil && !yield(j.NonceKey()) {
		return
	}
	if j.Idempotency != nil {
		yield(j.Idempotency.Scope)
	}
}

// jobIndex finds the jobs that are not yet durable.
type jobIndex struct {
	byID       map[ledger.Hash]*Job
	byDedupKey map[chain.DedupKey]*Job
}

func newJobIndex() jobIndex {
	return jobIndex{byID: map[ledger.Hash]*Job{}, byDedupKey: map[chain.DedupKey]*Job{}}
}

func (x jobIndex) add(job *Job) {
	x.byID[job.ID] = job
	for key := range job.dedupKeys {
		x.byDedupKey[key] = job
	}
}

func (x jobIndex) remove(job *Job) {
	delete(x.byID, job.ID)
	for key := range job.dedupKeys {
		delete(x.byDedupKey, key)
	}
}

// Find returns the job of a transaction, or nil if it is durable or unknown.
func (e *Engine) Find(id ledger.Hash) *Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs.byID[id]
}

// FindByDedupKeys returns the jobs that have any of the keys.
func (e *Engine) FindByDedupKeys(keys []chain.DedupKey) map[chain.DedupKey]*Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	found := map[chain.DedupKey]*Job{}
	for _, key := range keys {
		if job := e.jobs.byDedupKey[key]; job != nil {
			found[key] = job
		}
	}
	return found
}
