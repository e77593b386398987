package system

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// The limits of a proposal.
const (
	DefaultProposalLifetime = 7 * 24 * time.Hour
	MaxProposalDays         = 90
	MaxDescriptionBytes     = 1024
)

// ProposalStatus says how far a proposal has come.
type ProposalStatus string

// The statuses. The last two are never stored: they follow from the time and from the account.
const (
	ProposalOpen       ProposalStatus = "open"
	ProposalExecuted   ProposalStatus = "executed"
	ProposalCancelled  ProposalStatus = "cancelled"
	ProposalExpired    ProposalStatus = "expired"
	ProposalSuperseded ProposalStatus = "superseded"
)

// ProposalKey locates a Proposal.
func ProposalKey(id ledger.Hash) ledger.Key {
	return ledger.Key{Contract: ledger.ProposalsContract, Key: "proposal:" + id.String()}
}

// ProposalBodyKey locates a ProposalBody.
func ProposalBodyKey(id ledger.Hash) ledger.Key {
	return ledger.Key{Contract: ledger.ProposalsContract, Key: "actions:" + id.String()}
}

// Proposal is the public record of what an account's controllers are asked to approve.
type Proposal struct {
	Version  int            `json:"v"`
	ID       ledger.Hash    `json:"id"`
	Account  string         `json:"account"`
	Proposer string         `json:"proposer"`
	Status   ProposalStatus `json:"status"`
	// Control is the account's when the proposal was made. Under any other it is superseded.
	Control   ledger.Control `json:"control"`
	Approvals []Approval     `json:"approvals"`
	// Private is set if the body is sealed. Calls and Description are then left out.
	Private bool `json:"private,omitzero"`
	// Calls names each action as CONTRACT/ACTION.
	Calls       []string  `json:"calls,omitempty"`
	Description string    `json:"description,omitzero"`
	Created     time.Time `json:"created"`
	Expires     time.Time `json:"expires"`
	// ClosedBy is the transaction that ran or cancelled it.
	ClosedBy ledger.Hash `json:"closed_by,omitzero"`
}

// ProposalBody is what a proposal would do. It never changes, but a private one leaves the state once it has run.
type ProposalBody struct {
	Description string          `json:"description,omitzero"`
	Actions     []ledger.Action `json:"actions"`
	// Versions holds, for each contract that the actions call or change, its version when they were proposed.
	// It is 0 for one that they create.
	Versions map[string]int `json:"versions,omitempty"`
}

// Approval is one controller's consent.
type Approval struct {
	Account string    `json:"account"`
	Time    time.Time `json:"time"`
	// KeyID is empty where the controller approved by a proposal of its own.
	KeyID string `json:"key_id,omitzero"`
	// KeyDigest tells that key from a later one with its id.
	KeyDigest ledger.Hash `json:"key_digest,omitzero"`
	Signed    bool        `json:"signed,omitzero"`
	// Limited is set if the key had an expiry or a scope.
	Limited bool `json:"limited,omitzero"`
	// Given is set if somebody else gave the controller that key. Such approvals alone run nothing.
	Given bool `json:"given,omitzero"`
}

// StatusAt returns the status at a time, given the control that the account then has.
func (p *Proposal) StatusAt(now time.Time, current *ledger.Control) ProposalStatus {
	switch {
	case p.Status != ProposalOpen:
		return p.Status
	case !now.Before(p.Expires):
		return ProposalExpired
	case !p.Control.Equal(current):
		return ProposalSuperseded
	}
	return ProposalOpen
}

// Counts reports whether an approval of an open proposal still stands. It falls with its key, so that revoking a
// stolen one undoes the thief's approvals. Where there are validators, only a signed one counts.
func (p *Proposal) Counts(approval Approval, controller *ledger.Account, now time.Time, validated bool) bool {
	if validated && !approval.Signed || !slices.Contains(controller.Controls, p.Account) {
		return false
	}
	key := controller.Key(approval.KeyID)
	return approval.KeyID == "" || key != nil && !key.Expired(now) && KeyDigest(key) == approval.KeyDigest
}

// KeyDigest returns that of an Approval. It is zero for no key.
func KeyDigest(key *ledger.Credential) ledger.Hash {
	if key == nil {
		return ledger.Hash{}
	}
	return sha256.Sum256([]byte(key.Fingerprint()))
}

// Propose holds the args of "propose".
type Propose struct {
	Account     string          `json:"account"`
	Actions     []ledger.Action `json:"actions"`
	Description string          `json:"description,omitzero"`
	Expires     time.Time       `json:"expires,omitzero"`
}

// ProposalID holds the args of "approve", "withdraw", "cancel" and "rehearse".
type ProposalID struct {
	ID ledger.Hash `json:"id"`
}

// Proposals makes an action of sys.proposals.
func Proposals(action string, args any) ledger.Action {
	return newAction(ledger.ProposalsContract, action, args)
}

// OfferContract holds the args of sys.contracts' "offer". Without To it takes an offer back.
type OfferContract struct {
	Name string `json:"name"`
	To   string `json:"to,omitzero"`
}

// AcceptContract holds the args of sys.contracts' "accept".
type AcceptContract struct {
	Name string `json:"name"`
	// IfVersion, if set, refuses unless the contract is still at that version.
	IfVersion int `json:"if_version,omitzero"`
}
