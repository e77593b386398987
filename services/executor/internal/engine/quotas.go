package engine

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// Quotas holds accounts to their quotas in the work that admission does not see. Its methods must be quick.
type Quotas interface {
	// Start counts a scheduled action toward a rate, or returns why it must wait.
	Start(payer string, now time.Time) *ledger.Error
	// Ran counts a transaction's inline actions and notifications toward a rate.
	Ran(payer string, actions int, now time.Time)
	// Stop returns why a transaction that is waiting may no longer run, or nil.
	Stop(payer string, tx *ledger.Transaction, scheduled bool) *ledger.Error
}

type noQuotas struct{}

func (noQuotas) Start(string, time.Time) *ledger.Error                { return nil }
func (noQuotas) Ran(string, int, time.Time)                           {}
func (noQuotas) Stop(string, *ledger.Transaction, bool) *ledger.Error { return nil }

// stopForQuota returns the error that a job is handed back with, if a quota keeps it from running.
func (e *Engine) stopForQuota(job *Job, now time.Time) error {
	payer, scheduled := job.planned.Payer, job.Auth == ledger.AuthSchedule
	cause := e.parts.Quotas.Stop(payer, job.Transaction, scheduled)
	if cause == nil && scheduled && !job.countedInRate {
		job.countedInRate = true
		cause = e.parts.Quotas.Start(payer, now)
	}
	if cause == nil {
		return nil
	}
	return &sched.OverQuota{Cause: *cause}
}

func (e *Engine) countFurtherActions(job *Job, receipt *ledger.Receipt) {
	if further := len(receipt.Actions) - len(job.Actions); further > 0 {
		e.parts.Quotas.Ran(job.planned.Payer, further, receipt.Time)
	}
}
