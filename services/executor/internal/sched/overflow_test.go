package sched

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// tickHolding lets a tick pass in which the chosen actions meet a quota and the others run.
func (c *calendar) tickHolding(isHeld func(*Job) bool) (held int) {
	c.clock = c.clock.Add(TickInterval)
	c.scan()
	for len(c.batches) > 0 {
		for _, job := range slices.Clone(c.batches[0].Jobs) {
			if isHeld(job) {
				c.failWith(job, &OverQuota{Cause: ledger.Error{Code: "quota_exceeded"}})
				held++
			} else {
				c.succeed(job)
			}
		}
	}
	c.runAll()
	return held
}

func TestAHeldBacklogIsBoundedDelaysNobodyElseAndRunsInTheEnd(t *testing.T) {
	const backlog = 12_000
	c := newCalendar(t)
	c.config.CheckInvariants = false
	c.plan("a", "greedy", backlog)
	c.plan("b", "alice", 1)
	const ticks = 100
	start := c.clock
	for tick := range ticks {
		c.clock = start.Add(time.Duration(tick+1) * TickInterval)
		c.plan("a", "alice", 1)
	}
	c.clock = start
	overQuota := func(job *Job) bool { return job.Payer == "greedy" }
	for tick := range ticks {
		tries := c.tickHolding(overQuota)
		if known := len(c.timetable.actions); known > maxListedPerGroup+maxHeldPerGroup+maxDuePerContract {
			t.Fatalf("%d actions are in memory", known)
		}
		if late := len(c.index) - backlog - (ticks - tick - 1); tick > 1 && tries > minDuePerScan || late != 0 {
			t.Fatalf("tick %d tried %d in vain, and %d of others are late", tick, tries, late)
		}
	}
	if c.checkInvariants(); c.HeldActions() != maxHeldPerGroup {
		t.Errorf("%d are counted as held", c.HeldActions())
	}
	for range 200 {
		c.tickHolding(func(*Job) bool { return false })
	}
	if c.checkInvariants(); len(c.index)+len(c.timetable.groups)+c.HeldActions() > 0 {
		t.Errorf("%d actions are left, in %d groups", len(c.index), len(c.timetable.groups))
	}
}

func TestActionsThatNeverRunDoNotStarveALaterOneOfTheirGroup(t *testing.T) {
	const backlog = 3 * maxListedPerGroup
	c := newCalendar(t)
	c.config.CheckInvariants = false
	c.plan("a", "alice", backlog+1)
	last := c.index[backlog].Name
	for tick := 0; len(c.index) > backlog; tick++ {
		if tick > 2*backlog/minDuePerScan {
			t.Fatal("it never runs")
		}
		c.tickHolding(func(job *Job) bool { return !strings.HasSuffix(job.DueKey, last) })
	}
	c.checkInvariants()
}
