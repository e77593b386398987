package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
)

// Pending says why a transaction is in no block yet.
type Pending struct {
	ID         ledger.Hash   `json:"id"`
	Status     ledger.Status `json:"status"`
	Reason     string        `json:"reason"`
	Detail     string        `json:"detail,omitzero"`
	Sender     string        `json:"sender"`
	Contract   string        `json:"contract"`
	Attempts   int           `json:"attempts"`
	AcceptedAt time.Time     `json:"accepted_at"`
	// Seq orders the pending within one term.
	Seq uint64 `json:"-"`
}

// Describe returns a job's status while it is pending.
func (e *Engine) Describe(job *Job) Pending {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.describe(job)
}

func (e *Engine) describe(job *Job) Pending {
	pending := Pending{
		ID: job.ID, Status: ledger.StatusPending, Reason: reasonCommitting, Sender: job.Sender,
		Contract: job.waitsFor(), Attempts: job.failures, AcceptedAt: job.acceptedAt, Seq: job.seq,
	}
	switch job.phase {
	case queued:
		pending.Reason = reasonQueued
	case executing:
		if pending.Reason = reasonRunning; job.run != nil && job.run.voting {
			pending.Reason = reasonQuorum
		}
	case waiting:
		pending.Reason, pending.Detail = job.wait.reason, job.wait.detail
		// Validators come and go while it waits.
		if missing := e.parts.Box.Present().Lacking(&job.wait.needs); missing != nil {
			pending.Detail = missing.Error()
		}
	}
	return pending
}

func (j *Job) waitsFor() string { return cmp.Or(j.wait.contract, j.contract()) }

// ListPending returns the oldest pending transactions after a Seq, of one contract or of all.
func (e *Engine) ListPending(contract string, after uint64, limit int) []Pending {
	var jobs []*Job
	e.mu.Lock()
	for _, job := range e.jobs {
		if job.seq > after && (contract == "" || job.contract() == contract || job.wait.contract == contract) {
			jobs = append(jobs, job)
		}
	}
	e.mu.Unlock()
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.seq, b.seq) })
	list := make([]Pending, min(limit, len(jobs)))
	for i := range list {
		list[i] = e.Describe(jobs[i])
	}
	return list
}

// Breaker shows one contract's circuit breaker.
type Breaker struct {
	Contract    string    `json:"contract"`
	State       string    `json:"state"`
	Failures    int       `json:"failures"`
	Openings    int       `json:"openings"`
	Waiting     int       `json:"waiting"`
	RetryAt     time.Time `json:"retry_at,omitzero"`
	LastFailure string    `json:"last_failure,omitzero"`

	state breaker.State
}

// Breakers lists those of the contracts that have run in this term, by name.
func (e *Engine) Breakers() []Breaker {
	e.mu.Lock()
	defer e.mu.Unlock()
	list, now := make([]Breaker, 0, len(e.gates)), time.Now()
	for name, g := range e.gates {
		state := g.State(now)
		list = append(list, Breaker{
			Contract: name, State: state.String(), state: state, Failures: g.Failures, Openings: g.Openings,
			Waiting: e.load.byContract[name], RetryAt: g.RetryAt.UTC(), LastFailure: g.lastFailure,
		})
	}
	slices.SortFunc(list, func(a, b Breaker) int { return cmp.Compare(a.Contract, b.Contract) })
	return list
}
