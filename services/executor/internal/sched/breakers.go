package sched

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// scope is the calls that one circuit breaker guards: a contract's, those of one of its actions, or
// one sender's of that action. A failure counts in all three. A breaker opens only if its failures
// are not all explained by a narrower one, so nobody can open it for others.
type scope struct{ contract, action, sender string }

// scopesOf lists a call's scopes, widest first.
func scopesOf(name, action, sender string) [3]scope {
	return [3]scope{{contract: name}, {name, action, ""}, {name, action, sender}}
}

func (sc scope) String() string {
	switch {
	case sc.action == "":
		return sc.contract
	case sc.sender == "":
		return sc.contract + "." + sc.action
	default:
		return sc.contract + "." + sc.action + " for " + sc.sender
	}
}

// circuit is one breaker, with what it knows of the failures since its last success.
type circuit struct {
	breaker.Breaker
	lastFailure string
	failedAt    time.Time
	// first is the narrowest scope of the first failure.
	first                    scope
	manyActions, manySenders bool
	bySender                 map[string]int
	// wanted is set once a sender that has not been failing has had to wait for it.
	wanted bool
}

// noteSender sets manySenders once enough failures are not those of the sender that has the most. So one sender
// cannot bring a breaker to where anybody's next failure opens it for all.
func (c *circuit) noteSender(sender string, enough int) {
	c.bySender[sender]++
	if c.manySenders {
		return
	}
	all, most := 0, 0
	for _, count := range c.bySender { // in any order
		all, most = all+count, max(most, count)
	}
	c.manySenders = all-most >= enough
}

// admitsTrial reports whether a job may be the trial of a half-open breaker. While others want that, a
// sender that has been failing cannot take it by coming first: it must be chosen among those that wait.
func (c *circuit) admitsTrial(within scope, job *Job, now time.Time) bool {
	return c.Admits(now) &&
		(job == nil || !c.wanted || c.bySender[job.Payer] == 0 || job.chosenFor[within].Equal(c.RetryAt))
}

func (c *circuit) succeed(onTrial bool) {
	c.Succeed(onTrial)
	if c.Failures == 0 {
		c.manyActions, c.manySenders = false, false
	}
}

// contractBreaker is a contract's own breaker, and those of its parts that have failed.
type contractBreaker struct {
	circuit
	parts map[scope]*circuit
}

func (b *contractBreaker) isTroubled() bool { return b.Openings > 0 || len(b.parts) > 0 }

func (s *Scheduler) breakerOf(name string) *contractBreaker {
	b := s.breakers[name]
	if b == nil {
		b = &contractBreaker{parts: map[scope]*circuit{}}
		s.breakers[name] = b
	}
	return b
}

// circuitOf returns nil for a part that has no failures.
func (s *Scheduler) circuitOf(within scope) *circuit {
	b := s.breakerOf(within.contract)
	if within.action == "" {
		return &b.circuit
	}
	return b.parts[within]
}

func (s *Scheduler) countSuccess(within scope, onTrial bool) {
	c := s.circuitOf(within)
	if c == nil {
		return
	}
	c.succeed(onTrial)
	if c.Failures == 0 {
		delete(s.breakerOf(within.contract).parts, within)
	}
}

// countFailure counts the failure of a call, whose narrowest scope is of, against one of its breakers.
func (s *Scheduler) countFailure(within, of scope, failure *contract.Failure, onTrial bool) {
	c := s.circuitOf(within)
	if c == nil {
		c = &circuit{}
		s.breakerOf(within.contract).parts[within] = c
	}
	if c.Failures == 0 {
		c.first, c.manyActions, c.manySenders, c.bySender = of, false, false, map[string]int{}
		c.wanted = false
	}
	// A container that does not start fails every call.
	c.manyActions = c.manyActions || of.action != c.first.action || failure.Unstarted
	c.manySenders = c.manySenders || failure.Unstarted
	c.noteSender(of.sender, max(s.config.Breaker.MaxFailures/2, 1))
	c.lastFailure, c.failedAt = failure.Error(), s.now
	if explained := within.sender == "" && !c.manySenders || within.action == "" && !c.manyActions; explained {
		c.Count(failure.Incident)
		return
	}
	openingsBefore := c.Openings
	pastLimit := c.Fail(s.config.Breaker, s.now, onTrial, failure.Incident)
	if pastLimit {
		s.giveUpOn(within, failure)
	} else if c.Openings > openingsBefore {
		s.effects.Recall = append(s.effects.Recall, within.contract)
		s.log(slog.LevelWarn, "a circuit breaker opened",
			"contract", within.contract, "scope", within.String(), "openings", c.Openings, "failure", failure.Code)
		s.parkQueued(within)
	}
}

// includes reports whether a job names an action in the scope, or waits for its breaker.
func (sc scope) includes(job *Job) bool {
	if sc.sender != "" && sc.sender != job.Payer {
		return false
	}
	return job.wait.breaker == sc || sc.action == "" && job.Concerns(sc.contract) ||
		slices.ContainsFunc(job.Request.Actions, func(action ledger.Action) bool {
			return action.Contract == sc.contract && (sc.action == "" || sc.action == action.Action)
		})
}

// parkQueued takes the jobs that a breaker would keep out from among those that it lets through.
func (s *Scheduler) parkQueued(opened scope) {
	var jobs []*Job
	for _, l := range s.lanes.all {
		jobs = l.remove(jobs, opened.includes)
	}
	for _, job := range jobs {
		s.waitForBreaker(job, opened)
	}
}

// parkIfKeptOut has a job that is about to queue wait, if a breaker would keep out an action that it names.
func (s *Scheduler) parkIfKeptOut(job *Job) (parked bool) {
	for i := range job.Request.Actions {
		action := &job.Request.Actions[i]
		if b := s.breakers[action.Contract]; b == nil || !b.isTroubled() {
			continue
		}
		for _, within := range scopesOf(action.Contract, action.Action, job.Payer) {
			switch c := s.circuitOf(within); {
			case c == nil || c.State(s.now) == breaker.Closed:
			case c.admitsTrial(within, job, s.now):
				job.limitBatch(1) // it may be the trial
			default:
				s.waitForBreaker(job, within)
				return true
			}
		}
	}
	return false
}

// IsOpen reports whether a breaker keeps out a sender's calls of an action.
func (s *Scheduler) IsOpen(name, action, sender string, now time.Time) bool {
	scopes := scopesOf(name, action, sender)
	return s.breakers[name] != nil && slices.ContainsFunc(scopes[:], func(within scope) bool {
		c := s.circuitOf(within)
		return c != nil && c.State(now) == breaker.Open
	})
}

// resetBreaker is for a contract that has changed. A new version does not answer for the old one's
// failures, and the calls that wait for the old one would only go stale.
func (s *Scheduler) resetBreaker(name string) {
	*s.breakerOf(name) = contractBreaker{parts: map[scope]*circuit{}}
	s.effects.Recall = append(s.effects.Recall, name)
}

// forgetOldFailures drops the breakers of parts that nobody has called for long, in any order.
func (s *Scheduler) forgetOldFailures() {
	for _, b := range s.breakers {
		for within, c := range b.parts {
			if c.Admits(s.now) && s.now.Sub(later(c.failedAt, c.RetryAt)) > laneLifetime {
				delete(b.parts, within)
			}
		}
	}
}

// giveUpOn aborts every job in a scope. One that is running may still succeed.
func (s *Scheduler) giveUpOn(within scope, failure *contract.Failure) {
	s.log(slog.LevelError, "a contract is past its opening limit; its waiting transactions are aborted",
		"contract", within.contract, "scope", within.String(), "failure", failure.Code)
	cause := ledger.Error{
		Code: "opening_limit_exceeded", Contract: within.contract,
		Message: fmt.Sprintf("the circuit breaker of %s opened more than %d times; the last failure was %v",
			within, s.config.Breaker.ContractOpeningLimit, failure),
	}
	for _, batch := range s.batches {
		for _, job := range batch.Jobs {
			if job.batch == batch && job.abortCause == nil && within.includes(job) {
				job.abortCause = &cause
			}
		}
	}
	for _, job := range s.withdraw(within.includes) {
		s.abort(job, cause)
	}
}

func (s *Scheduler) waitForBreaker(job *Job, within scope) {
	why := wait{cause: forBreaker, contract: within.contract, breaker: within}
	if c := s.circuitOf(within); c != nil {
		why.detail = c.lastFailure
		c.wanted = c.wanted || c.bySender[job.Payer] == 0
	}
	s.postpone(job, why)
	if !job.wasBlocked {
		job.wasBlocked = true
		s.effects.Blocked = append(s.effects.Blocked, job)
	}
}

// BreakerState shows one circuit breaker.
type BreakerState struct {
	// Action and Sender say which calls it guards, unless that is all of its contract's.
	Action      string    `json:"action,omitzero"`
	Sender      string    `json:"sender,omitzero"`
	State       string    `json:"state"`
	Failures    int       `json:"failures"`
	Openings    int       `json:"openings"`
	RetryAt     time.Time `json:"retry_at,omitzero"`
	LastFailure string    `json:"last_failure,omitzero"`
	// Code is State as the metric shows it.
	Code breaker.State `json:"-"`
}

// BreakerStatus shows a contract's breaker. While that is closed although enough calls in a row have
// failed, it shows the part's that has opened in its place.
type BreakerStatus struct {
	Contract string `json:"contract"`
	BreakerState
	Waiting int `json:"waiting"`
	// Parts are those that are not closed, with the most openings first.
	Parts []BreakerState `json:"parts,omitzero"`
}

const maxPartsShown = 100

func (c *circuit) describe(within scope, now time.Time) BreakerState {
	return BreakerState{
		Action: within.action, Sender: within.sender, State: c.State(now).String(), Code: c.State(now),
		Failures: c.Failures, Openings: c.Openings, RetryAt: c.RetryAt.UTC(), LastFailure: c.lastFailure,
	}
}

// Breakers lists those of the contracts that have run in this term, by name.
func (s *Scheduler) Breakers(now time.Time) []BreakerStatus {
	statuses, use := make([]BreakerStatus, 0, len(s.breakers)), s.useByContract()
	for name, b := range s.breakers {
		status := BreakerStatus{Contract: name, BreakerState: b.describe(scope{}, now), Waiting: use[name].Jobs}
		for within, c := range b.parts {
			if c.Openings > 0 {
				status.Parts = append(status.Parts, c.describe(within, now))
			}
		}
		slices.SortFunc(status.Parts, func(a, b BreakerState) int {
			return cmp.Or(b.Openings-a.Openings, cmp.Compare(a.Sender, b.Sender), cmp.Compare(a.Action, b.Action))
		})
		status.Parts = status.Parts[:min(len(status.Parts), maxPartsShown)]
		if b.Openings == 0 && b.Failures >= s.config.Breaker.MaxFailures && len(status.Parts) > 0 {
			status.BreakerState = status.Parts[0]
		}
		statuses = append(statuses, status)
	}
	slices.SortFunc(statuses, func(a, b BreakerStatus) int { return cmp.Compare(a.Contract, b.Contract) })
	return statuses
}
