package engine

import (
	"bytes"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// minPollTimeout leaves validators time to start a container, and to catch up.
const minPollTimeout = 10 * time.Second

// executeGuarded runs the jobs on a committed block, since validators have no other, and puts their
// receipts to the vote.
func (b *batch) executeGuarded() {
	e := b.engine
	if b.planned.Reserved {
		// A reservation cannot stop the writes that settled before it, so the snapshot must show them.
		e.tell(sched.Voting{Batch: b.planned, Waits: true})
		e.awaitCommit()
		e.tell(sched.Voting{Batch: b.planned, Waits: false})
	}
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	ledgerTime := e.clock.now()
	executions := b.attempt(view, tip.Rules, tip.Head.Num, ledgerTime, nil)
	calls, needVotes := b.callsForBallot(view, tip.Validators, executions)

	e.tell(sched.Voting{Batch: b.planned, Waits: true})
	if needVotes {
		timeout := max(minPollTimeout, 2*e.parts.ExecutionTimeout)
		votes, verdicts := e.parts.Votes.Poll(e.ctx, tip, ledgerTime, calls, timeout)
		for i, verdict := range verdicts {
			// A validator of release 1 may differ on a call only because of its neighbours.
			if verdict != nil && len(calls) > 1 && tip.Rules == ledger.FirstRules &&
				sched.Classify(verdict).Kind == sched.Disputed {
				verdict = quorum.ErrUndecided
			}
			if x := &executions[i]; sched.NeedsVotes(x.attempt) {
				x.err, x.votes = verdict, &votes
			}
		}
	}
	e.report(view, executions)
	// The batch keeps its claims until the commit: on a block without its writes the next would be stale.
	e.awaitCommit()
}

// callsForBallot returns the calls for a ballot. It ends before the first that has no receipt.
func (b *batch) callsForBallot(
	view *state.Snapshot, set []ledger.Validator, executions []execution,
) (calls []quorum.Call, needVotes bool) {
	voters, err := view.Get(b.engine.ctx, ledger.ValidatorsKey)
	for i := range executions {
		x := &executions[i]
		switch {
		case x.err != nil:
		case len(calls) < i:
			x.err = sched.ErrNotBegun
		case err != nil:
			x.err = err
		case sched.NeedsVotes(x.attempt) && !bytes.Equal(x.attempt.Reads.Values[ledger.ValidatorsKey], voters[0]):
			x.err = sched.ErrNotBegun // an earlier job of the batch changed who must vote
		case sched.NeedsVotes(x.attempt) && x.attempt.Requirement.Unmeetable(set) != nil:
			// No validator may be shown the call, so none could confirm a refusal.
			x.err = &interpret.Held{Cause: *x.attempt.Requirement.Unmeetable(set)}
		default:
			calls = append(calls, quorum.Call{Request: &x.job.Request, Attempt: x.attempt})
			needVotes = needVotes || sched.NeedsVotes(x.attempt)
		}
	}
	return calls, needVotes
}

// awaitCommit returns once all that has settled so far is durable, or the term has ended.
func (e *Engine) awaitCommit() {
	view := e.parts.Chain.State.Latest()
	view.Close()
	e.parts.Chain.Await(e.ctx, func(tip chain.Tip) bool { return tip.Head.Size >= view.Size() })
}
