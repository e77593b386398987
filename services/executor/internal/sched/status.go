package sched

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// Why a job is pending, as the API shows it. These words decide nothing.
const (
	reasonQueued     = "queued"
	reasonRunning    = "running"
	reasonRetrying   = "retrying"
	reasonBreaker    = "breaker_open"
	reasonQuorum     = "awaiting_quorum"
	reasonCommitting = "committing"
)

func (c waitCause) reason() string {
	return [...]string{
		forRetry: reasonRetrying, forBreaker: reasonBreaker, forValidators: reasonQuorum, forReservation: reasonQueued,
	}[c]
}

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

// Describe returns a job's status, given the validators that are there now.
func (j *Job) Describe(validators quorum.Presence) Pending {
	pending := Pending{
		ID: j.Request.ID, Status: ledger.StatusPending, Sender: j.Request.Sender,
		Contract: cmp.Or(j.wait.contract, j.contract()), Attempts: j.failedAttempts,
		AcceptedAt: j.AcceptedAt, Seq: j.seq,
	}
	switch {
	case j.state == Offered || j.state == Queued:
		pending.Reason = reasonQueued
	case j.state == Running && j.batch.voting:
		pending.Reason = reasonQuorum
	case j.state == Running || j.state == Aborting:
		pending.Reason = reasonRunning
	case j.state == Waiting:
		pending.Reason, pending.Detail = j.wait.cause.reason(), j.wait.detail
		// Validators come and go while the job waits.
		if missing := validators.Lacking(&j.wait.needs); missing != nil {
			pending.Detail = missing.Error()
		}
	default:
		pending.Reason = reasonCommitting
	}
	return pending
}

// BreakerStatus shows one contract's circuit breaker.
type BreakerStatus struct {
	Contract    string    `json:"contract"`
	State       string    `json:"state"`
	Failures    int       `json:"failures"`
	Openings    int       `json:"openings"`
	Waiting     int       `json:"waiting"`
	RetryAt     time.Time `json:"retry_at,omitzero"`
	LastFailure string    `json:"last_failure,omitzero"`
	// Code is State as the metric shows it.
	Code breaker.State `json:"-"`
}

// Breakers lists those of the contracts that have run in this term, by name.
func (s *Scheduler) Breakers(now time.Time) []BreakerStatus {
	statuses := make([]BreakerStatus, 0, len(s.breakers))
	for _, name := range slices.Sorted(maps.Keys(s.breakers)) {
		b := s.breakers[name]
		statuses = append(statuses, BreakerStatus{
			Contract: name, State: b.State(now).String(), Code: b.State(now),
			Failures: b.Failures, Openings: b.Openings,
			Waiting: s.load.byContract[name].jobs, RetryAt: b.RetryAt.UTC(), LastFailure: b.lastFailure,
		})
	}
	return statuses
}

// IsOpen reports whether a contract's breaker keeps everybody out.
func (s *Scheduler) IsOpen(contract string, now time.Time) bool {
	b := s.breakers[contract]
	return b != nil && b.State(now) == breaker.Open
}

// Rules returns those of the settled state.
func (s *Scheduler) Rules() ledger.Rules { return s.ledger.rules }

// Batches returns those that are under way, without dry runs. The next step changes the slice.
func (s *Scheduler) Batches() []*Batch { return s.batches }

// Backlog counts the jobs that only wait their turn, and not for a contract that is slow or failing.
func (s *Scheduler) Backlog() int {
	count := s.load.total.jobs - len(s.waiting)
	for _, l := range s.lanes.all {
		if l.batchSize() == 1 || l.batches > l.pacedBatches {
			count -= len(l.queue)
		}
	}
	return count
}

// AwaitingQuorum counts the jobs that wait because too few validators are there.
func (s *Scheduler) AwaitingQuorum() (count int) {
	for _, job := range s.waiting {
		if job.wait.cause == forValidators {
			count++
		}
	}
	return count
}

// Hold returns what holds a scheduled action, or nil.
func (s *Scheduler) Hold(dueKey string) *Hold {
	if last := s.timetable.tries[dueKey]; last != nil {
		return last.hold
	}
	return nil
}

// HeldActions counts the scheduled actions that are due and could not run.
func (s *Scheduler) HeldActions() int { return s.timetable.held }

// OldestDue returns the time of the earliest scheduled action that is due, or zero.
func (s *Scheduler) OldestDue() time.Time { return s.timetable.oldestDue }
