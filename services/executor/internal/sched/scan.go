package sched

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
)

const (
	// maxDuePerContract bounds one contract's scheduled actions that are jobs at a time. Its groups share
	// that by fair.Allows. The rest stay in the state, and take no room from callers or other contracts.
	maxDuePerContract = 1250
	// While callers send jobs, a scan starts one action of a group for every callersPerDue of those,
	// and at least minDuePerScan.
	callersPerDue = 4
	minDuePerScan = 32

	// A page starts small, since most scans find only a few actions due.
	firstDuePage = 16
	maxDuePage   = 512
	// maxRefillPages bounds what a scan reads for one group, whose actions may lie among many of others.
	maxRefillPages = 16

	failedScanPause = time.Second
)

// DuePage asks for the first Limit keys of a part of ledger.DueRange.
type DuePage struct {
	Keys  ledger.Range
	Limit int
}

// scan lists the actions that have become due, then those that groups had no room for, and then
// makes jobs.
type scan struct {
	ledgerTime      time.Time
	contractChanges int
	// perGroup bounds the jobs that it makes of each group.
	perGroup int

	page DuePage // the last that was asked for
	// refilling is the group that is being listed, or nil while the scan moves on in time.
	refilling *dueGroup
	// refillPages counts the pages that have been read for it.
	refillPages int
	toRefill    []*dueGroup
	loading     []*dueAction
}

// scanIfNeeded takes note of finished jobs and of writes only between scans. A scan that began before a
// block still sees the actions that the block used up, and lacks those that it added.
func (s *Scheduler) scanIfNeeded(ledgerTime time.Time) {
	t := &s.timetable
	if t.scan != nil {
		return
	}
	callersJobs := t.callersJobs
	t.callersJobs = 0
	timeHasCome := !t.nextScan.IsZero() && !ledgerTime.Before(t.nextScan)
	if !t.outdated && len(t.finished)+len(t.written) == 0 && !timeHasCome {
		return
	}
	for _, job := range t.finished {
		s.endTry(job, ledgerTime)
	}
	for _, write := range t.written {
		t.noteWrite(write)
	}
	t.finished, t.written, t.outdated, t.nextScan = nil, nil, false, time.Time{}
	t.releaseHeld(ledgerTime, s.ledger.contractChanges)

	t.scan = &scan{ledgerTime: ledgerTime, contractChanges: s.ledger.contractChanges, perGroup: maxDuePerContract}
	if callersJobs > 0 {
		t.scan.perGroup = max(callersJobs/callersPerDue, minDuePerScan)
	}
	for _, g := range t.groups {
		t.releaseOverflow(g)
		if g.leftOut != "" && len(g.queue) < maxListedPerGroup/2 {
			t.scan.toRefill = append(t.scan.toRefill, g)
		}
	}
	s.effects.Scan = true
}

// scanForNextStep spares a migration, for which calls wait, the time until the next tick. It starts only one action of
// each group, so that it adds little to anybody's share.
func (s *Scheduler) scanForNextStep(ledgerTime time.Time) {
	if t := &s.timetable; t.scan == nil {
		callersJobs := t.callersJobs
		s.scanIfNeeded(ledgerTime)
		t.callersJobs, t.scan.perGroup = callersJobs, 1
	}
}

// continueScan takes in a page, and asks for the next or for jobs.
func (s *Scheduler) continueScan(page []ledger.Due) {
	t, current := &s.timetable, s.timetable.scan
	assert(current != nil, "actions are listed during a scan")
	var goesOn bool
	switch {
	case current.page.Limit == 0:
		goesOn = !current.ledgerTime.Before(t.nextDue)
		current.page = DuePage{ledger.DueRange.After(t.listed), firstDuePage}
	case current.refilling == nil:
		goesOn = t.listNew(page)
	default:
		goesOn = t.refill(page)
	}
	if goesOn && len(page) > 0 {
		current.page = DuePage{current.page.Keys.After(page[len(page)-1].Key), min(4*len(page), maxDuePage)}
	}
	if !goesOn && len(current.toRefill) > 0 {
		current.refilling, current.toRefill, goesOn = current.toRefill[0], current.toRefill[1:], true
		current.page, current.refillPages = DuePage{ledger.DueRange, maxDuePage}, 0
		current.page.Keys.Start, current.page.Keys.End = current.refilling.leftOut, t.listed+"\x00"
	}
	if goesOn {
		s.effects.List = &current.page
	} else {
		s.chooseDue()
	}
}

func (t *timetable) listNew(page []ledger.Due) (goesOn bool) {
	for _, due := range page {
		if due.At.After(t.scan.ledgerTime) {
			t.nextDue = due.At
			return false
		}
		t.listed = due.Key
		t.add(due)
	}
	if len(page) < t.scan.page.Limit {
		t.nextDue = never
		return false
	}
	return true
}

func (t *timetable) refill(page []ledger.Due) (goesOn bool) {
	g := t.scan.refilling
	g.leftOut = ""
	for _, due := range page {
		if (groupKey{due.Sender, due.Cause}) == g.groupKey {
			t.add(due)
		}
	}
	if g.leftOut != "" || len(page) < t.scan.page.Limit {
		return false
	}
	g.leftOut = page[len(page)-1].Key + "\x00" // in case the scan ends here
	t.scan.refillPages++
	return t.scan.refillPages < maxRefillPages
}

// chooseDue picks the actions that should become jobs now, one of each group in turn.
func (s *Scheduler) chooseDue() {
	t, current := &s.timetable, s.timetable.scan
	open := slices.Clone(t.groups)
	// Those with the fewest jobs go first, in case there are more groups than room.
	slices.SortStableFunc(open, func(a, b *dueGroup) int { return a.jobs - b.jobs })
	for round := range current.perGroup {
		open = slices.DeleteFunc(open, func(g *dueGroup) bool {
			for len(g.queue) > 0 && t.isGone(g.queue[0]) {
				g.queue = g.queue[1:]
			}
			if len(g.queue) == 0 || !fair.Allows(g.jobs+1, t.jobsByContract[g.contract]+1, maxDuePerContract) {
				return true
			}
			if g.overflow.growing && round >= minDuePerScan {
				t.outdated = true
				return true
			}
			action := g.queue[0]
			g.queue[0], g.queue = nil, g.queue[1:]
			t.countJob(action, +1)
			current.loading = append(current.loading, action)
			s.effects.Load = append(s.effects.Load, action.Due)
			return false
		})
	}
	t.outdated = t.outdated || len(open) > 0
}

func (s *Scheduler) endScan(event ScanEnded) {
	t, ended := &s.timetable, s.timetable.scan
	assert(ended != nil, "only a scan that is under way can end")
	t.scan = nil
	for _, key := range event.Gone {
		t.remove(key)
	}
	for _, action := range slices.Backward(ended.loading) {
		if action.job != nil {
			continue
		}
		t.countJob(action, -1)
		if g := t.groupOf(&action.Due); !t.isGone(action) {
			g.queue = slices.Insert(g.queue, 0, action)
		}
		t.outdated = true
	}
	t.groups = slices.DeleteFunc(t.groups, func(g *dueGroup) bool {
		switch {
		case len(g.queue)+g.jobs > 0:
		case g.leftOut != "":
			t.outdated = true
		case g.overflow.first != "":
		case g.held > 0:
			g.overflow = overflow{}
		default:
			delete(t.groupsByKey, g.groupKey)
			return true
		}
		return false
	})
	if event.Failed {
		t.outdated, t.nextScan = false, ended.ledgerTime.Add(failedScanPause)
		return
	}
	t.scanAgainBy(t.nextDue)
	t.heldCount, t.oldestDue = 0, time.Time{}
	for _, g := range t.groups {
		t.heldCount += g.held
	}
	for _, action := range t.actions { // in any order
		if t.oldestDue.IsZero() || action.At.Before(t.oldestDue) {
			t.oldestDue = action.At
		}
	}
}
