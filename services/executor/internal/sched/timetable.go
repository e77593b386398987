package sched

import (
	"log/slog"
	"maps"
	"time"
)

// maxDuePerContract bounds one contract's scheduled actions that are jobs at a time. The rest stay
// in the state, and take no room from callers or other contracts.
const maxDuePerContract = 1024

const (
	// A held action is tried again after a pause that doubles, and at once when any contract changes.
	firstHoldPause = time.Second
	maxHoldPause   = 5 * time.Minute

	failedScanPause = time.Second
)

// DueAction is a scheduled action whose time has come.
type DueAction struct {
	// Key is its key in ledger.DueRange.
	Key string
	// Sender is the contract that scheduled it under Name.
	Sender, Name string
}

// Hold says why a scheduled action that is due has not run. It never changes once it is made.
type Hold struct {
	Reason  string    `json:"reason"`
	Detail  string    `json:"detail"`
	Tries   int       `json:"tries"`
	RetryAt time.Time `json:"retry_at"`
}

// timetable decides when scheduled actions become jobs. The ledger's state is the only record of
// them, so a job that is lost in a crash is made again. All its times are the ledger's.
type timetable struct {
	tries        map[string]*try // by due key
	jobsBySender map[string]int
	// finished holds the jobs that the next scan must take note of.
	finished []*Job

	// outdated asks for a scan at the next tick, and nextScan for one at that time unless it is zero.
	outdated bool
	nextScan time.Time
	scan     *scan // nil unless one is under way

	// held and oldestDue are as of the last scan.
	held      int
	oldestDue time.Time
}

// scan is one walk over the actions that are due.
type scan struct {
	ledgerTime      time.Time
	contractChanges int
	// jobsBySender also counts the actions that the scan has asked for, whether or not they became jobs.
	jobsBySender map[string]int
}

// try is the newest try at one action.
type try struct {
	job  *Job  // nil once it has ended
	hold *Hold // nil until a try has ended without a receipt
	// contractChanges is the ledger's count when the try began.
	contractChanges int
	listedBy        *scan
}

// scanIfNeeded takes note of finished jobs only between scans. A scan that began before a job's
// block still lists its action, and must not try it again.
func (s *Scheduler) scanIfNeeded(ledgerTime time.Time) {
	t := &s.timetable
	timeHasCome := !t.nextScan.IsZero() && !ledgerTime.Before(t.nextScan)
	if t.scan != nil || !t.outdated && len(t.finished) == 0 && !timeHasCome {
		return
	}
	for _, job := range t.finished {
		s.endTry(job, ledgerTime)
	}
	t.finished, t.outdated, t.nextScan = nil, false, time.Time{}
	t.scan = &scan{ledgerTime, s.ledger.contractChanges, maps.Clone(t.jobsBySender)}
	s.effects.Scan = true
}

func (s *Scheduler) endTry(job *Job, ledgerTime time.Time) {
	t, sender := &s.timetable, job.Request.Sender
	t.jobsBySender[sender]--
	if t.jobsBySender[sender] == 0 {
		delete(t.jobsBySender, sender)
	}
	if job.state != Held {
		delete(t.tries, job.DueKey)
		return
	}
	last := t.tries[job.DueKey]
	hold := &Hold{Reason: job.abortCause.Code, Detail: job.abortCause.Message, Tries: 1}
	if last.hold != nil {
		hold.Tries += last.hold.Tries
	} else {
		s.log(slog.LevelWarn, "a scheduled action is held",
			"contract", sender, "id", job.Request.ID, "reason", hold.Reason)
	}
	hold.RetryAt = ledgerTime.Add(min(firstHoldPause<<min(hold.Tries-1, 16), maxHoldPause))
	last.job, last.hold = nil, hold
}

// chooseDue picks the actions that should become jobs now.
func (s *Scheduler) chooseDue(actions []DueAction) {
	t, current := &s.timetable, s.timetable.scan
	assert(current != nil, "actions are listed during a scan")
	for _, action := range actions {
		if last := t.tries[action.Key]; last != nil {
			last.listedBy = current
			if last.job != nil {
				continue
			}
			if last.contractChanges == current.contractChanges && current.ledgerTime.Before(last.hold.RetryAt) {
				t.scanAgainBy(last.hold.RetryAt)
				continue
			}
		}
		if current.jobsBySender[action.Sender] < maxDuePerContract {
			current.jobsBySender[action.Sender]++
			s.effects.Load = append(s.effects.Load, action)
		}
	}
}

func (s *Scheduler) endScan(event ScanEnded) {
	t, ended := &s.timetable, s.timetable.scan
	assert(ended != nil, "only a scan that is under way can end")
	t.scan = nil
	if event.Failed {
		t.nextScan = ended.ledgerTime.Add(failedScanPause)
		return
	}
	if !event.Next.IsZero() {
		t.scanAgainBy(event.Next)
	}
	t.held, t.oldestDue = 0, event.Oldest
	for key, last := range t.tries { // in any order
		if last.job == nil && last.listedBy != ended {
			delete(t.tries, key) // the action was cancelled
		} else if last.hold != nil {
			t.held++
		}
	}
}

func (t *timetable) scanAgainBy(at time.Time) {
	if t.nextScan.IsZero() || at.Before(t.nextScan) {
		t.nextScan = at
	}
}

func (t *timetable) noteAccepted(job *Job) {
	if job.DueKey == "" {
		return
	}
	assert(t.scan != nil, "a scheduled action becomes a job during a scan")
	next := &try{job: job, contractChanges: t.scan.contractChanges, listedBy: t.scan}
	if last := t.tries[job.DueKey]; last != nil {
		assert(last.job == nil, "a scheduled action has one job at a time")
		next.hold = last.hold
	}
	t.tries[job.DueKey] = next
	t.jobsBySender[job.Request.Sender]++
}

func (t *timetable) noteRefused(job *Job) {
	if job.DueKey != "" {
		t.outdated = true
	}
}

func (t *timetable) noteFinished(job *Job) {
	if job.DueKey != "" {
		t.finished = append(t.finished, job)
	}
}
