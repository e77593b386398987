package engine

import (
	"bytes"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/quorum"
)

// minPollTimeout leaves validators time to start a container, and to catch up.
const minPollTimeout = 10 * time.Second

func (t *turn) needsVotes() bool {
	return t.attempt.Requirement.Majority && t.attempt.Reads.Values[ledger.ValidatorsKey] != nil
}

// executeGuarded runs jobs on a committed block, since validators have no other, and settles those
// that get their votes.
func (e *Engine) executeGuarded(r *run) {
	if r.reservation != nil {
		e.setVoting(r, true)
		e.awaitCommit()
		e.setVoting(r, false)
	}
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	now := e.clock.now()
	turns := e.begin(r, view, tip.Rules, now)
	voters, err := view.Get(e.ctx, ledger.ValidatorsKey)

	// A validator repeats the run, so the ballot ends before the first call that it could not.
	var calls []quorum.Call
	wanted := false
	for i := range turns {
		t := &turns[i]
		if t.err == nil && len(calls) < i {
			t.err = errNotBegun
		}
		if e.complete(r, t); t.err == nil && err != nil {
			t.err = err
		}
		if t.err == nil && t.needsVotes() && !bytes.Equal(t.attempt.Reads.Values[ledger.ValidatorsKey], voters[0]) {
			t.err = errNotBegun // an earlier job of the run changed who must vote
		}
		if t.err == nil {
			calls, wanted = append(calls, quorum.Call{Request: &t.job.Request, Attempt: t.attempt}), wanted || t.needsVotes()
		}
	}
	e.setVoting(r, true)
	if wanted {
		votes, verdicts := e.parts.Box.Poll(e.ctx, tip, now, calls, max(minPollTimeout, 2*e.parts.ExecutionTimeout))
		for i, verdict := range verdicts {
			if t := &turns[i]; t.needsVotes() {
				t.err, t.votes = verdict, &votes
			}
		}
	}
	e.conclude(r, view, turns)
	// The claims stay until then: on a block without these writes the next run would be stale.
	e.awaitCommit()
}

// setVoting marks the time that a run spends waiting for others, in which it is not overdue.
func (e *Engine) setVoting(r *run, voting bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	r.voting, r.seenAt = voting, time.Now()
}
