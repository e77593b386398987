package sched

import (
	"maps"
	"slices"
)

// assert is for bugs, never for failures that can be expected. A scheduler that has lost track of a
// job must not go on: the next term starts again from what is durable.
func assert(holds bool, invariant string) {
	if !holds {
		panic("sched: broken invariant: " + invariant)
	}
}

// census is the jobs that checkInvariants has found, counted as load counts them.
type census struct {
	taken
	bySender map[*sender]taken
	routes   map[route]usage
	byState  [stateCount]int
}

func (c *census) count(job *Job, state State) {
	assert(job.state == state, "a job is in the place that its state names")
	assert((job.batch != nil) == (state == Running), "a job has a batch while it is running")
	assert(job.Admin || !job.inAdminRoom, "only admins' jobs take the admins' room")
	c.add(job, +1)
	own := c.bySender[job.sender]
	own.add(job, +1)
	c.bySender[job.sender] = own
	if !job.inAdminRoom {
		c.routes[job.route] = c.routes[job.route].plus(job, +1)
	}
	c.byState[state]++
}

// checkInvariants visits every job and batch.
func (s *Scheduler) checkInvariants() {
	found := &census{bySender: map[*sender]taken{}, routes: map[route]usage{}}
	s.checkLanes(found)
	s.checkBatches(found)
	s.checkWaiting(found)
	s.checkWrites(found)
	s.checkTimetable()

	for _, state := range []State{Offered, Queued, Running, Waiting, Settled, Committing} {
		assert(found.byState[state] == s.load.byState[state], "every job is in exactly one place")
	}
	// A job that is being aborted is only in the caller's hands.
	aborting := s.load.byState[Aborting]
	assert(found.jobs()+aborting == s.load.jobs(), "the load counts every job")
	for from := range found.bySender { // in any order
		assert(s.load.senders[from.name] == from, "a sender is remembered while it has jobs")
	}
	if aborting > 0 {
		return
	}
	assert(found.taken == s.load.taken && maps.Equal(found.routes, s.load.routes),
		"the load counts each route's jobs and bytes")
	for _, from := range s.load.senders { // in any order
		assert(found.bySender[from] == from.taken, "the load counts each sender's jobs and bytes")
	}
}

func (s *Scheduler) checkLanes(found *census) {
	assert(len(s.lanes.all) == len(s.lanes.byKey), "every lane is listed")
	for _, l := range s.lanes.all {
		assert(slices.IsSortedFunc(l.queue, byTurn), "a lane's jobs are in the order of their turns")
		for _, job := range l.queue {
			found.count(job, Queued)
			usual := job.usualLane()
			usual.aside = l.aside
			assert(l.laneKey == usual && l.flows[job.flowKey()] == job.flow, "a job queues in its own lane and flow")
			assert(job.abortCause == nil, "a job that is to be aborted does not queue")
		}
		s.checkFlows(l)
		batches, paced, claimed := 0, 0, claimSet{}
		for _, b := range s.batches {
			if b.lane != l {
				continue
			}
			batches++
			claimed.add(b.claims, +1)
			if b.paced {
				paced++
			}
		}
		assert(batches == l.batches && paced == l.pacedBatches, "a lane counts its batches")
		assert(batches <= maxLaneBatches, "a lane's batches are bounded")
		assert(maps.Equal(claimed, l.claimed), "a lane holds the claims of its batches, and no others")
	}
}

func (s *Scheduler) checkFlows(l *lane) {
	queued, batches := map[*flow]int{}, map[*flow]int{}
	for _, job := range l.queue {
		queued[job.flow]++
	}
	for _, b := range s.batches {
		if b.lane == l {
			batches[b.flow]++
		}
	}
	for _, f := range l.flows { // in any order
		assert(f.queued == queued[f] && f.batches == batches[f], "a flow counts its jobs and batches")
	}
}

func (s *Scheduler) checkBatches(found *census) {
	reserved := 0
	for _, b := range s.batches {
		assert(s.batches.contains(b) && s.lanes.byKey[b.lane.laneKey] == b.lane, "a batch and its lane are listed")
		assert(len(b.Jobs) <= maxBatchJobs, "a batch's jobs are bounded")
		assert(b.Reserved == slices.Contains(s.reserving, b), "a batch's reservation is listed")
		if b.Reserved {
			reserved++
		}
		running := 0
		for _, job := range b.Jobs {
			if job.batch == b {
				running++
				found.count(job, Running)
				assert(job.maxBatchJobs == 0 || len(b.Jobs) <= job.maxBatchJobs, "a batch is small enough for its jobs")
				assert(job.alone == b.Alone, "a job that may crash a container runs alone")
			}
		}
		assert(running == b.running, "a batch counts its running jobs")
	}
	assert(reserved == len(s.reserving), "a reservation ends with its batch")
	if next := s.slowTurns.next; next != nil {
		assert(next.state == Queued || next.state == Running, "the next to hold up others is about to run")
	}
	assert(len(s.dryRuns) <= MaxDryRuns, "dry runs are bounded")
}

func (s *Scheduler) checkWaiting(found *census) {
	for _, job := range s.waiting {
		found.count(job, Waiting)
		assert(s.waiting.contains(job) && job.wait.cause != notWaiting, "a waiting job waits for something")
		assert(job.failedAttempts < s.config.MaxAttempts || job.abortCause != nil, "a job's attempts are bounded")
	}
}

func (s *Scheduler) checkWrites(found *census) {
	bytes := 0
	for _, entry := range s.writes.settled {
		found.count(entry.job, Settled)
		bytes += entry.bytes
	}
	assert(bytes == s.writes.settledBytes, "the settled bytes are counted")
	assert(len(s.writes.block) <= MaxBlockTransactions, "a block is bounded")
	for _, job := range s.writes.block {
		found.count(job, Committing)
	}
}

func (s *Scheduler) checkTimetable() {
	t, jobs, places := &s.timetable, map[string]int{}, map[*dueAction]int{}
	waiting := slices.Clone(t.held)
	for _, g := range t.groups {
		waiting = append(waiting, g.queue...)
	}
	for _, action := range waiting {
		places[action]++
	}
	if t.scan != nil {
		for _, action := range t.scan.loading {
			if action.job == nil {
				places[action]++
				jobs[action.Sender]++
			}
		}
	}
	held := map[groupKey]int{}
	for key, action := range t.actions { // in any order
		if action.hold != nil {
			held[groupKey{action.Sender, action.Cause}]++
		}
		if action.job != nil {
			places[action]++
			jobs[action.Sender]++
			assert(action.job.DueKey == key, "an action has its own job")
			assert(action.job.state.isFinal() == slices.Contains(t.finished, action.job),
				"no finished try goes unnoticed")
		}
		assert(places[action] == 1, "a due action is queued, held, being loaded or has a job")
	}
	for _, g := range t.groups {
		assert(g.held == held[g.groupKey] && g.held <= maxHeldPerGroup, "a group's holds are counted and bounded")
	}
	assert(maps.Equal(jobs, t.jobsByContract), "each contract's scheduled jobs are counted")
}
