package sched

import (
	"errors"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// MaxDryRuns bounds the dry runs and queries that are under way.
const MaxDryRuns = 1024

// ErrTooManyDryRuns refuses one past MaxDryRuns.
var ErrTooManyDryRuns = errors.New("too many dry runs are under way")

// Batch is jobs that execute in order on one snapshot. The scheduler never changes its exported
// fields once it has started, so any goroutine may read them.
type Batch struct {
	Jobs []*Job
	// Expected are keys that the jobs read in their last attempts, and are worth prefetching.
	Expected []ledger.Key
	// Alone asks for containers that no other call is in.
	Alone bool
	// Guarded batches run on the committed state, since validators have no other, and are put to the vote.
	Guarded bool
	// Reserved is set if the batch keeps others from writing the keys that it will read.
	Reserved bool
	// Sender is whose share of the containers it takes: the first job's payer.
	Sender string
	// Owner is the caller's own record of the batch.
	Owner any

	listed
	lane        *lane // nil for a dry run
	running     int   // the jobs that have not been handed back
	claims      []claim
	reservation *reservation
	paced       bool // it counts among its lane's pacedBatches

	// flow is the first job's, which the batch counts against.
	flow  *flow
	mixed bool // it has jobs of several senders

	calling bool // it waits for a container, with calls
	calls   []contract.Call
	trials  []scope // the half-open breakers that those calls are the trial of
	stuck   bool    // it was cancelled because a call did not end
	voting  bool

	startedAt, calledAt, progressAt time.Time
	// callTime is that of its calls that have ended. took is that of its ended attempts, which ended counts.
	callTime, took time.Duration
	ended          int
	// startBytes is the ledger's receiptBytes when the batch started.
	startBytes int64
}

func (s *Scheduler) startBatch(l *lane, jobs []*Job) {
	b := &Batch{
		Jobs: jobs, Alone: jobs[0].alone, Guarded: l.guarded, Sender: jobs[0].Payer,
		lane: l, flow: jobs[0].flow, running: len(jobs), paced: jobs[0].maxBatchJobs != 1,
		startedAt: s.now, progressAt: s.now, startBytes: s.ledger.receiptBytes,
	}
	for _, job := range jobs {
		s.move(job, Running)
		job.batch, job.wait, job.keptOutBy = b, wait{}, nil
		b.mixed = b.mixed || job.flow != b.flow
		b.claims = append(b.claims, job.claims...)
		if job.footprint != nil {
			b.Expected = append(b.Expected, job.footprint.reads...)
		}
	}
	l.claimed.add(b.claims, +1)
	l.batches++
	b.flow.batches++
	jobs[0].sender.batches++
	l.usedAt = s.now
	if b.paced {
		l.pacedBatches++
	}
	s.batches.add(b)
	s.reserve(b)
	s.effects.Start = append(s.effects.Start, b)
}

func (s *Scheduler) startDryRun(b *Batch) {
	if len(s.dryRuns) == MaxDryRuns {
		s.effects.Refusal = ErrTooManyDryRuns
		return
	}
	b.startedAt, b.startBytes = s.now, s.ledger.receiptBytes
	s.dryRuns.add(b)
}

func (s *Scheduler) endBatch(b *Batch) {
	assert(b.running == 0 && !b.calling, "a batch ends only after its attempts and calls")
	if b.lane == nil {
		s.dryRuns.remove(b)
		return
	}
	b.stopPacing()
	b.dropClaims()
	b.lane.batches--
	b.flow.batches--
	b.Jobs[0].sender.batches--
	if b.lane.goesByWholeJobs() && b.ended > 0 {
		b.lane.measure(b.took / time.Duration(b.ended))
	}
	s.batches.remove(b)
	s.endReservation(b)
	s.dispatch(b.lane)
}

// stopPacing lets the lane start another batch in this one's place.
func (b *Batch) stopPacing() {
	if b.paced {
		b.paced = false
		b.lane.pacedBatches--
	}
}

// dropClaims lets the lane start jobs that want this batch's keys.
func (b *Batch) dropClaims() {
	b.lane.claimed.add(b.claims, -1)
	b.claims = nil
}

func (b *Batch) measureFirstCalls(perCall time.Duration) {
	if !b.lane.goesByWholeJobs() {
		b.lane.measure(perCall)
	}
}

func (b *Batch) firstRunning() *Job {
	return b.Jobs[slices.IndexFunc(b.Jobs, func(job *Job) bool { return job.batch == b })]
}
