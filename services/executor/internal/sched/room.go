package sched

import (
	"fmt"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/fair"
)

// Bounds on the transactions that are accepted and not yet durable. One route can take only half, so
// that its trouble leaves room for the others. Senders share each bound by fair.Allows.
const (
	MaxPending            = 40_000
	MaxPendingPerContract = MaxPending / 2
	MaxPendingBytes       = 80 << 20
)

var (
	ledgerRoom = usage{MaxPending, MaxPendingBytes}
	routeRoom  = usage{MaxPendingPerContract, MaxPendingBytes / 2}
	// adminRoom comes on top of the others, and is only for admins' jobs.
	adminRoom = usage{1024, 16 << 20}
)

// Overload refuses a job for lack of room.
type Overload struct {
	// Sender is empty if there is no room for anybody. Contracts is empty if the room is the whole executor's.
	Sender, Contracts string
	// Unit is what Held, Used and Limit count. Held is the sender's, and Used everybody's.
	Unit              string
	Held, Used, Limit int
}

func (o *Overload) Error() string {
	waiting := fmt.Sprintf("%d %s are waiting", o.Used, o.Unit)
	if o.Contracts != "" {
		waiting += " for " + o.Contracts
	}
	if o.Sender == "" {
		return fmt.Sprintf("%s, and the limit is %d", waiting, o.Limit)
	}
	return fmt.Sprintf("%s, of a limit of %d that senders share; %s has %d waiting, which is its share",
		waiting, o.Limit, o.Sender, o.Held)
}

// refuses returns nil if a room that is used so far has space for more from a holder.
func (room usage) refuses(more, held, used usage) *Overload {
	switch {
	case !fair.Allows(held.jobs+more.jobs, used.jobs+more.jobs, room.jobs):
		return &Overload{Unit: "transactions", Held: held.jobs, Used: used.jobs, Limit: room.jobs}
	case !fair.Allows(held.bytes+more.bytes, used.bytes+more.bytes, room.bytes):
		return &Overload{Unit: "bytes of transactions", Held: held.bytes, Used: used.bytes, Limit: room.bytes}
	}
	return nil
}

// Room returns an *Overload if count more jobs for a contract would be refused, whoever sent them. It
// refuses none for a built-in contract, since those may be an admin's.
func (s *Scheduler) Room(contract string, count int) error {
	if ledger.IsSystemName(contract) {
		return nil
	}
	if used := s.load.routes[route{contract: contract}].jobs; used+count > routeRoom.jobs {
		return &Overload{Contracts: contract, Unit: "transactions", Used: used, Limit: routeRoom.jobs}
	}
	if used := s.load.shared.jobs; used+count > ledgerRoom.jobs {
		return &Overload{Unit: "transactions", Used: used, Limit: ledgerRoom.jobs}
	}
	return nil
}

// findRoom is the one place that decides who may queue.
func (s *Scheduler) findRoom(job *Job) error {
	more, from := usage{}.plus(job, +1), job.sender
	job.inAdminRoom = job.Admin && adminRoom.refuses(more, from.admin, s.load.admin) == nil
	if job.inAdminRoom {
		return nil
	}
	overload := routeRoom.refuses(more, from.shared, s.load.routes[job.route])
	if overload != nil {
		overload.Contracts = job.route.String()
	} else {
		overload = ledgerRoom.refuses(more, from.shared, s.load.shared)
	}
	if overload == nil {
		return nil
	}
	if overload.Held > 0 {
		overload.Sender = from.name
	}
	return overload
}

// submit queues all the jobs before it starts any, so that they can share a batch.
func (s *Scheduler) submit(event Submitted) {
	touched := make([]*lane, 0, 4)
	for i, job := range event.Jobs {
		job.sender, job.route = s.load.sender(job.holder()), routeOf(job.Request.Actions)
		if err := s.findRoom(job); err != nil {
			if s.effects.Refusals == nil {
				s.effects.Refusals = make([]error, len(event.Jobs))
			}
			s.effects.Refusals[i] = err
			continue
		}
		l := s.accept(job)
		s.timetable.noteAccepted(job)
		if l != nil && !slices.Contains(touched, l) {
			touched = append(touched, l)
		}
	}
	for _, l := range touched {
		s.dispatch(l)
	}
}

func (s *Scheduler) restore(job *Job) {
	job.sender, job.route = s.load.sender(job.holder()), routeOf(job.Request.Actions)
	job.inAdminRoom = job.Admin
	s.accept(job)
}

func (s *Scheduler) accept(job *Job) *lane {
	s.load.accepted++
	s.load.byState[Offered]++
	s.load.add(job, +1)
	job.seq, job.since = s.load.accepted, s.now
	job.guarded = job.Request.Guarded && s.ledger.hasValidators
	return s.enqueue(job)
}

// finish moves a job to a final state, and forgets it.
func (s *Scheduler) finish(job *Job, final State) {
	s.move(job, final)
	s.load.add(job, -1)
	s.timetable.noteFinished(job)
	s.effects.Finished = append(s.effects.Finished, job)
}
