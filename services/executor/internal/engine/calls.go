package engine

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// Run implements contract.Runner. It puts the circuit breakers in front of the containers.
func (b *batch) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if run.Nested {
		return b.runNested(ctx, target, run)
	}
	recall, err := b.requestCall(target.Name, run.Calls)
	if err != nil {
		return err
	}
	watched := &watchedSession{Session: run.Session}
	run.Session, run.Alone, run.Payer, run.Recall = watched, b.planned.Alone, b.planned.Sender, recall
	err = b.engine.parts.Containers.Run(ctx, target, run)

	failure, _ := errors.AsType[*contract.Failure](err)
	b.engine.tell(sched.CallEnded{Batch: b.planned, Ended: watched.ended, Reported: watched.reported, Failure: failure})
	return err
}

// runNested makes a call that the scheduler takes for a part of its caller's. An open breaker still keeps it out.
func (b *batch) runNested(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if b.engine.isOpen(target.Name, run.Calls[0].Action, b.planned.Sender) {
		message := "the circuit breaker of " + target.Name + " is open"
		return &contract.Failure{Code: "breaker_open", Message: message, Unstarted: true}
	}
	run.Alone, run.Payer = b.planned.Alone, b.planned.Sender
	return b.engine.parts.Containers.Run(ctx, target, run)
}

func (e *Engine) isOpen(name, action, sender string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.scheduler.IsOpen(name, action, sender, e.parts.Machine.Now())
}

func (b *batch) requestCall(name string, calls []contract.Call) (recall <-chan struct{}, err error) {
	e := b.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.recalls[name] == nil {
		e.recalls[name] = make(chan struct{})
	}
	answer := e.step(sched.CallRequested{Batch: b.planned, Calls: calls}, e.parts.Machine.Now())
	return e.recalls[name], answer.Refusal
}

// recallCalls takes back the calls that have passed a contract's breaker and still wait for room in
// a container. The caller holds mu.
func (e *Engine) recallCalls(name string) {
	if recall := e.recalls[name]; recall != nil {
		close(recall)
		delete(e.recalls, name)
	}
}

// watchedSession notes how a contract answers, for its breaker.
type watchedSession struct {
	contract.Session
	ended    int
	reported map[int]*contract.Failure
}

func (s *watchedSession) Finish(outcome *contract.Outcome) {
	s.Session.Finish(outcome)
	if outcome.Failure != nil {
		if s.reported == nil {
			s.reported = map[int]*contract.Failure{}
		}
		s.reported[s.ended] = outcome.Failure
	}
	s.ended++
}
