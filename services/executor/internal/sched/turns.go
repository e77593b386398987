package sched

import (
	"cmp"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/fair"
)

// maxTurnJobs is how many jobs a sender may put in one turn. With more than one, most jobs go to the
// end of the queue, which is cheapest.
const maxTurnJobs = 16

// flow is one sender's part of a lane. Senders take turns: a lane's queue is sorted by turn, and a
// sender that has nothing queued joins the next one, ahead of anybody's backlog.
type flow struct {
	queued, batches int
	// turn is that of its newest job, and inTurn counts its jobs in that turn.
	turn   uint64
	inTurn int
	slowness
}

func byTurn(a, b *Job) int { return cmp.Or(cmp.Compare(a.turn, b.turn), bySeq(a, b)) }

// flowKey keeps a sender's own calls from waiting behind the scheduled actions that it has caused.
type flowKey struct {
	sender    string
	scheduled bool
}

func (j *Job) flowKey() flowKey { return flowKey{j.sender.name, j.DueKey != ""} }

func (l *lane) flowOf(job *Job) *flow {
	f := l.flows[job.flowKey()]
	if f == nil {
		f = &flow{}
		l.flows[job.flowKey()] = f
	}
	return f
}

// insert queues a job. One that comes back keeps its turn.
func (l *lane) insert(job *Job, f *flow) {
	if job.flow != f {
		job.flow, job.turn = f, l.nextTurn(f)
	}
	f.queued++
	at := len(l.queue)
	if at > 0 && byTurn(l.queue[at-1], job) > 0 {
		at, _ = slices.BinarySearchFunc(l.queue, job, byTurn)
	}
	l.queue = slices.Insert(l.queue, at, job)
}

func (l *lane) nextTurn(f *flow) uint64 {
	if len(l.queue) > 0 {
		l.turn = max(l.turn, l.queue[0].turn)
	}
	switch {
	case f.queued == 0:
		f.turn, f.inTurn = l.turn+1, 0
	case f.inTurn >= min(maxTurnJobs, l.batchSize()):
		f.turn, f.inTurn = max(f.turn, l.turn)+1, 0
	}
	f.inTurn++
	return f.turn
}

// remove takes the chosen jobs out of the queue, and appends them to jobs.
func (l *lane) remove(jobs []*Job, chosen func(*Job) bool) []*Job {
	l.queue = slices.DeleteFunc(l.queue, func(job *Job) bool {
		if !chosen(job) {
			return false
		}
		job.flow.queued--
		jobs = append(jobs, job)
		return true
	})
	return jobs
}

// hasBatchFor reports whether a job's sender has less than its share of batches, in the lane and in all.
func (s *Scheduler) hasBatchFor(l *lane, job *Job) bool {
	return fair.Allows(job.flow.batches+1, l.batches+1, maxLaneBatches) &&
		(l.admin || fair.Allows(job.sender.batches+1, len(s.batches)+1, maxBatches))
}

// forgetIdleFlows works in any order.
func (l *lane) forgetIdleFlows(now time.Time) {
	for key, f := range l.flows {
		if f.queued+f.batches == 0 && f.excess == 0 && now.Sub(f.asideUntil) > laneLifetime {
			delete(l.flows, key)
		}
		f.excess = max(f.excess-excessForgiven, 0)
	}
}
