package sched

import (
	"errors"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// MaxDryRuns bounds the dry runs and queries that are under way.
const MaxDryRuns = 1024

// ErrTooManyDryRuns refuses one past MaxDryRuns.
var ErrTooManyDryRuns = errors.New("too many dry runs are under way")

// minOverdue is the least time without progress after which a batch may no longer hold up others.
const minOverdue = 250 * time.Millisecond

// A batch's snapshot keeps in memory all that settles after it. A batch that waits for an image to
// be pulled, or makes hundreds of slow calls, is cancelled once it is past both of these bounds.
// The bound on time leaves a call that hangs to meet its own time-out.
const (
	maxLagBytes    = 32 << 20
	maxLagTimeouts = 3
)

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
	// Owner is the caller's own record of the batch.
	Owner any

	listed
	lane        *lane // nil for a dry run
	running     int   // the jobs that have not been handed back
	claims      []claim
	reservation *reservation
	paced       bool // it counts among its lane's pacedBatches

	calling bool // it waits for a container
	onTrial bool // that call is the trial of a half-open breaker
	voting  bool

	startedAt, progressAt time.Time
	// startBytes is the ledger's receiptBytes when the batch started.
	startBytes int64
}

func (s *Scheduler) startBatch(l *lane, jobs []*Job) {
	b := &Batch{
		Jobs: jobs, Alone: jobs[0].alone, Guarded: l.guarded,
		lane: l, running: len(jobs), paced: jobs[0].maxBatchJobs != 1,
		startedAt: s.now, progressAt: s.now, startBytes: s.ledger.receiptBytes,
	}
	for _, job := range jobs {
		s.move(job, Running)
		job.batch, job.wait = b, wait{}
		b.claims = append(b.claims, job.claims...)
		if job.footprint != nil {
			b.Expected = append(b.Expected, job.footprint.reads...)
		}
	}
	l.claimed.add(b.claims, +1)
	l.batches++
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

func (b *Batch) isOverdue(now time.Time) bool {
	expected := b.lane.perCall * time.Duration(min(b.running, b.lane.batchSize()))
	return !b.voting && now.Sub(b.progressAt) >= max(minOverdue, 4*expected)
}

// setOverdueAside keeps a slow call from holding up other jobs.
func (s *Scheduler) setOverdueAside() {
	for _, b := range s.batches {
		switch {
		case !b.isOverdue(s.now):
		case b.calling && b.running > 1:
			// Nobody knows which of the calls is slow, so they all go again in smaller batches.
			s.effects.Cancel = append(s.effects.Cancel, b)
		case b.calling && !b.Reserved:
			b.stopPacing()
			b.dropClaims()
		default:
			b.stopPacing()
		}
	}
}

func (s *Scheduler) cancelLagging() {
	for _, b := range slices.Concat(s.batches, s.dryRuns) {
		farBehind := s.ledger.receiptBytes-b.startBytes > maxLagBytes
		if farBehind && s.now.Sub(b.startedAt) > maxLagTimeouts*s.config.ExecutionTimeout {
			s.effects.Cancel = append(s.effects.Cancel, b)
		}
	}
}
