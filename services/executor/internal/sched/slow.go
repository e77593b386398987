package sched

import "time"

// A sender whose calls are far slower than is usual in their lane is set aside: for a while its jobs
// go to another lane, with batches, claims and a pace of its own.
const (
	// A call is slow by what it takes beyond both minSlowCall and slowFactor times its lane's pace.
	minSlowCall = 5 * time.Millisecond
	slowFactor  = 8
	// excessForgiven is how much of that each sweep forgets.
	excessForgiven = 10 * time.Millisecond

	// A sender stays aside for a time after its last slow call, which doubles whenever it has to go again.
	firstAside = time.Second
	maxAside   = 5 * time.Minute

	// slowSenders names the lane of those whose calls are slow but end soon. They share one, so that they
	// still take turns at hot keys. A sender whose call is overdue has a lane to itself.
	slowSenders = "*"
)

// A batch's snapshot keeps in memory all that settles after it. A batch that waits for an image to
// be pulled, or makes many slow calls, is cancelled once it is past a bound on bytes and one on time.
// The bound on time leaves a call that hangs to meet its own time-out.
const (
	maxLagBytes = 32 << 20
	// maxWorkingLagBytes is for a job that has spent its time in calls, and would only do so again.
	maxWorkingLagBytes = 128 << 20
	maxLagTimeouts     = 3
)

// minOverdue is the least time without progress after which a batch may no longer hold up others.
const minOverdue = 250 * time.Millisecond

// slowness is what a job's usual lane remembers of a sender's slow calls.
type slowness struct {
	excess     time.Duration
	aside      string // the lane's
	asideFor   time.Duration
	asideUntil time.Time
}

func (l *lane) slowCall() time.Duration { return max(minSlowCall, slowFactor*l.perCall) }

// chargeCalls takes note of the time that an attempt spent in its own calls.
func (s *Scheduler) chargeCalls(job *Job, took time.Duration) {
	job.took = took
	job.sender.callTime += took
	job.batch.took += took
	job.batch.ended++
	if took <= minSlowCall && job.flow.excess == 0 {
		return
	}
	usual := s.lanes.get(job.usualLane())
	if usual.perCall == 0 {
		return
	}
	f, excess := usual.flowOf(job), took-usual.slowCall()
	f.excess = min(max(f.excess+excess, 0), minOverdue)
	switch {
	case excess >= minOverdue:
		s.setAside(job, job.sender.name)
	case f.excess == minOverdue:
		s.setAside(job, slowSenders)
	}
}

// setAside sends the jobs of a slow job's sender to another lane. The next tick dispatches it.
func (s *Scheduler) setAside(slow *Job, aside string) {
	usual := s.lanes.get(slow.usualLane())
	f := usual.flowOf(slow)
	wasAside := s.now.Before(f.asideUntil)
	if !wasAside {
		f.asideFor = min(max(2*f.asideFor, firstAside), maxAside)
	}
	if !wasAside || aside != slowSenders {
		f.aside = aside
	}
	f.asideUntil = s.now.Add(f.asideFor)
	if f.queued > 0 {
		for _, job := range usual.remove(nil, func(job *Job) bool { return job.flow == f }) {
			s.place(job)
		}
	}
}

func (b *Batch) isOverdue(now time.Time) bool {
	expected := b.lane.perCall * time.Duration(min(b.running, b.lane.batchSize()))
	return !b.voting && now.Sub(b.progressAt) >= max(minOverdue, 4*expected)
}

// crawls reports whether a batch that other senders wait in or behind is far slower than expected.
func (b *Batch) crawls(now time.Time) bool {
	expected := b.lane.perCall * time.Duration(min(b.running, b.lane.batchSize()))
	holdsUpOthers := b.mixed || len(b.lane.queue) > b.flow.queued
	return holdsUpOthers && now.Sub(b.calledAt) >= max(2*minOverdue, slowFactor*expected)
}

// setOverdueAside keeps a slow call from holding up other jobs.
func (s *Scheduler) setOverdueAside() {
	for _, b := range s.batches {
		if b.calling && b.running == 1 {
			s.watchLoneCall(b)
		}
		switch overdue := b.isOverdue(s.now); {
		case b.calling && b.running > 1 && (overdue || b.crawls(s.now)):
			// They all go again in smaller batches. The end of the call shows which one was stuck.
			b.stuck = overdue
			s.effects.Cancel = append(s.effects.Cancel, b)
		case !overdue:
		case b.calling && (!b.Reserved || b.reservation.only != nil && b.lane.aside == ""):
			b.stopPacing()
			b.dropClaims()
		default:
			b.stopPacing()
		}
	}
}

func (s *Scheduler) watchLoneCall(b *Batch) {
	waited := s.now.Sub(b.progressAt)
	if waited < minOverdue {
		return
	}
	job := b.firstRunning()
	if usual := s.lanes.get(job.usualLane()); usual.perCall > 0 && waited >= usual.slowCall() {
		s.setAside(job, job.sender.name)
	}
}

func (s *Scheduler) cancelLagging() {
	for _, batches := range [...][]*Batch{s.batches, s.dryRuns} {
		for _, b := range batches {
			s.cancelIfLagging(b)
		}
	}
}

func (s *Scheduler) cancelIfLagging(b *Batch) {
	limit, working := int64(maxLagBytes), b.running == 1 && b.callTime >= s.config.ExecutionTimeout
	if working {
		limit = maxWorkingLagBytes
	}
	ran := s.now.Sub(b.startedAt)
	if s.ledger.receiptBytes-b.startBytes <= limit || ran <= maxLagTimeouts*s.config.ExecutionTimeout {
		return
	}
	s.effects.Cancel = append(s.effects.Cancel, b)
	if working && b.firstRunning().abortCause == nil {
		b.firstRunning().abortCause = tooSlow(ran)
	}
}
