package engine

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/store"
)

// A block is closed early when it reaches either bound.
const (
	MaxBlockTransactions = 2000
	MaxBlockBytes        = 8 << 20
)

// maxUncommittedBytes holds execution back when Postgres is slow or away.
const maxUncommittedBytes = 2 * MaxBlockBytes

// settlement is a job with its place in the ledger.
type settlement struct {
	job       *Job
	entry     store.Entry
	votes     *[]ledger.Vote
	endsBlock bool
}

// uncommitted holds the settlements that are in no block yet, in order.
type uncommitted struct {
	settlements []settlement
	bytes       int
}

func (u *uncommitted) add(s settlement) {
	u.settlements, u.bytes = append(u.settlements, s), u.bytes+s.entry.SizeBytes()
}

func (u *uncommitted) full() bool {
	return u.bytes > maxUncommittedBytes || len(u.settlements) >= 2*MaxBlockTransactions
}

// take removes one block's worth.
func (u *uncommitted) take() (jobs []*Job, entries []store.Entry, votes []ledger.Vote) {
	count, size := min(len(u.settlements), MaxBlockTransactions), 0
	jobs, entries = make([]*Job, 0, count), make([]store.Entry, 0, count)
	var polls []*[]ledger.Vote
	for _, s := range u.settlements[:count] {
		s.entry.Parked = s.job.parked
		jobs, entries, size = append(jobs, s.job), append(entries, s.entry), size+s.entry.SizeBytes()
		if s.votes != nil && !slices.Contains(polls, s.votes) {
			polls, votes = append(polls, s.votes), append(votes, *s.votes...)
		}
		if s.endsBlock || size >= MaxBlockBytes {
			break
		}
	}
	u.settlements, u.bytes = slices.Delete(u.settlements, 0, len(jobs)), u.bytes-size
	return jobs, entries, votes
}

func (e *Engine) wakeCommitter() {
	select {
	case e.wakeCommit <- struct{}{}:
	default:
	}
}

func (e *Engine) commitAlways() error {
	for {
		select {
		case <-e.ctx.Done():
			return e.ctx.Err()
		case <-e.wakeCommit:
		}
		if err := e.commitBlock(); err != nil {
			return err
		}
		if err := e.park(); err != nil {
			return err
		}
	}
}

func (e *Engine) commitBlock() error {
	e.mu.Lock()
	heldBack := e.uncommitted.full()
	jobs, entries, votes := e.uncommitted.take()
	if len(e.uncommitted.settlements) > 0 {
		e.wakeCommitter()
	}
	if heldBack {
		e.dispatchAll()
	}
	e.mu.Unlock()
	if len(jobs) == 0 {
		return nil
	}

	started := time.Now()
	block := e.parts.Chain.Seal(entries, votes, e.parts.Key)
	if err := e.parts.Chain.Commit(e.ctx, block); err != nil {
		return err
	}
	e.metrics.committed(block, time.Since(started))

	e.mu.Lock()
	defer e.mu.Unlock()
	for _, job := range jobs {
		job.outcome.BlockNum = block.Num
		e.rescheduled = e.rescheduled || slices.ContainsFunc(job.outcome.Receipt.Writes, isSchedule)
		e.finish(job)
	}
	return nil
}

func isSchedule(write ledger.Write) bool { return write.Contract == ledger.ScheduleContract }
