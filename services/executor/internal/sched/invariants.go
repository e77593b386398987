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
type census struct{ load }

func (c *census) count(job *Job, state State) {
	assert(job.state == state, "a job is in the place that its state names")
	assert((job.batch != nil) == (state == Running), "a job has a batch while it is running")
	c.add(job, +1)
	c.byState[state]++
}

// checkInvariants visits every job and batch.
func (s *Scheduler) checkInvariants() {
	found := &census{load{byContract: map[string]usage{}}}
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
	assert(found.total.jobs+aborting == s.load.total.jobs, "the load counts every job")
	if aborting == 0 {
		assert(found.total == s.load.total && maps.Equal(found.byContract, s.load.byContract),
			"the load counts each contract's jobs and bytes")
	}
}

func (s *Scheduler) checkLanes(found *census) {
	assert(len(s.lanes.all) == len(s.lanes.byKey), "every lane is listed")
	for _, l := range s.lanes.all {
		assert(slices.IsSortedFunc(l.queue, bySeq), "a lane's oldest job is first")
		for _, job := range l.queue {
			found.count(job, Queued)
			assert(l.laneKey == laneKey{job.contract(), job.guarded}, "a job queues in its own lane")
			assert(job.abortCause == nil, "a job that is to be aborted does not queue")
		}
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
	t, jobsBySender := &s.timetable, map[string]int{}
	for key, last := range t.tries { // in any order
		if last.job == nil {
			assert(last.hold != nil, "an action is remembered only while it has a job or is held")
			continue
		}
		jobsBySender[last.job.Request.Sender]++
		assert(last.job.DueKey == key, "a try has its own action's job")
		assert(last.job.state.isFinal() == slices.Contains(t.finished, last.job), "no finished try goes unnoticed")
	}
	assert(maps.Equal(jobsBySender, t.jobsBySender), "each sender's scheduled jobs are counted")
}
