package sched

import (
	"fmt"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// abort has a job that is in no lane given a receipt without effects. A scheduled action gets no
// receipt, since that would use it up: it is held, and tried again later.
func (s *Scheduler) abort(job *Job, cause ledger.Error) {
	s.move(job, Aborting)
	job.abortCause = &cause
	if job.Request.Auth == ledger.AuthSchedule {
		s.finish(job, Held)
		return
	}
	s.effects.Abort = append(s.effects.Abort, Abort{job, cause})
}

func (s *Scheduler) endAbort(result *Result) {
	job := result.Job
	assert(job.state == Aborting, "only a job that is being aborted gets such a receipt")
	if result.Err != nil || s.isStale(result) {
		s.postpone(job, wait{cause: forRetry, detail: job.abortCause.Error(), until: s.now.Add(outagePause)})
		return
	}
	s.settle(result)
}

func (s *Scheduler) expire(job *Job) {
	message := "it expired before it could run"
	if why := job.wait; why.cause != notWaiting {
		message = fmt.Sprintf("it expired while it waited (%s: %s)", why.cause.reason(), why.detail)
	} else if job.isStarving() {
		message += ": " + job.describeStale()
	}
	s.abort(job, ledger.Error{Code: "expired", Message: message, Contract: job.wait.contract})
}

// tooSlow ends a job whose snapshot would keep too much in memory.
func tooSlow(ran time.Duration) *ledger.Error {
	return &ledger.Error{Code: "too_slow", Message: fmt.Sprintf(
		"it had run for %s when the ledger had gained %d MiB of receipts, which is the limit; "+
			"send its actions in several transactions", ran.Round(time.Second), maxWorkingLagBytes>>20)}
}

// contended ends a job that needs its keys left alone for longer than others give way.
func contended(job *Job, limit time.Duration) *ledger.Error {
	return &ledger.Error{Code: "contended", Message: fmt.Sprintf(
		"%s; its calls take %s, and others give way for at most %s", job.describeStale(),
		job.took.Round(time.Millisecond), limit)}
}

func (s *Scheduler) expireAll(ledgerTime time.Time) {
	for _, job := range s.withdraw(func(job *Job) bool { return job.Expired(ledgerTime) }) {
		s.expire(job)
	}
}

// withdraw returns the chosen jobs among the queued and the waiting, oldest first, and takes them
// out of their lanes. The caller must abort them. It leaves out those that already have a cause.
func (s *Scheduler) withdraw(chosen func(*Job) bool) (jobs []*Job) {
	for _, l := range s.lanes.all {
		jobs = l.remove(jobs, chosen)
	}
	for _, job := range s.waiting {
		if job.abortCause == nil && chosen(job) {
			jobs = append(jobs, job)
		}
	}
	slices.SortFunc(jobs, bySeq)
	return jobs
}
