// Package coordinator makes one change happen in several systems or in none, by two-phase commit.
// docs/guides/two-phase-commit.md gives its promises and the participant protocol.
package coordinator

import (
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Status says how far a coordination has come.
type Status string

// The statuses. The last three are final.
const (
	Proposed    Status = "proposed"
	Preparing   Status = "preparing"
	Committing  Status = "committing"
	RollingBack Status = "rolling_back"
	Committed   Status = "committed"
	RolledBack  Status = "rolled_back"
	Mixed       Status = "mixed"
)

// Statuses lists them all.
var Statuses = []Status{Proposed, Preparing, Committing, RollingBack, Committed, RolledBack, Mixed}

// Step is one message of the participant protocol. Commit and Rollback are also the decisions.
type Step string

// The steps.
const (
	Prepare  Step = "prepare"
	Commit   Step = "commit"
	Rollback Step = "rollback"
)

// Vote is what came of a prepare. It is empty where that is not on record.
type Vote string

// The votes. Only Yes allows a commit.
const (
	Yes Vote = "yes"
	No  Vote = "no"
	// Silent is a prepare that was pending, failed or timed out, and so may still have taken effect.
	Silent Vote = "no_answer"
)

// State is where a participant says that it stands.
type State string

// The states. All but StatePrepared are outcomes.
const (
	StatePrepared   State = "prepared"
	StateCommitted  State = "committed"
	StateRolledBack State = "rolled_back"
	StateForced     State = "forced"
	StateExpired    State = "expired"
	// StateLost is a participant that voted yes and then knew nothing of it.
	StateLost State = "lost"
)

// stateAfter is where each step leaves a participant that does as it is told.
var stateAfter = map[Step]State{Prepare: StatePrepared, Commit: StateCommitted, Rollback: StateRolledBack}

// Coordination is one change across participants.
type Coordination struct {
	// ID is the global id at every participant. It is random, and names one plan for good, so an
	// owner who authorises a leg by this id knows what the other legs are.
	ID         string    `json:"id"`
	Requester  string    `json:"requester"`
	Status     Status    `json:"status"`
	Decision   *Step     `json:"decision"`
	Timeout    string    `json:"timeout"`
	Legs       []Leg     `json:"participants"`
	CreatedAt  time.Time `json:"created_at"`
	DecidedAt  time.Time `json:"decided_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`

	sequence int64
	term     string
	rounds   int
}

// Leg is one participant's part in a coordination.
type Leg struct {
	Part
	Progress
}

// Part is what is asked of one participant.
type Part struct {
	Name     string    `json:"name"`
	Contract string    `json:"contract,omitzero"`
	Changes  jsonx.Raw `json:"changes,omitzero"`
	Lease    string    `json:"lease,omitzero"`
}

// Progress is what is known of one participant.
type Progress struct {
	// Coordinator is the account that the coordinator has on that ledger, for owners to name.
	Coordinator string `json:"coordinator,omitzero"`
	Vote        Vote   `json:"vote,omitzero"`
	// Reason says why the vote is not yes.
	Reason  *Cause `json:"reason,omitzero"`
	Outcome State  `json:"outcome,omitzero"`
	// Attempts counts how often the decision was sent, and Error says why it must be sent again.
	Attempts int    `json:"attempts"`
	Error    *Cause `json:"error,omitzero"`
	// Transaction is that in which a ledger confirmed the decision.
	Transaction string `json:"transaction,omitzero"`
}

// Cause is a participant's refusal, or why it gave no answer.
type Cause struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// reply is what came of one message. Without a cause it has a state.
type reply struct {
	state       State
	transaction string
	cause       *Cause
	// refused is set where the message surely had no effect.
	refused bool
}

// outcomeOfRefusal lists the refusals of a decision that no repeat can change.
var outcomeOfRefusal = map[string]State{
	"already_committed":   StateCommitted,
	"already_rolled_back": StateRolledBack,
	"lock_forced":         StateForced,
	"lock_expired":        StateExpired,
}

func (p *Progress) recordVote(r reply) {
	switch {
	case r.cause == nil && r.state == StatePrepared:
		p.Vote = Yes
	case r.cause == nil:
		p.Vote, p.Reason = Silent, unexpected(Prepare, r.state)
	case r.refused:
		p.Vote, p.Reason = No, r.cause
	default:
		p.Vote, p.Reason = Silent, r.cause
	}
}

func (p *Progress) recordConfirmation(decision Step, r reply) {
	p.Attempts++
	p.Outcome = p.outcome(decision, r)
	if p.Outcome != "" {
		p.Error, p.Transaction = nil, r.transaction
	} else if r.cause != nil {
		p.Error = r.cause
	} else {
		p.Error = unexpected(decision, r.state)
	}
}

// outcome is empty where the decision must be sent again.
func (p *Progress) outcome(decision Step, r reply) State {
	switch {
	case r.cause == nil && slices.Contains([]State{StateCommitted, StateRolledBack, StateForced, StateExpired},
		r.state):
		return r.state
	case !r.refused:
		return ""
	case p.Vote == No:
		return StateRolledBack // it holds nothing for us; the rollback was for the sake of owners' holds
	case r.cause.Code == "not_prepared" && decision == Commit:
		return StateLost
	case r.cause.Code == "unknown_contract" && p.Vote != Yes:
		return StateRolledBack // contracts are never deleted, so this one has prepared nothing
	}
	return outcomeOfRefusal[r.cause.Code]
}

func unexpected(step Step, state State) *Cause {
	return newCause("unexpected_response", "it answered "+string(step)+" with the state \""+string(state)+"\"")
}

// verdict is the decision that the votes allow.
func (c *Coordination) verdict() Step {
	if slices.ContainsFunc(c.Legs, func(leg Leg) bool { return leg.Vote != Yes }) {
		return Rollback
	}
	return Commit
}

func statusAfter(decision Step) Status {
	if decision == Commit {
		return Committing
	}
	return RollingBack
}

// conclusion is the final status, or empty while a participant has yet to confirm the decision.
func (c *Coordination) conclusion() Status {
	status := RolledBack
	if *c.Decision == Commit {
		status = Committed
	}
	for _, leg := range c.Legs {
		if leg.Outcome == "" {
			return ""
		}
		if leg.Outcome != stateAfter[*c.Decision] {
			status = Mixed
		}
	}
	return status
}

// Finished reports whether the status is final.
func (c *Coordination) Finished() bool { return !c.FinishedAt.IsZero() }

// Failure is the problem for a caller who asked for a commit, or nil if there may still be one.
func (c *Coordination) Failure() error {
	if !c.Finished() || c.Status == Committed {
		return nil
	}
	code, detail := "rolled_back",
		"nothing was changed: it was rolled back on request, or the coordinator stopped before deciding"
	for _, leg := range slices.Backward(c.Legs) {
		switch {
		case leg.Outcome != stateAfter[*c.Decision]:
			code, detail = "mixed_outcome", "the decision was "+string(*c.Decision)+", but the outcome at "+leg.Name+
				" is "+string(leg.Outcome)
		case leg.Reason != nil && c.Status == RolledBack:
			detail = "nothing was changed, since " + leg.Name + " did not prepare: " + leg.Reason.Code + ": " +
				leg.Reason.Detail
		}
	}
	return problem.New(http.StatusConflict, code, "%s", detail).With("coordination", c)
}
