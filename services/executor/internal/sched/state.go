package sched

import (
	"fmt"
	"slices"
)

// State says where a job is.
type State int

// The states of a job.
const (
	Offered    State = iota // not accepted yet
	Queued                  // in its lane
	Running                 // in a batch
	Waiting                 // for a time, a breaker, validators, a reservation or its sender's share
	Aborting                // being given a receipt without effects
	Settled                 // it has its place in the ledger, and is in no block yet
	Committing              // in the block that is being written
	Durable                 // in a committed block
	Dropped                 // a scheduled action that is gone, and gets no receipt
	Held                    // a scheduled action that cannot run now, and stays scheduled
	stateCount
)

func (s State) String() string {
	return [stateCount]string{
		"offered", "queued", "running", "waiting", "aborting", "settled", "committing", "durable", "dropped", "held",
	}[s]
}

// Transition is one way in which a job changes its state.
type Transition struct {
	From, To State
	When     string
}

// Transitions are all that there are. A test holds the diagram in docs/internals/architecture.md to them.
var Transitions = []Transition{
	{Offered, Queued, "there is room"},
	{Queued, Running, "a batch takes it"},
	{Queued, Waiting, "its breaker is open, or its sender stores too fast"},
	{Queued, Aborting, "it expires, or its breaker gives up"},
	{Running, Settled, "its reads hold"},
	{Running, Queued, "it is stale, interrupted or needs votes"},
	{Running, Waiting, "it fails, lacks votes or gives way"},
	{Running, Aborting, "it fails for good"},
	{Running, Dropped, "its action is no longer scheduled"},
	{Waiting, Queued, "the wait is over"},
	{Waiting, Aborting, "it expires, or is to be aborted"},
	{Aborting, Settled, "it has its receipt"},
	{Aborting, Waiting, "the receipt must be made again"},
	{Aborting, Held, "it is a scheduled action"},
	{Settled, Committing, "a block takes it"},
	{Committing, Durable, "the block is committed"},
}

// allowed is Transitions, for looking up.
var allowed = func() (table [stateCount][stateCount]bool) {
	for _, transition := range Transitions {
		table[transition.From][transition.To] = true
	}
	return table
}()

// isFinal reports whether the scheduler has forgotten a job in this state.
func (s State) isFinal() bool { return !slices.Contains(allowed[s][:], true) }

// move is the only place where a job's state changes. It keeps the list of waiting jobs and the
// batches' counts in step. The caller takes a job out of its lane, and puts it where it now belongs.
func (s *Scheduler) move(job *Job, to State) {
	from := job.state
	if !allowed[from][to] {
		panic(fmt.Sprintf("sched: job %s cannot go from %s to %s", job.Request.ID, from, to))
	}
	switch from {
	case Running:
		job.batch.running--
		job.batch = nil
	case Waiting:
		s.waiting.remove(job)
	}
	job.state = to
	s.load.byState[from]--
	s.load.byState[to]++
	if to == Waiting {
		s.waiting.add(job)
	}
	if job == s.slowTurns.next && to != Queued && to != Running {
		s.slowTurns.next = nil
	}
}
