package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

var errBreakerOpen = errors.New("its circuit breaker is open")

// gate is one contract's circuit breaker.
type gate struct {
	breaker.Breaker
	lastFailure string
	// recall is given to the calls that pass, and closed when they should no longer.
	recall chan struct{}
}

// recallCalls takes back the calls that have passed and still wait for room in a container.
func (g *gate) recallCalls() {
	close(g.recall)
	g.recall = make(chan struct{})
}

// gated is the containers behind their breakers. It implements contract.Runner.
type gated struct {
	*Engine
	owner *run
}

func (g gated) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	admitted, onTrial := g.enter(g.owner, target.Name, &run)
	if !admitted {
		return errBreakerOpen
	}
	watched := &watchedSession{Session: run.Session}
	run.Session, run.Alone = watched, g.owner.alone
	err := g.parts.Containers.Run(ctx, target, run)

	failure, _ := errors.AsType[*contract.Failure](err)
	if failure == nil && onTrial {
		failure = watched.reported // any other is counted later, and only if its reads were not stale
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.owner.calling = false; watched.succeeded {
		g.gate(target.Name).Succeed(onTrial)
	}
	if failure != nil {
		g.countFailure(target.Name, failure, onTrial)
	} else if onTrial {
		g.gate(target.Name).Abandon()
	}
	return err
}

type watchedSession struct {
	contract.Session
	succeeded bool
	reported  *contract.Failure
}

func (s *watchedSession) Finish(outcome *contract.Outcome) {
	s.Session.Finish(outcome)
	if outcome.Failure == nil {
		s.succeeded = true
	} else {
		s.reported = outcome.Failure
	}
}

func (e *Engine) gate(name string) *gate {
	if e.gates[name] == nil {
		e.gates[name] = &gate{recall: make(chan struct{})}
	}
	return e.gates[name]
}

func (e *Engine) enter(r *run, name string, calls *contract.Run) (admitted, onTrial bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	g, now := e.gate(name), time.Now()
	if len(calls.Calls) > 1 && g.State(now) != breaker.Closed {
		return false, false // a trial is one call
	}
	admitted, onTrial = g.Enter(now)
	r.calling, r.seenAt, calls.Recall = admitted, now, g.recall
	return admitted, onTrial
}

func (e *Engine) countFailure(name string, failure *contract.Failure, onTrial bool) {
	g := e.gate(name)
	openings := g.Openings
	g.lastFailure = failure.Error()
	if g.Fail(e.config.Breaker, time.Now(), onTrial, failure.Incident) {
		e.giveUp(name, failure)
	} else if g.Openings > openings {
		g.recallCalls()
		e.log.Warn("a circuit breaker opened", "contract", name, "openings", g.Openings, "failure", failure.Code)
	}
}

// renewGate is for a contract that has changed. A new version does not answer for the old one's
// failures, and the calls that wait for the old one would only go stale.
func (e *Engine) renewGate(name string) {
	g := e.gate(name)
	g.recallCalls()
	*g = gate{recall: g.recall}
}

// giveUp aborts all that waits for a contract.
func (e *Engine) giveUp(name string, failure *contract.Failure) {
	e.log.Error("a contract is past its opening limit; its waiting transactions are aborted", "contract", name, "failure", failure.Code)
	cause := ledger.Error{
		Code: "opening_limit_exceeded", Contract: name,
		Message: fmt.Sprintf("the circuit breaker of %s opened more than %d times; the last failure was %v", name, e.config.Breaker.ContractOpeningLimit, failure),
	}
	concerned := func(job *Job) bool { return job.contract() == name || job.wait.contract == name }
	for _, job := range e.jobs {
		if job.phase == executing && job.abortion == nil && concerned(job) {
			job.abortion = &cause
		}
	}
	for _, job := range e.withdraw(concerned) {
		e.abort(job, cause)
	}
}

// stall makes a job wait for a breaker, and tells its caller not to.
func (e *Engine) stall(job *Job, name string) {
	e.postpone(job, wait{reason: reasonBreaker, contract: name, detail: e.gate(name).lastFailure})
	if !job.hasStalled {
		job.hasStalled = true
		close(job.stalled)
	}
}
