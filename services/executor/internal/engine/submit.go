package engine

import (
	"context"
	"crypto/sha256"
	"net/http"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// Bounds on the transactions that are accepted and not yet durable. One contract can take only
// half, so that its trouble leaves room for the others.
const (
	MaxPending            = 32768
	MaxPendingPerContract = MaxPending / 2
	MaxPendingBytes       = 64 << 20
)

// load counts the jobs.
type load struct {
	bytes           int
	byContract      map[string]int
	bytesByContract map[string]int
}

func (l *load) add(job *Job, sign int) {
	name := job.contract()
	l.bytes += sign * len(job.Body)
	l.bytesByContract[name] += sign * len(job.Body)
	if l.byContract[name] += sign; l.byContract[name] == 0 {
		delete(l.byContract, name)
		delete(l.bytesByContract, name)
	}
}

// Room returns the 429 problem unless count more transactions for a contract would be accepted now.
// It lets a caller refuse before it spends time on signatures.
func (e *Engine) Room(contract string, count int) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.room(contract, count)
}

// Backlog counts the jobs that only wait their turn, and not for a contract that is slow or failing.
func (e *Engine) Backlog() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	count := len(e.jobs) - len(e.waiting)
	for _, l := range e.lanes {
		if l.runSize() == 1 || l.runs > l.paced {
			count -= len(l.queue)
		}
	}
	return count
}

func (e *Engine) room(contract string, count int) error {
	switch {
	case e.load.byContract[contract]+count > MaxPendingPerContract || e.load.bytesByContract[contract] > MaxPendingBytes/2:
		return problem.New(http.StatusTooManyRequests, "overloaded", "%d transactions are waiting for %s; try again", e.load.byContract[contract], contract)
	case len(e.jobs)+count > MaxPending || e.load.bytes > MaxPendingBytes:
		return problem.New(http.StatusTooManyRequests, "overloaded", "%d transactions are waiting; try again", len(e.jobs))
	}
	return nil
}

// Submit accepts jobs in order. It returns nil if it accepted all, and otherwise an error for each,
// which is nil for those that it did. The caller has made sure that no other bears their marks.
func (e *Engine) Submit(jobs ...*Job) (refusals []error) {
	now := e.clock.now()
	for _, job := range jobs {
		e.prepare(job)
		job.acceptedAt = now
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	var touched []*lane
	for i, job := range jobs {
		err := e.room(job.contract(), 1)
		if e.ctx.Err() != nil {
			err = ErrStopped
		}
		if err != nil {
			if refusals == nil {
				refusals = make([]error, len(jobs))
			}
			refusals[i] = err
		} else if l := e.accept(job); !slices.Contains(touched, l) {
			touched = append(touched, l)
		}
	}
	for _, l := range touched {
		e.dispatch(l)
	}
	return refusals
}

// Bearers returns the jobs that bear any of the marks.
func (e *Engine) Bearers(marks []store.Mark) map[store.Mark]*Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	bearers := map[store.Mark]*Job{}
	for _, mark := range marks {
		if job := e.marks[mark]; job != nil {
			bearers[mark] = job
		}
	}
	return bearers
}

// Find returns the job of a transaction, or nil if it is durable or unknown.
func (e *Engine) Find(id ledger.Hash) *Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.jobs[id]
}

func (e *Engine) prepare(job *Job) {
	job.done, job.stalled = make(chan struct{}), make(chan struct{})
	job.claims = claimsOf(job.Hints())
	// The secret keeps a sender from trying ids for a seed that suits it.
	b := append(append(make([]byte, 0, 96), "indenture/seed/v1\n"...), e.parts.Key[:32]...)
	job.Seed = sha256.Sum256(append(b, job.ID[:]...))
}

func (e *Engine) accept(job *Job) *lane {
	e.accepted++
	job.seq, job.guarded = e.accepted, job.Guarded && e.guarding
	e.jobs[job.ID] = job
	job.eachMark(func(mark store.Mark) { e.marks[mark] = job })
	e.load.add(job, +1)
	return e.enqueue(job)
}

// finish forgets a job and wakes its callers.
func (e *Engine) finish(job *Job) {
	job.phase = finished
	delete(e.jobs, job.ID)
	job.eachMark(func(mark store.Mark) { delete(e.marks, mark) })
	e.load.add(job, -1)
	close(job.done)
}

// restore queues the transactions that an earlier term stored, whatever room there is.
func (e *Engine) restore(ctx context.Context, parked []store.Pending) {
	view, rules := e.latest()
	defer view.Close()
	for _, stored := range parked {
		job := &Job{
			Request:     interpret.Request{Transaction: stored.Transaction, Auth: stored.Auth, KeyID: stored.KeyID},
			Idempotency: stored.Idempotency, acceptedAt: stored.AcceptedAt.UTC(), parked: true,
		}
		_ = e.parts.Interpreter.Admit(ctx, view, rules, &job.Request) // for its hints; the attempt repeats any refusal
		e.prepare(job)
		e.mu.Lock()
		e.accept(job)
		e.mu.Unlock()
	}
}
