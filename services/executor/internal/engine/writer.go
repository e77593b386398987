package engine

import (
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// writeAlways is the only goroutine that writes to the store. An error ends the term.
func (e *Engine) writeAlways() error {
	for {
		e.parts.Machine.Wait(machine.Forever, e.ctx.Done(), e.wakeWriter)
		if err := e.ctx.Err(); err != nil {
			return err
		}
		if err := e.commitBlock(); err != nil {
			return err
		}
		if err := e.writePending(); err != nil {
			return err
		}
	}
}

func (e *Engine) commitBlock() error {
	jobs := e.tell(sched.BlockWanted{}).Block
	if len(jobs) == 0 {
		return nil
	}
	started := e.parts.Machine.Now()
	entries, votes := contentsOf(jobs)
	block := e.parts.Chain.Seal(entries, votes, *e.key.Load())
	if err := e.parts.Chain.Commit(e.ctx, block); err != nil {
		return err
	}
	e.metrics.committed(block, e.parts.Machine.Now().Sub(started))
	for _, planned := range jobs {
		job := jobOf(planned)
		job.outcome.BlockNum, job.replaced, job.votes = block.Num, nil, nil
	}
	e.tell(sched.BlockCommitted{LedgerTime: e.clock.now()})
	return e.takeUpNewKey()
}

// takeUpNewKey follows a block that replaced the executor's key.
func (e *Engine) takeUpNewKey() error {
	keys := e.parts.Chain.Tip().ExecutorKeys
	if len(keys) == 0 || keys.Newest().Equal(e.key.Load().Public()) {
		return nil
	}
	if e.parts.NextKey == nil {
		return errors.New("the executor's key has been replaced")
	}
	key, err := e.parts.NextKey(keys)
	if err == nil {
		e.key.Store(&key)
	}
	return err
}

// contentsOf returns the entries of a block, and the votes of each batch that they came from, once.
func contentsOf(jobs []*sched.Job) (entries []chain.Entry, votes []ledger.Vote) {
	entries = make([]chain.Entry, len(jobs))
	var included []*[]ledger.Vote
	for i, planned := range jobs {
		job := jobOf(planned)
		entries[i] = chain.Entry{
			Transaction: job.Transaction, Receipt: job.outcome.Receipt, Leaf: job.outcome.Leaf,
			Replaced: job.replaced, Idempotency: job.Idempotency, WasPending: planned.Stored(),
		}
		if job.votes != nil && !slices.Contains(included, job.votes) {
			included = append(included, job.votes)
			votes = append(votes, *job.votes...)
		}
	}
	return entries, votes
}

func (e *Engine) writePending() error {
	jobs, stored := e.takePending()
	if len(jobs) > 0 {
		rows := make([]chain.Pending, len(jobs))
		for i, planned := range jobs {
			job := jobOf(planned)
			rows[i] = chain.Pending{
				Transaction: job.Transaction, Auth: job.Auth, KeyID: job.KeyID,
				Idempotency: job.Idempotency, AcceptedAt: planned.AcceptedAt,
			}
		}
		if err := e.parts.Chain.SavePending(e.ctx, rows); err != nil {
			return err
		}
	}
	if stored != nil {
		close(stored)
	}
	return nil
}

func (e *Engine) takePending() (jobs []*sched.Job, stored chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	stored, e.nextStore = e.nextStore, nil
	return e.step(sched.PendingWanted{}, e.parts.Machine.Now()).Store, stored
}
