package sched

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// calendar is a rig with the committed index of scheduled actions.
type calendar struct {
	*rig
	index []ledger.Due // by key
	read  int
}

func newCalendar(t *testing.T) *calendar { return &calendar{rig: newRig(t)} }

// plan adds actions that are due now, as an earlier term might have.
func (c *calendar) plan(name, cause string, count int) {
	for i := range count {
		record := ledger.Scheduled{Sender: name, Name: fmt.Sprintf("%s%06d", cause, i), At: c.clock, Cause: cause}
		c.index = append(c.index, ledger.ParseDue(record.DueKey().Key, record.DueValue()))
	}
	slices.SortFunc(c.index, func(a, b ledger.Due) int { return strings.Compare(a.Key, b.Key) })
	c.clock = c.clock.Add(time.Millisecond)
}

func (c *calendar) find(key string) (at int, found bool) {
	return slices.BinarySearchFunc(c.index, key, func(due ledger.Due, key string) int {
		return strings.Compare(due.Key, key)
	})
}

// scan ticks, answers a scan if one was asked for, and returns the jobs that it made.
func (c *calendar) scan() (jobs []*Job) {
	c.step(Tick{LedgerTime: c.clock})
	if !c.scanning {
		return nil
	}
	c.scanning = false
	answer := c.step(DueListed{})
	for answer.List != nil {
		from, _ := c.find(answer.List.Keys.Start)
		to, _ := c.find(answer.List.Keys.End)
		page := c.index[from:min(to, from+answer.List.Limit)]
		c.read += len(page)
		answer = c.step(DueListed{Actions: page})
	}
	var ended ScanEnded
	for _, due := range answer.Load {
		if _, found := c.find(due.Key); !found {
			ended.Gone = append(ended.Gone, due.Key)
			continue
		}
		job := jobFrom(due.Sender, c.clock, due.Sender+"/do")
		job.DueKey, job.Payer, job.Request.Auth = due.Key, due.Cause, ledger.AuthSchedule
		jobs = append(jobs, job)
	}
	c.step(Submitted{Jobs: jobs})
	c.step(ended)
	return jobs
}

// runAll commits every job, and returns how many there were.
func (c *calendar) runAll() (count int) {
	for len(c.batches) > 0 {
		b := c.batches[0]
		c.step(Measured{Batch: b, PerCall: time.Microsecond})
		for _, job := range b.Jobs {
			c.succeed(job)
			count++
		}
	}
	done := map[string]bool{}
	for len(c.writes.settled) > 0 {
		for _, job := range c.commit() {
			done[job.DueKey] = true
		}
	}
	c.index = slices.DeleteFunc(c.index, func(due ledger.Due) bool { return done[due.Key] })
	return count
}

func TestAScheduledActionThatCannotRunIsHeldForLongerEachTime(t *testing.T) {
	c := newCalendar(t)
	c.plan("a", "alice", 1)
	key := c.index[0].Key
	for try, pause := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		jobs := c.scan()
		if len(jobs) != 1 {
			t.Fatalf("try %d made %d jobs", try, len(jobs))
		}
		c.failWith(jobs[0], &interpret.Held{Cause: ledger.Error{Code: "contract_disabled"}})
		c.want(jobs[0], Held)
		c.scan()
		c.clock = c.clock.Add(pause - 1)
		if hold := c.Hold(key); c.scan() != nil || hold.Tries != try+1 || hold.Reason != "contract_disabled" {
			t.Fatalf("try %d came too soon, or is held as %+v", try+1, hold)
		}
		c.clock = c.clock.Add(1)
	}
	c.index = nil
	c.scan()
	if c.Hold(key) != nil || c.HeldActions() != 0 {
		t.Error("an action that is gone is still held")
	}
}

func TestABacklogOfDueActionsDelaysNoOtherContractsOrCauses(t *testing.T) {
	c := newCalendar(t)
	c.config.CheckInvariants = false
	c.plan("a", "greedy", 3*maxListedPerGroup)
	c.plan("a", "alice", 1)
	c.plan("b", "greedy", 1)
	made := map[groupKey]int{}
	for _, job := range c.scan() {
		made[groupKey{job.contract(), job.Payer}]++
	}
	if made[groupKey{"a", "alice"}] != 1 || made[groupKey{"b", "greedy"}] != 1 || made[groupKey{"a", "greedy"}] < 1000 {
		t.Errorf("it made %v", made)
	}
	c.checkInvariants()
}

func TestEachDueActionOfABacklogIsReadAFewTimesAndRunOnce(t *testing.T) {
	const backlog = 30_000
	c := newCalendar(t)
	c.config.CheckInvariants = false
	c.plan("a", "greedy", backlog)
	ran := 0
	for c.scan() != nil {
		ran += c.runAll()
		c.checkInvariants()
	}
	if ran != backlog || len(c.index) > 0 || c.read > 3*backlog {
		t.Errorf("it read %d rows to run %d actions, and %d are left", c.read, ran, len(c.index))
	}
}

func TestABacklogThatMakesNoProgressIsNotReadAgain(t *testing.T) {
	c := newCalendar(t)
	c.config.CheckInvariants = false
	c.plan("a", "greedy", 4*maxListedPerGroup)
	c.scan()
	before := c.read
	for range 20 {
		c.succeed(c.batches[0].Jobs[0])
		c.commit()
		c.scan()
	}
	if c.read > before+maxListedPerGroup {
		t.Errorf("it read %d rows to run 20 actions", c.read-before)
	}
}

func TestADueActionThatFindsNoRoomIsOfferedAgain(t *testing.T) {
	c := newCalendar(t)
	c.plan("a", "greedy", 1)
	c.fill("greedy", "a/do")
	c.want(c.scan()[0], Offered)
	c.runAll()
	c.want(c.scan()[0], Running)
}

func TestASendersCallDoesNotWaitBehindItsOwnScheduledActions(t *testing.T) {
	c := newCalendar(t)
	c.plan("a", "alice", 2*maxLaneBatches)
	c.scan()
	c.want(c.send("alice", "a/do"), Running)
}
