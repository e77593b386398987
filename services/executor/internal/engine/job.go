package engine

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// Why a job is pending, as the API shows it.
const (
	reasonQueued     = "queued"
	reasonRunning    = "running"
	reasonRetrying   = "retrying"
	reasonBreaker    = "breaker_open"
	reasonQuorum     = "awaiting_quorum"
	reasonCommitting = "committing"
)

// maxPendingAge ends the wait of a transaction whose own expiry is far off, or that has none.
const maxPendingAge = 24 * time.Hour

type phase int

const (
	queued    phase = iota // in its lane
	executing              // in a run, or being given its receipt as aborted
	waiting                // for the periodic check to queue it again
	settled
	finished
)

// Job is one transaction on its way into a block. Its exported fields are set before Submit.
type Job struct {
	interpret.Request
	Idempotency *store.Idempotency

	done    chan struct{} // closed once it is durable, or dropped
	stalled chan struct{} // closed once it has met an open breaker
	outcome Outcome

	// The rest is guarded by the engine's mutex.
	seq        uint64
	acceptedAt time.Time
	phase      phase
	run        *run // while it is in one
	parked     bool
	hasStalled bool
	guarded    bool

	claims   []claim
	last     *footprint // of the last attempt that was thrown away
	runLimit int        // the longest run that it may join, or 0
	alone    bool       // it may have brought a container down

	staleness int
	failures  int
	// givesWayUntil is when it stops giving way to starving jobs.
	givesWayUntil time.Time
	wait          wait
	// abortion, once set, is how it ends unless an attempt that is under way succeeds.
	abortion *ledger.Error
}

// wait says what a waiting job waits for.
type wait struct {
	reason, detail string
	contract       string
	until          time.Time
	needs          ledger.Requirement
}

// Outcome is a durable transaction.
type Outcome struct {
	Receipt            *ledger.Receipt
	Leaf               []byte
	BlockNum, Position int64
}

// Done is closed once the job is durable.
func (j *Job) Done() <-chan struct{} { return j.done }

// Outcome returns nil until the job is durable, and for a scheduled action that was cancelled or is held.
func (j *Job) Outcome() *Outcome {
	if !j.isDone() || j.outcome.Receipt == nil {
		return nil
	}
	return &j.outcome
}

func (j *Job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *Job) contract() string { return j.Actions[0].Contract }

func (j *Job) expired(now time.Time) bool {
	return j.Expired(now) || now.Sub(j.acceptedAt) > maxPendingAge
}

// eachMark visits the marks that the job bears.
func (j *Job) eachMark(visit func(store.Mark)) {
	if j.Signature != nil {
		visit(j.NonceKey())
	}
	if j.Idempotency != nil {
		visit(j.Idempotency.Scope)
	}
}

// limitRun keeps the job out of runs longer than limit.
func (j *Job) limitRun(limit int) {
	if limit = max(limit, 1); j.runLimit == 0 || limit < j.runLimit {
		j.runLimit = limit
	}
}
