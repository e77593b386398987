package sched

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

const (
	// Each sweep forgets a part of the time in calls, so that what is left stands for about a minute.
	callTimeSweeps = time.Minute / (ticksPerSweep * TickInterval)
	// minCallTime is too little to remember an idle sender or contract for.
	minCallTime = 10 * time.Millisecond
)

// route is the contract that a job begins with, and the first other one that it names, if any. Room and
// lanes go by route, so a job that only passes through a contract takes nothing from that contract's own.
type route struct{ contract, next string }

func routeOf(actions []ledger.Action) route {
	through := route{contract: actions[0].Contract}
	for i := 1; i < len(actions) && through.next == ""; i++ {
		if name := actions[i].Contract; name != through.contract {
			through.next = name
		}
	}
	return through
}

func (r route) String() string {
	if r.next == "" {
		return r.contract
	}
	return r.contract + " and " + r.next
}

// usage is the room that some jobs take.
type usage struct{ jobs, bytes int }

func (u usage) plus(job *Job, sign int) usage {
	return usage{u.jobs + sign, u.bytes + sign*len(job.Request.Body)}
}

// taken is what some jobs take of the room that all share, and of the admins'.
type taken struct{ shared, admin usage }

func (t *taken) add(job *Job, sign int) {
	if job.inAdminRoom {
		t.admin = t.admin.plus(job, sign)
	} else {
		t.shared = t.shared.plus(job, sign)
	}
}

func (t *taken) jobs() int { return t.shared.jobs + t.admin.jobs }

// sender is what one account uses. A scheduled action counts for the account that caused it.
type sender struct {
	name string
	taken
	bulk
	batches  int
	callTime time.Duration
	// reservedAt is when it last kept others from writing. It may not do so again before reserveAfter.
	reservedAt, reserveAfter time.Time
}

// load counts the jobs that have been accepted and have not finished.
type load struct {
	taken
	senders   map[string]*sender
	routes    map[route]usage // without the jobs in the admins' room
	callTimes map[string]time.Duration
	// byState and accepted count finished jobs too.
	byState  [stateCount]int
	accepted uint64
}

func newLoad() load {
	return load{senders: map[string]*sender{}, routes: map[route]usage{}, callTimes: map[string]time.Duration{}}
}

func (l *load) sender(name string) *sender {
	found := l.senders[name]
	if found == nil {
		found = &sender{name: name}
		l.senders[name] = found
	}
	return found
}

func (l *load) add(job *Job, sign int) {
	l.taken.add(job, sign)
	job.sender.add(job, sign)
	if job.inAdminRoom {
		return
	}
	if used := l.routes[job.route].plus(job, sign); used.jobs == 0 {
		delete(l.routes, job.route)
	} else {
		l.routes[job.route] = used
	}
}

// forgetIdle works in any order.
func (l *load) forgetIdle(now time.Time) {
	for name, from := range l.senders {
		from.callTime -= from.callTime / callTimeSweeps
		owes := now.Before(from.reserveAfter) || now.Before(from.paidAt)
		if from.jobs()+from.batches == 0 && from.callTime < minCallTime && !owes {
			delete(l.senders, name)
		}
	}
	for name, took := range l.callTimes {
		l.callTimes[name] = took - took/callTimeSweeps
		if took < minCallTime {
			delete(l.callTimes, name)
		}
	}
}

// Use is what one sender or one contract uses.
type Use struct {
	Name string
	// Jobs and Bytes are accepted and not yet durable.
	Jobs, Bytes int
	Batches     int
	// CallTime is the time in contracts' calls, over about the last minute.
	CallTime time.Duration
}

// Usage says who uses what, by name. A job counts for both contracts of its route, and a batch for
// the contract that it is calling.
type Usage struct{ Senders, Contracts []Use }

// Usage lists the senders and contracts that are active.
func (s *Scheduler) Usage() Usage {
	senders := make([]Use, 0, len(s.load.senders))
	for _, from := range s.load.senders {
		senders = append(senders, Use{
			Name: from.name, Jobs: from.jobs(), Bytes: from.shared.bytes + from.admin.bytes,
			Batches: from.batches, CallTime: from.callTime,
		})
	}
	byName := func(a, b Use) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(senders, byName)
	return Usage{Senders: senders, Contracts: slices.SortedFunc(maps.Values(s.useByContract()), byName)}
}

func (s *Scheduler) useByContract() map[string]Use {
	contracts := map[string]Use{}
	add := func(name string, more Use) {
		if sum := contracts[name]; name != "" {
			contracts[name] = Use{
				name, sum.Jobs + more.Jobs, sum.Bytes + more.Bytes, sum.Batches + more.Batches,
				sum.CallTime + more.CallTime,
			}
		}
	}
	for through, used := range s.load.routes {
		add(through.contract, Use{Jobs: used.jobs, Bytes: used.bytes})
		add(through.next, Use{Jobs: used.jobs, Bytes: used.bytes})
	}
	for name, took := range s.load.callTimes {
		add(name, Use{CallTime: took})
	}
	for _, b := range s.batches {
		if b.calling {
			add(b.calls[0].Receiver, Use{Batches: 1})
		}
	}
	return contracts
}
