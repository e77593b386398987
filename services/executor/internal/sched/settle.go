package sched

import (
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// NeedsVotes reports whether an attempt's receipt may be settled only with the validators' quorum.
func NeedsVotes(attempt *interpret.Attempt) bool {
	return attempt.Requirement.NeedsVotes() && attempt.Reads.Values[ledger.ValidatorsKey] != nil
}

// endAttempt settles a job, or decides what else becomes of it.
func (s *Scheduler) endAttempt(event *AttemptEnded) {
	job, attempt := event.Job, event.Attempt
	assert(job.state == Running, "only a running job has an attempt")
	if attempt != nil && (event.Err == nil || attempt.Receipt.CPUMicros > 0) {
		s.chargeCalls(job, time.Duration(attempt.Receipt.CPUMicros)*time.Microsecond)
	}
	switch {
	case event.Err != nil:
		s.fail(event)
	case NeedsVotes(attempt) && !event.HasQuorum:
		// Only the attempt showed that the job reaches a guarded contract.
		job.guarded = true
		job.learn(attempt)
		s.retry(job)
	case s.isStale(&event.Result):
		s.retryStale(job, attempt)
	default:
		if reserved := s.reservationAgainst(job, attempt.Receipt.Writes); reserved != nil {
			s.giveWay(job, attempt, reserved)
		} else {
			s.settle(&event.Result)
		}
	}
}

// isStale reports whether an attempt might do something else if it ran now.
func (s *Scheduler) isStale(result *Result) bool {
	return !result.ReadsHold || result.Attempt.Rules != s.ledger.rules
}

// settle gives a job the next place in the ledger.
func (s *Scheduler) settle(result *Result) {
	job, receipt := result.Job, &result.Attempt.Receipt
	s.move(job, Settled)
	job.wait, job.footprint = wait{}, nil

	s.ledger.rules = receipt.Rules
	s.ledger.receiptBytes += int64(result.ReceiptBytes)
	if set, changed := chain.ValidatorsAfter(receipt); changed {
		s.ledger.hasValidators = len(set) > 0
	}
	entry := settlement{job: job, bytes: len(job.Request.Body) + result.ReceiptBytes, endsBlock: receipt.EndsBlock()}
	for i := range receipt.Writes {
		switch key := receipt.Writes[i].Key; key.Contract {
		case ledger.ScheduleContract:
			if ledger.DueRange.Contains(key.Key) {
				entry.dueWrites = append(entry.dueWrites, receipt.Writes[i])
			}
		case ledger.ContractsContract:
			if name, isRecord := strings.CutPrefix(key.Key, ledger.ContractKey("").Key); isRecord {
				s.noteContractChanged(name)
			} else if index, isFilling := strings.CutPrefix(key.Key, system.FillingPrefix); isFilling {
				name, _, _ := strings.Cut(index, ":")
				s.noteUpgraded(name)
			}
		}
	}
	s.settleBulk(job, entry.bytes)
	s.writes.add(entry)
	s.effects.Settled, s.effects.WakeWriter = true, true
}

func (s *Scheduler) noteContractChanged(name string) {
	s.noteUpgraded(name)
	s.resetBreaker(name)
}

// retryStale counts toward neither the job's attempts nor the contract's breaker.
func (s *Scheduler) retryStale(job *Job, attempt *interpret.Attempt) {
	s.effects.Stale = true
	job.staleAttempts++
	job.learn(attempt)
	job.isReader = len(attempt.Receipt.Writes) == 0 || len(attempt.Reads.Ranges) > 0
	switch limit := s.config.ExecutionTimeout; {
	case job.took > limit:
		job.longAttempts++
		if job.longAttempts == starvingAfter && job.abortCause == nil {
			job.abortCause = contended(job, limit)
		}
	case job.took > quickAttempt && job.isStarving():
		s.slowTurns.offer(job)
	}
	s.retry(job)
}

// retry queues a running job again, unless it is to be aborted. The end of its batch dispatches, so
// that the jobs which it hands back can go together.
func (s *Scheduler) retry(job *Job) {
	if job.abortCause != nil {
		s.abort(job, *job.abortCause)
		return
	}
	l := s.enqueue(job)
	if l != nil && l.batches == 0 {
		s.dispatch(l) // the job has changed lanes, and no batch of the new one will end
	}
}
