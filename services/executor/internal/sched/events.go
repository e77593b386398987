package sched

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// Event is something that has happened outside the scheduler.
type Event interface{ isEvent() }

// Submitted offers new jobs, in order. Effects.Refusals answers it.
type Submitted struct{ Jobs []*Job }

// Restored hands over a job that an earlier term stored as pending. It is accepted whatever room
// there is, and the next Tick starts it.
type Restored struct{ Job *Job }

// DryRunRequested offers a new batch without jobs, which stands for a dry run or a query.
// Effects.Refusal answers it. If there is none, BatchEnded must follow.
type DryRunRequested struct{ Batch *Batch }

// CallRequested asks whether a batch may send calls to a contract's container. Effects.Refusal
// answers it. If there is none, CallEnded must follow.
type CallRequested struct {
	Batch *Batch
	// Calls are all for one contract. They must not change until CallEnded.
	Calls []contract.Call
}

// CallEnded says how the calls of a CallRequested went.
type CallEnded struct {
	Batch *Batch
	// Ended counts the calls, from the first, that the contract has ended.
	Ended int
	// Reported holds, by index, the failures with which it ended some of those.
	Reported map[int]*contract.Failure
	// Failure is the container's, in the next call: it crashed, hung or could not be started.
	Failure *contract.Failure
}

// Measured says how long the calls of each of a batch's jobs took, on average.
type Measured struct {
	Batch   *Batch
	PerCall time.Duration
}

// Progressed says that a call of the batch has ended since the last Tick.
type Progressed struct{ Batch *Batch }

// Voting says that a guarded batch begins or ends a wait for validators, or for the commit that
// they need. It is not overdue while it waits.
type Voting struct {
	Batch *Batch
	Waits bool
}

// Result is what came of making a receipt for a job.
type Result struct {
	Job *Job
	// Attempt is nil if Err is ErrExpired or an *OverQuota.
	Attempt *interpret.Attempt
	// Err is nil if the attempt has a receipt. Classify says what it can be.
	Err error
	// ReadsHold says that the attempt would read the same after all that is settled now.
	ReadsHold bool
	// ReceiptBytes is the size of the encoded receipt.
	ReceiptBytes int
}

// AttemptEnded hands back one job of a batch. Effects.Settled answers it.
type AttemptEnded struct {
	Result
	// HasQuorum is set if the validators have agreed with the receipt.
	HasQuorum bool
	// Crowded is set if Err may have been caused by another job of the batch.
	Crowded bool
}

// BatchEnded follows once all of a batch's jobs have been handed back.
type BatchEnded struct{ Batch *Batch }

// AbortEnded hands back a job of Effects.Abort. Effects.Settled answers it.
type AbortEnded struct{ Result }

// BlockWanted says that the writer is idle. Effects.Block answers it.
type BlockWanted struct{}

// BlockCommitted says that the last Effects.Block is durable.
type BlockCommitted struct{ LedgerTime time.Time }

// StoreRequested asks that a job survive a crash, because its caller is about to be told "pending".
type StoreRequested struct{ Job *Job }

// PendingWanted says that the writer is idle. Effects.Store answers it.
type PendingWanted struct{}

// DueListed begins the scan that Effects.Scan asked for, without actions, and then brings each page of
// Effects.List. Another Effects.List answers it, or else Effects.Load.
type DueListed struct{ Actions []ledger.Due }

// ScanEnded ends a scan.
type ScanEnded struct {
	// Failed is set if the state could not be read.
	Failed bool
	// Gone holds the keys of the actions in Effects.Load that are no longer scheduled.
	Gone []string
}

// Tick must come every TickInterval.
type Tick struct {
	LedgerTime time.Time
	Validators quorum.Presence
}

func (Submitted) isEvent()       {}
func (Restored) isEvent()        {}
func (DryRunRequested) isEvent() {}
func (CallRequested) isEvent()   {}
func (CallEnded) isEvent()       {}
func (Measured) isEvent()        {}
func (Progressed) isEvent()      {}
func (Voting) isEvent()          {}
func (AttemptEnded) isEvent()    {}
func (BatchEnded) isEvent()      {}
func (AbortEnded) isEvent()      {}
func (BlockWanted) isEvent()     {}
func (BlockCommitted) isEvent()  {}
func (StoreRequested) isEvent()  {}
func (PendingWanted) isEvent()   {}
func (DueListed) isEvent()       {}
func (ScanEnded) isEvent()       {}
func (Tick) isEvent()            {}
