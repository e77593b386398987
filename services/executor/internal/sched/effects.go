package sched

import (
	"log/slog"

	"github.com/indenture/indenture/internal/ledger"
)

// Effects are what the caller must do after a step.
type Effects struct {
	// Start holds the batches to execute. Each job of one comes back in an AttemptEnded.
	Start []*Batch
	// Cancel holds the batches to break off. They still end as any other does.
	Cancel []*Batch
	// Abort holds the jobs to make a receipt without effects for. Each comes back in an AbortEnded.
	Abort []Abort
	// Recall names the contracts whose calls must stop waiting for room in a container.
	Recall []string
	// Blocked holds the jobs that have met an open breaker for the first time. Their callers should
	// stop waiting.
	Blocked []*Job
	// Finished holds the jobs that the scheduler has forgotten. Their callers may be answered.
	Finished []*Job
	// WakeWriter asks for a BlockWanted and then a PendingWanted, as soon as the writer is idle.
	WakeWriter bool
	// Scan asks for a look at the scheduled actions in the committed state: DueListed, and at last ScanEnded.
	Scan bool
	// Stale says that an attempt was thrown away because its reads were stale.
	Stale bool
	Log   []LogEntry

	Answer
}

// Answer is the part of the effects that concerns only the sender of the event. Unlike the rest,
// its slices are the caller's to keep.
type Answer struct {
	// Refusals is nil if every job was accepted. Otherwise it holds nil or an *Overload for each.
	Refusals []error
	// Refusal is ErrBreakerOpen or ErrTooManyDryRuns, or nil to go ahead.
	Refusal error
	// Settled says that the job has the next place in the ledger. Its writes must be in the state
	// before the ReadsHold of another event is worked out.
	Settled bool
	// Block holds the jobs to commit, in order. BlockCommitted must follow unless it is empty.
	Block []*Job
	// Store holds the jobs to store as pending, before the next block.
	Store []*Job
	// List is the page of scheduled actions that the scan needs next, or nil.
	List *DuePage
	// Load holds the actions to make jobs of. They come back in Submitted, with their DueKey.
	Load []ledger.Due
}

// Abort is a job that will not run, and why.
type Abort struct {
	Job   *Job
	Cause ledger.Error
}

// LogEntry is a line for the executor's log.
type LogEntry struct {
	Level   slog.Level
	Message string
	Attrs   []any
}

// reset keeps the slices' memory, so that a step seldom allocates.
func (e *Effects) reset() {
	empty(&e.Start)
	empty(&e.Cancel)
	empty(&e.Abort)
	empty(&e.Recall)
	empty(&e.Blocked)
	empty(&e.Finished)
	empty(&e.Log)
	e.WakeWriter, e.Scan, e.Stale = false, false, false
	e.Answer = Answer{}
}

func empty[T any](items *[]T) {
	if len(*items) > 0 {
		clear(*items)
		*items = (*items)[:0]
	}
}

func (s *Scheduler) log(level slog.Level, message string, attrs ...any) {
	s.effects.Log = append(s.effects.Log, LogEntry{level, message, attrs})
}
