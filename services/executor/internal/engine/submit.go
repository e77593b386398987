package engine

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// MaxPendingPerContract bounds one contract's transactions that are accepted and not yet durable.
const MaxPendingPerContract = sched.MaxPendingPerContract

// Room returns the 429 problem if count more transactions for a contract would be refused, whoever sent them.
// It lets a caller refuse before it spends time on signatures.
func (e *Engine) Room(contract string, count int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return overloaded(e.scheduler.Room(contract, count))
}

func overloaded(refusal error) error {
	if refusal == nil {
		return nil
	}
	return problem.New(http.StatusTooManyRequests, "overloaded", "%v; try again", refusal)
}

// Submit accepts jobs in order. It returns nil if it accepted all, and otherwise an error for each,
// which is nil for those that it did. The caller has made sure that no other has their dedup keys.
func (e *Engine) Submit(jobs ...*Job) (refusals []error) {
	now := e.clock.now()
	for _, job := range jobs {
		e.prepare(job, now)
	}
	return e.offer(jobs)
}

func (e *Engine) prepare(job *Job, acceptedAt time.Time) {
	job.done, job.blocked = make(chan struct{}), make(chan struct{})
	job.planned = sched.NewJob(&job.Request, acceptedAt, job)
	job.planned.Admin = e.isAdminsChange(&job.Request, acceptedAt)
	// The secret keeps a sender from trying ids for a seed that suits it.
	job.Seed = e.seedOf("indenture/seed/v1\n", job.ID)
}

func (e *Engine) seedOf(purpose string, id ledger.Hash) ledger.Hash {
	b := append(append(make([]byte, 0, 128), purpose...), (*e.key.Load())[:32]...)
	return sha256.Sum256(append(append(b, e.parts.Entropy[:]...), id[:]...))
}

// EnvelopeKey derives the key with which a Fabric envelope hides its claims. A standby derives the same.
func (e *Engine) EnvelopeKey(salt ledger.Hash) ledger.Hash {
	return ledger.SecretOf(ledger.Hash((*e.key.Load())[:32]), "envelope-key", salt[:])
}

// adminActions are those that stop a greedy account. Creating is not among them: it can wait, and comes in bulk.
var adminActions = map[string][]string{
	ledger.AccountsContract:  {"add_key", "revoke_key", "grant_role", "revoke_role", "reset_admin", "recover"},
	ledger.ContractsContract: {"update", "disable", "enable"},
	ledger.FabricContract:    {"set_msp"},
	ledger.ScheduleContract:  {"cancel"},
	ledger.LedgerContract:    {"set_quota", "reset_quota"},
}

// isAdminsChange reports whether a request has only adminActions, from an admin or from the ledger itself.
func (e *Engine) isAdminsChange(request *interpret.Request, now time.Time) bool {
	for i := range request.Actions {
		action := &request.Actions[i]
		if !ledger.IsSystemName(action.Contract) || !slices.Contains(adminActions[action.Contract], action.Action) {
			return false
		}
	}
	if request.Auth == ledger.AuthSchedule {
		return false
	}
	view := e.parts.Chain.State.Durable()
	defer view.Close()
	var account ledger.Account
	_, err := chain.Read(e.ctx, view, ledger.AccountKey(request.Sender), &account)
	return request.Sender == ledger.SystemAccount || err == nil && account.HasRole(ledger.RoleAdmin, now)
}

// offer is Submit for jobs that are prepared.
func (e *Engine) offer(jobs []*Job) (refusals []error) {
	if len(jobs) == 0 {
		return nil
	}
	planned := make([]*sched.Job, len(jobs))
	for i, job := range jobs {
		planned[i] = &job.planned
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return slices.Repeat([]error{ErrStopped}, len(jobs))
	}
	refusals = e.step(sched.Submitted{Jobs: planned}, e.parts.Machine.Now()).Refusals
	for i, job := range jobs {
		if refusals == nil || refusals[i] == nil {
			e.jobs.add(job)
		} else {
			refusals[i] = overloaded(refusals[i])
		}
	}
	return refusals
}

// restore queues the transactions that an earlier term stored.
func (e *Engine) restore(ctx context.Context, pending []chain.Pending) error {
	view, rules := e.latest()
	defer view.Close()
	jobs := make([]*Job, len(pending))
	for i, stored := range pending {
		jobs[i] = &Job{
			Request:     interpret.Request{Transaction: stored.Transaction, Auth: stored.Auth, KeyID: stored.KeyID},
			Idempotency: stored.Idempotency,
		}
		// The attempt repeats any refusal. But without the store, Admit cannot tell whether the request is private.
		err := e.parts.Interpreter.Admit(ctx, view, rules, &jobs[i].Request)
		if errors.Is(err, chain.ErrUnavailable) {
			return err
		}
	}
	for i, job := range jobs {
		if job.Signature != nil {
			job.Private = job.IsBlind() // the first verdict chose its id, and validators derive that from the verdict
		}
		e.prepare(job, pending[i].AcceptedAt.UTC())
		e.mu.Lock()
		e.jobs.add(job)
		e.step(sched.Restored{Job: &job.planned}, e.parts.Machine.Now())
		e.mu.Unlock()
	}
	return nil
}

// Await returns when every job is durable or waits for an open breaker, or when ctx ends.
func (e *Engine) Await(ctx context.Context, jobs ...*Job) {
	for _, job := range jobs {
		if !job.isDone() && ctx.Err() == nil && e.ctx.Err() == nil {
			e.parts.Machine.Wait(machine.Forever, job.done, job.blocked, ctx.Done(), e.ctx.Done())
		}
	}
}

// StorePending returns nil once every job will survive a crash, in a block or among the pending.
func (e *Engine) StorePending(ctx context.Context, timeout time.Duration, jobs ...*Job) error {
	var stored chan struct{}
	for _, job := range jobs {
		if !job.isDone() && job.Auth != ledger.AuthSchedule {
			stored = e.requestStore(job)
		}
	}
	if stored == nil {
		return nil
	}
	switch e.parts.Machine.Wait(timeout, stored, ctx.Done(), e.ctx.Done()) {
	case 0:
		return nil
	case 1:
		return ctx.Err()
	case 2:
		return ErrStopped
	default:
		return context.DeadlineExceeded
	}
}

// requestStore returns a channel that is closed once the job, and all asked for before it, are stored.
func (e *Engine) requestStore(job *Job) chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.nextStore == nil {
		e.nextStore = make(chan struct{})
	}
	e.step(sched.StoreRequested{Job: &job.planned}, e.parts.Machine.Now())
	return e.nextStore
}
