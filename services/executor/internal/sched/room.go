package sched

import (
	"fmt"
	"slices"
)

// Bounds on the transactions that are accepted and not yet durable. One contract can take only
// half, so that its trouble leaves room for the others.
const (
	MaxPending            = 32768
	MaxPendingPerContract = MaxPending / 2
	MaxPendingBytes       = 64 << 20
)

// Overload refuses a job for lack of room.
type Overload struct {
	// Contract is empty if the whole executor is full.
	Contract string
	Jobs     int
}

func (o *Overload) Error() string {
	if o.Contract == "" {
		return fmt.Sprintf("%d transactions are waiting", o.Jobs)
	}
	return fmt.Sprintf("%d transactions are waiting for %s", o.Jobs, o.Contract)
}

// usage is the room that some jobs take.
type usage struct{ jobs, bytes int }

func (u usage) plus(job *Job, sign int) usage {
	return usage{u.jobs + sign, u.bytes + sign*len(job.Request.Body)}
}

// load counts the jobs that have been accepted and have not finished.
type load struct {
	total      usage
	byContract map[string]usage
	// byState and accepted count finished jobs too.
	byState  [stateCount]int
	accepted uint64
}

func (l *load) add(job *Job, sign int) {
	l.total = l.total.plus(job, sign)
	name := job.contract()
	if used := l.byContract[name].plus(job, sign); used.jobs == 0 {
		delete(l.byContract, name)
	} else {
		l.byContract[name] = used
	}
}

// Room returns an *Overload unless count more jobs for a contract would be accepted now. It is the
// one place that decides who may queue.
func (s *Scheduler) Room(contract string, count int) error {
	if used := s.load.byContract[contract]; used.jobs+count > MaxPendingPerContract || used.bytes > MaxPendingBytes/2 {
		return &Overload{Contract: contract, Jobs: used.jobs}
	}
	if used := s.load.total; used.jobs+count > MaxPending || used.bytes > MaxPendingBytes {
		return &Overload{Jobs: used.jobs}
	}
	return nil
}

// submit queues all the jobs before it starts any, so that they can share a batch.
func (s *Scheduler) submit(event Submitted) {
	touched := make([]*lane, 0, 4)
	for i, job := range event.Jobs {
		if err := s.Room(job.contract(), 1); err != nil {
			if s.effects.Refusals == nil {
				s.effects.Refusals = make([]error, len(event.Jobs))
			}
			s.effects.Refusals[i] = err
			s.timetable.noteRefused(job)
			continue
		}
		l := s.accept(job)
		s.timetable.noteAccepted(job)
		if !slices.Contains(touched, l) {
			touched = append(touched, l)
		}
	}
	for _, l := range touched {
		s.dispatch(l)
	}
}

func (s *Scheduler) accept(job *Job) *lane {
	s.load.accepted++
	s.load.byState[Offered]++
	s.load.add(job, +1)
	job.seq = s.load.accepted
	job.guarded = job.Request.Guarded && s.ledger.hasValidators
	return s.enqueue(job)
}

// finish moves a job to a final state, and forgets it.
func (s *Scheduler) finish(job *Job, final State) {
	s.move(job, final)
	s.load.add(job, -1)
	s.timetable.noteFinished(job)
	s.effects.Finished = append(s.effects.Finished, job)
}
