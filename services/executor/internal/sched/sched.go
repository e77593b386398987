// Package sched decides how admitted transactions become blocks. It is a pure state machine: Step
// takes an event and the time, and returns what must be done. It has no goroutine, lock, clock or
// I/O, and nothing in it depends on the order of a map. Package engine does the work.
//
// A job is one transaction on its way into a block. It queues in the lane of the contracts that it
// calls, where senders take turns. The lane packs jobs into batches, which execute in parallel, each on a snapshot.
// One execution of a job is an attempt. An attempt whose reads still hold is settled, which gives
// the job its place in the ledger. Settled jobs are committed in blocks, one block at a time.
//
// The states of a job are in state.go, and what follows from a failed attempt is in failure.go.
// Whatever is bounded is shared among senders by one rule, fair.Allows, which leaves room for a newcomer.
package sched

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/services/executor/internal/breaker"
)

// Config holds the settings of one term of the executor.
type Config struct {
	// MaxAttempts bounds the attempts at a job that meets recoverable failures.
	MaxAttempts int
	Breaker     breaker.Config
	// ExecutionTimeout is how long one call of a contract may take.
	ExecutionTimeout time.Duration
	// CheckInvariants makes every step check the whole state. That is slow, and meant for tests.
	CheckInvariants bool
}

// Scheduler serves one term. It is not safe for concurrent use.
type Scheduler struct {
	config Config
	// now and effects belong to the step that is under way.
	now     time.Time
	effects Effects

	load      load
	lanes     lanes
	batches   list[*Batch]
	dryRuns   list[*Batch]
	reserving []*Batch // the batches that have a reservation, oldest first
	slowTurns slowTurns
	waiting   list[*Job]
	breakers  map[string]*contractBreaker
	ledger    settledLedger
	writes    writeQueue
	timetable timetable
	lastTick  lastTick
	// ordinary knows whose transactions of ordinary size are settling.
	ordinary fair.Activity[string]
}

// settledLedger is what the scheduler knows of the ledger after the last settled job.
type settledLedger struct {
	rules         ledger.Rules
	hasValidators bool
	// receiptBytes and contractChanges count from the start of the term.
	receiptBytes    int64
	contractChanges int
}

// New returns the scheduler for a ledger that is under these rules.
func New(config Config, rules ledger.Rules, hasValidators bool) *Scheduler {
	return &Scheduler{
		config:    config,
		load:      newLoad(),
		lanes:     lanes{byKey: map[laneKey]*lane{}},
		breakers:  map[string]*contractBreaker{},
		ledger:    settledLedger{rules: rules, hasValidators: hasValidators},
		timetable: newTimetable(),
	}
}

// Step takes in one event. Now comes from a clock that never goes back. The caller must carry out
// the effects before the next step, which overwrites them.
func (s *Scheduler) Step(event Event, now time.Time) *Effects {
	s.now = now
	s.effects.reset()
	switch event := event.(type) {
	case Submitted:
		s.submit(event)
	case Restored:
		event.Job.stored = true
		s.restore(event.Job)
	case DryRunRequested:
		s.startDryRun(event.Batch)
	case CallRequested:
		s.startCall(event)
	case CallEnded:
		s.endCall(event)
	case Measured:
		event.Batch.measureFirstCalls(event.PerCall)
	case Progressed:
		event.Batch.progressAt = now
	case Voting:
		event.Batch.voting, event.Batch.progressAt = event.Waits, now
	case AttemptEnded:
		s.endAttempt(&event)
	case BatchEnded:
		s.endBatch(event.Batch)
	case AbortEnded:
		s.endAbort(&event.Result)
	case BlockWanted:
		s.closeBlock()
	case BlockCommitted:
		s.finishBlock(event.LedgerTime)
	case StoreRequested:
		s.requestStore(event.Job)
	case PendingWanted:
		s.takePending()
	case DueListed:
		s.continueScan(event.Actions)
	case ScanEnded:
		s.endScan(event)
	case Tick:
		s.tick(event)
	default:
		panic("sched: Step does not know this event")
	}
	if s.config.CheckInvariants {
		s.checkInvariants()
	}
	return &s.effects
}
