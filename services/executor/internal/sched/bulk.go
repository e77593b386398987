package sched

import (
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/platform/fair"
)

// Every transaction of a block waits for all of its bytes. So while others send ordinary transactions, a sender's
// large ones are spread out in time.
const (
	// ordinaryBytes is how much of a transaction and its receipt costs the sender nothing.
	ordinaryBytes = 8 << 10
	// bulkPerSecond is the rate of the bytes beyond that, and bulkBurst how far ahead of it a sender may be.
	bulkPerSecond = 2 << 20
	bulkBurst     = 2 * time.Second
)

// bulk is what a sender's large transactions have cost.
type bulk struct {
	// paidAt is when they will have been made up for.
	paidAt time.Time
	// lastCost is that of the last job that settled. The next is taken to cost as much, or else all of a
	// sender's queue would start before any of it had been charged.
	lastCost time.Duration
}

func bulkCost(bytes int) time.Duration {
	return time.Duration(max(bytes-ordinaryBytes, 0)) * time.Second / bulkPerSecond
}

func (b *bulk) charge(cost time.Duration, now time.Time) {
	b.paidAt = now.Add(max(b.paidAt.Sub(now), 0) + cost)
}

func (s *Scheduler) competes(job *Job) bool {
	return !job.Admin && s.ordinary.HasOthers(job.Payer, s.now)
}

func (s *Scheduler) mustRest(job *Job) bool {
	return job.sender.paidAt.Sub(s.now) > bulkBurst && s.competes(job)
}

// rest has a job wait for its sender's rate. It looks again soon, since the others may have gone.
func (s *Scheduler) rest(job *Job) {
	s.postpone(job, wait{
		cause: forShare,
		until: s.now.Add(min(job.sender.paidAt.Sub(s.now)-bulkBurst, fair.ActivePeriod)),
		detail: fmt.Sprintf("while others send ordinary transactions, the large ones of %s may store %d MiB a second",
			job.Payer, bulkPerSecond>>20),
	})
}

// expectBulk charges a job that starts for what it is likely to store.
func (s *Scheduler) expectBulk(job *Job) {
	job.prepaid = max(job.sender.lastCost, bulkCost(len(job.Request.Body)))
	if job.prepaid > 0 && s.competes(job) {
		job.sender.charge(job.prepaid, s.now)
	} else {
		job.prepaid = 0
	}
}

// settleBulk corrects that by what the job did store.
func (s *Scheduler) settleBulk(job *Job, bytes int) {
	cost := bulkCost(bytes)
	job.sender.lastCost = cost
	if cost == 0 {
		s.ordinary.Note(job.Payer, s.now)
	}
	if !s.competes(job) {
		cost = 0
	}
	if cost != job.prepaid {
		job.sender.charge(cost-job.prepaid, s.now)
	}
}
