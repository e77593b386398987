package sched

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// A block is closed early when it reaches either bound.
const (
	MaxBlockTransactions = 2000
	MaxBlockBytes        = 8 << 20
)

// settlement is a job with its place in the ledger.
type settlement struct {
	job       *Job
	bytes     int
	endsBlock bool
	dueWrites []ledger.Write // to the index of scheduled actions
}

// writeQueue holds the work of the one writer, which commits blocks and stores pending jobs.
type writeQueue struct {
	// settled holds the jobs that are in no block yet, in the ledger's order.
	settled      []settlement
	settledBytes int
	// block is the one that is being committed.
	block          []*Job
	blockDueWrites []ledger.Write
	toStore        []*Job
}

func (w *writeQueue) add(entry settlement) {
	w.settled = append(w.settled, entry)
	w.settledBytes += entry.bytes
}

// full holds execution back when two blocks are waiting, because Postgres is slow or away.
func (w *writeQueue) full() bool {
	return w.settledBytes > 2*MaxBlockBytes || len(w.settled) >= 2*MaxBlockTransactions
}

func (s *Scheduler) closeBlock() {
	w := &s.writes
	assert(len(w.block) == 0, "one block is committed at a time")
	wasFull := w.full()
	count, bytes := min(len(w.settled), MaxBlockTransactions), 0
	w.block = make([]*Job, 0, count)
	for _, entry := range w.settled[:count] {
		s.move(entry.job, Committing)
		w.block = append(w.block, entry.job)
		w.blockDueWrites = append(w.blockDueWrites, entry.dueWrites...)
		bytes += entry.bytes
		if entry.endsBlock || bytes >= MaxBlockBytes {
			break
		}
	}
	w.settled = slices.Delete(w.settled, 0, len(w.block))
	w.settledBytes -= bytes
	s.effects.Block, s.effects.WakeWriter = w.block, len(w.settled) > 0
	if wasFull {
		s.dispatchAll()
	}
}

func (s *Scheduler) finishBlock(ledgerTime time.Time) {
	w := &s.writes
	assert(len(w.block) > 0, "only a block that was closed can be committed")
	stepped := false
	for _, job := range w.block {
		stepped = stepped || job.Request.Sender == ledger.ContractsContract
		s.finish(job, Durable)
	}
	s.timetable.written = append(s.timetable.written, w.blockDueWrites...)
	w.block, w.blockDueWrites = nil, nil
	if stepped {
		s.scanForNextStep(ledgerTime)
	}
}

func (s *Scheduler) requestStore(job *Job) {
	s.writes.toStore = append(s.writes.toStore, job)
	s.effects.WakeWriter = true
}

// takePending comes between commits, so that no job is stored as pending after its block.
func (s *Scheduler) takePending() {
	assert(len(s.writes.block) == 0, "pending jobs are stored between commits")
	for _, job := range s.writes.toStore {
		if !job.state.isFinal() && !job.stored {
			job.stored = true
			s.effects.Store = append(s.effects.Store, job)
		}
	}
	s.writes.toStore = nil
}
