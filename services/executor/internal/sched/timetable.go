package sched

import (
	"log/slog"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// maxListedPerGroup bounds one group's due actions that wait in memory. The rest are listed again
// once half of those have gone.
const maxListedPerGroup = 2048

// A held action is tried again after a pause that doubles, and at once when any contract changes.
const (
	firstHoldPause = time.Second
	maxHoldPause   = 5 * time.Minute
)

// Hold says why a scheduled action that is due has not run. It never changes once it is made.
type Hold struct {
	Reason  string    `json:"reason"`
	Detail  string    `json:"detail"`
	Tries   int       `json:"tries"`
	RetryAt time.Time `json:"retry_at"`
}

// timetable knows the scheduled actions that are due. The ledger's state is the only record of them,
// so a job that is lost in a crash is made again. It reads the index by time once, from the start,
// and learns from the blocks what is written behind that point. All its times are the ledger's.
type timetable struct {
	// listed is the last key of the index that has been read. The next one is not due before nextDue.
	listed  string
	nextDue time.Time

	actions        map[string]*dueAction // by key
	groups         []*dueGroup
	groupsByKey    map[groupKey]*dueGroup
	jobsByContract map[string]int
	held           []*dueAction // those that wait for their next try

	// finished and written hold what the next scan must take note of.
	finished []*Job
	written  []ledger.Write
	// callersJobs counts the jobs that callers have sent since the last scan.
	callersJobs int

	// outdated asks for a scan at the next tick, and nextScan for one at that time unless it is zero.
	outdated bool
	nextScan time.Time
	scan     *scan // nil unless one is under way

	// heldCount and oldestDue are as of the last scan.
	heldCount int
	oldestDue time.Time
}

func newTimetable() timetable {
	return timetable{
		actions: map[string]*dueAction{}, groupsByKey: map[groupKey]*dueGroup{}, jobsByContract: map[string]int{},
		outdated: true,
	}
}

// never is after any time for which an action can be scheduled.
var never = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC)

type groupKey struct{ contract, cause string }

// dueGroup is the due actions that one account has caused one contract to schedule. Groups share by turns.
type dueGroup struct {
	groupKey
	queue []*dueAction
	jobs  int
	// leftOut is the first key for which the queue had no room, or empty.
	leftOut string
	// held counts its actions that have a hold, wherever they are.
	held     int
	overflow overflow
}

// dueAction is in its group's queue, is being loaded, has a job, or is held.
type dueAction struct {
	ledger.Due
	job  *Job
	hold *Hold // nil until a try has ended without a receipt
	// contractChanges is the ledger's count when the last try began.
	contractChanges int
}

func (t *timetable) groupOf(due *ledger.Due) *dueGroup {
	key := groupKey{due.Sender, due.Cause}
	g := t.groupsByKey[key]
	if g == nil {
		g = &dueGroup{groupKey: key}
		t.groupsByKey[key], t.groups = g, append(t.groups, g)
	}
	return g
}

// isGone reports whether an action was cancelled while it waited.
func (t *timetable) isGone(action *dueAction) bool { return t.actions[action.Key] != action }

// add takes note of an action that is due, unless it is known or its group is full.
func (t *timetable) add(due ledger.Due) {
	if t.actions[due.Key] != nil {
		return
	}
	switch g := t.groupOf(&due); {
	case g.leftOut != "" && due.Key >= g.leftOut:
	case len(g.queue) >= maxListedPerGroup:
		g.leftOut = due.Key
	default:
		t.actions[due.Key] = &dueAction{Due: due}
		t.requeue(t.actions[due.Key])
	}
}

// remove forgets an action, if it is known.
func (t *timetable) remove(key string) {
	if action := t.actions[key]; action != nil && action.hold != nil {
		t.groupOf(&action.Due).held--
	}
	delete(t.actions, key)
}

func (t *timetable) requeue(action *dueAction) {
	g := t.groupOf(&action.Due)
	g.queue = append(g.queue, action)
}

// noteWrite is for a committed write to the index.
func (t *timetable) noteWrite(write ledger.Write) {
	key := write.Key.Key
	if known := t.actions[key]; known != nil && known.job == nil {
		t.remove(key)
	}
	if write.Value == nil {
		return
	}
	if due := ledger.ParseDue(key, write.Value); key <= t.listed {
		t.add(due)
	} else if due.At.Before(t.nextDue) {
		t.nextDue = due.At
	}
}

func (s *Scheduler) endTry(job *Job, ledgerTime time.Time) {
	t := &s.timetable
	action := t.actions[job.DueKey]
	action.job = nil
	t.countJob(action, -1)
	switch g := t.groupOf(&action.Due); {
	case job.state == Durable:
		t.remove(action.Key)
		g.overflow.growing = false
	case job.state == Dropped:
		t.requeue(action) // another may have taken its key, which loading it will show
	case action.hold == nil && g.held >= maxHeldPerGroup:
		t.remove(action.Key)
		g.overflow.add(action, t.listed, ledgerTime)
	default:
		hold := &Hold{Reason: job.abortCause.Code, Detail: job.abortCause.Message, Tries: 1}
		if action.hold != nil {
			hold.Tries += action.hold.Tries
		} else {
			g.held++
		}
		if hold.Tries == 1 && len(t.held) < maxHoldsLogged {
			s.log(slog.LevelWarn, "a scheduled action is held",
				"contract", action.Sender, "id", job.Request.ID, "reason", hold.Reason)
		}
		hold.RetryAt = ledgerTime.Add(holdPause(hold.Tries))
		action.hold, t.held = hold, append(t.held, action)
	}
}

func holdPause(tries int) time.Duration { return min(firstHoldPause<<min(tries-1, 16), maxHoldPause) }

// maxHoldsLogged keeps thousands of held actions from filling the log.
const maxHoldsLogged = 100

func (t *timetable) countJob(action *dueAction, sign int) {
	t.groupOf(&action.Due).jobs += sign
	t.jobsByContract[action.Sender] += sign
	if t.jobsByContract[action.Sender] == 0 {
		delete(t.jobsByContract, action.Sender)
	}
}

// releaseHeld queues the held actions whose pause is over.
func (t *timetable) releaseHeld(ledgerTime time.Time, contractChanges int) {
	t.held = slices.DeleteFunc(t.held, func(action *dueAction) bool {
		switch {
		case t.isGone(action):
		case action.contractChanges == contractChanges && ledgerTime.Before(action.hold.RetryAt):
			t.scanAgainBy(action.hold.RetryAt)
			return false
		default:
			t.requeue(action)
		}
		return true
	})
}

func (t *timetable) scanAgainBy(at time.Time) {
	if t.nextScan.IsZero() || at.Before(t.nextScan) {
		t.nextScan = at
	}
}

func (t *timetable) noteAccepted(job *Job) {
	if job.DueKey == "" {
		t.callersJobs++
		return
	}
	assert(t.scan != nil, "a scheduled action becomes a job during a scan")
	action := t.actions[job.DueKey]
	assert(action.job == nil, "a scheduled action has one job at a time")
	action.job, action.contractChanges = job, t.scan.contractChanges
}

func (t *timetable) noteFinished(job *Job) {
	if job.DueKey != "" {
		t.finished = append(t.finished, job)
	}
}
