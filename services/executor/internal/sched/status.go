package sched

import (
	"cmp"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// Why a job is pending, as the API shows it. These words decide nothing.
const (
	reasonQueued     = "queued"
	reasonRunning    = "running"
	reasonRetrying   = "retrying"
	reasonBreaker    = "breaker_open"
	reasonQuorum     = "awaiting_quorum"
	reasonUpgrade    = "awaiting_upgrade"
	reasonCommitting = "committing"
)

func (c waitCause) reason() string {
	return [...]string{
		forRetry: reasonRetrying, forBreaker: reasonBreaker, forValidators: reasonQuorum, forReservation: reasonQueued,
		forShare: reasonQueued, forUpgrade: reasonUpgrade,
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
func (s *Scheduler) Describe(j *Job, validators quorum.Presence) Pending {
	pending := Pending{
		ID: j.Request.ID, Status: ledger.StatusPending, Sender: j.Request.Sender,
		Contract: cmp.Or(j.wait.contract, j.contract()), Attempts: j.failedAttempts,
		AcceptedAt: j.AcceptedAt, Seq: j.seq,
	}
	switch {
	case j.state == Offered || j.state == Queued:
		pending.Reason, pending.Detail = reasonQueued, s.describeTurn(j)
	case j.state == Running && j.batch.voting:
		pending.Reason = reasonQuorum
	case j.state == Running:
		pending.Reason, pending.Detail = reasonRunning, s.describeTurn(j)
	case j.state == Aborting:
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

func (j *Job) describeStale() string {
	return fmt.Sprintf("others changed what it had read during %d attempts", j.staleAttempts)
}

// describeTurn says what holds up a job that is queued or running, if anything does.
func (s *Scheduler) describeTurn(job *Job) string {
	switch {
	case job.state == Running && job.isStarving() && job.batch.Reserved && job.batch.reservation.only == nil:
		return job.describeStale() + "; they now give way to it"
	case job.isStarving():
		return job.describeStale() + "; it tries again until it is its turn to have them give way"
	case job.staleAttempts > 0:
		return job.describeStale()
	case job.state == Running:
		return ""
	case s.writes.full() && !job.Admin:
		return "two blocks are waiting for the database"
	case job.state == Queued && job.flow.batches > 0:
		return fmt.Sprintf("%s has %d transactions queued for %s, and %d batches of them running",
			job.Payer, job.flow.queued, job.route, job.flow.batches)
	default:
		return "it waits for its turn, or for calls that want the same keys"
	}
}

// Rules returns those of the settled state.
func (s *Scheduler) Rules() ledger.Rules { return s.ledger.rules }

// Batches returns those that are under way, without dry runs. The next step changes the slice.
func (s *Scheduler) Batches() []*Batch { return s.batches }

// Backlog counts the jobs that only wait their turn, and not for a contract that is slow or failing.
func (s *Scheduler) Backlog() int {
	count := s.load.jobs() - len(s.waiting)
	for _, l := range s.lanes.all {
		if l.aside != "" || l.batchSize() == 1 || l.batches > l.pacedBatches {
			count -= len(l.queue)
		} else {
			// What a lane cannot run within a second waits for its contract, and says nothing of the ledger's load.
			count -= max(len(l.queue)-maxPacedFullBatches*int(time.Second/l.perCall), 0)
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
	if last := s.timetable.actions[dueKey]; last != nil {
		return last.hold
	}
	return nil
}

// HeldActions counts the scheduled actions that are due and could not run, up to maxHeldPerGroup of each group.
func (s *Scheduler) HeldActions() int { return s.timetable.heldCount }

// OldestDue returns the time of the earliest scheduled action that is due, or zero.
func (s *Scheduler) OldestDue() time.Time { return s.timetable.oldestDue }
