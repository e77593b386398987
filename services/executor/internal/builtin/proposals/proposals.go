// Package proposals is the built-in contract sys.proposals: how an account under shared control acts.
package proposals

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{
		Name: ledger.ProposalsContract, ABI: abi, Carries: carried,
		Actions: map[string]contract.Handler{
			"propose":  contract.Typed(propose),
			"approve":  contract.Typed(approve),
			"withdraw": contract.Typed(withdraw),
			"cancel":   contract.Typed(cancel),
			"rehearse": contract.Typed(rehearse),
		},
	}
}

// carried reads no more than it needs, so that a slip elsewhere in the args does not leave private ones public.
func carried(action string, args jsonx.Raw) (sender string, actions []ledger.Action) {
	var proposed struct {
		Account string `json:"account"`
		Actions []struct {
			Contract string    `json:"contract"`
			Action   string    `json:"action"`
			Args     jsonx.Raw `json:"args"`
		} `json:"actions"`
	}
	if action == "propose" {
		_ = jsonx.Unmarshal(args, &proposed) // the ABI refuses what is not a list of actions
	}
	for _, one := range proposed.Actions {
		actions = append(actions, ledger.Action{Contract: one.Contract, Action: one.Action, Args: one.Args})
	}
	_ = ledger.NormalizeActions(actions) // the handler refuses what this does
	return proposed.Account, actions
}

type event struct {
	ID      ledger.Hash `json:"id"`
	Account string      `json:"account"`
	By      string      `json:"by"`
	// Approvers lets a subscription that filters by account serve as an inbox.
	Approvers []string `json:"approvers"`
}

func emit(c *contract.Context, name string, p *system.Proposal) {
	c.Emit(name, event{p.ID, p.Account, c.Sender, p.Control.Accounts})
}

func propose(c *contract.Context, args system.Propose) error {
	control, err := controlOf(c, args.Account)
	if err != nil {
		return err
	}
	if control == nil {
		return ledger.Refuse("not_controlled", args.Account)
	}
	now := c.Time.UTC()
	p := &system.Proposal{
		Version: ledger.FormatVersion, ID: idOf(c), Account: args.Account, Proposer: c.Sender,
		Status: system.ProposalOpen, Control: *control, Private: c.Private, Created: now, Expires: args.Expires.UTC(),
	}
	if args.Expires.IsZero() {
		p.Expires = now.Add(system.DefaultProposalLifetime)
	}
	if !p.Expires.After(now) || p.Expires.Sub(now) > system.MaxProposalDays*24*time.Hour {
		return ledger.Refuse("invalid_proposal/expires", system.MaxProposalDays)
	}
	if err := requireApprover(c, p); err != nil {
		return err
	}
	body, err := newBody(c, args)
	if err != nil {
		return err
	}
	if p.Private {
		c.Audience = ledger.NewAudience(p.Account)
		c.PutFor(c.Audience, system.ProposalBodyKey(p.ID), body)
	} else {
		c.Put(system.ProposalBodyKey(p.ID), body)
		p.Description = body.Description
		for _, action := range body.Actions {
			p.Calls = append(p.Calls, action.Contract+"/"+action.Action)
		}
	}
	emit(c, "proposal_created", p)
	return addApproval(c, p)
}

// idOf is the transaction's id where its first action proposes.
func idOf(c *contract.Context) ledger.Hash {
	if c.Place == 0 {
		return c.TransactionID
	}
	b := append([]byte("indenture/proposal/v1\n"), c.TransactionID[:]...)
	return sha256.Sum256(binary.BigEndian.AppendUint32(b, uint32(c.Place)))
}

// controlOf refuses a control that this transaction has set. Otherwise whoever may re-key an account could
// act as that account in a dry run, which leaves no trace.
func controlOf(c *contract.Context, name string) (*ledger.Control, error) {
	var account, original ledger.Account
	if err := c.RequireAccount(name, &account); err != nil {
		return nil, err
	}
	if err := c.GetOriginal(ledger.AccountKey(name), &original); err != nil {
		return nil, err
	}
	if account.Control != nil && !account.Control.Equal(original.Control) {
		return nil, ledger.Refuse("control_too_new", name)
	}
	return account.Control, nil
}

func load(c *contract.Context, id ledger.Hash) (*system.Proposal, error) {
	var p system.Proposal
	found, err := c.Get(system.ProposalKey(id), &p)
	if err == nil && !found {
		return nil, ledger.Refuse("unknown_proposal", id)
	}
	return &p, err
}

func loadOpen(c *contract.Context, id ledger.Hash) (*system.Proposal, error) {
	p, err := load(c, id)
	if err != nil {
		return nil, err
	}
	control, err := controlOf(c, p.Account)
	if status := p.StatusAt(c.Time, control); err == nil && status != system.ProposalOpen {
		return nil, ledger.Refuse("proposal_closed", status)
	}
	return p, err
}

func save(c *contract.Context, p *system.Proposal) {
	c.Put(system.ProposalKey(p.ID), p)
	c.Return(p)
}

func cancel(c *contract.Context, args system.ProposalID) error {
	p, err := loadOpen(c, args.ID)
	if err != nil {
		return err
	}
	if c.Sender != p.Proposer && c.Sender != p.Account {
		return ledger.Refuse("not_proposer", p.Proposer, p.Account)
	}
	p.Status, p.ClosedBy = system.ProposalCancelled, c.TransactionID
	emit(c, "proposal_cancelled", p)
	save(c, p)
	return nil
}

// rehearse runs a proposal as if enough had approved it, for whoever controls its account at any remove.
func rehearse(c *contract.Context, args system.ProposalID) error {
	if !c.Authority().IsDryRun() {
		return ledger.Refuse("dry_run_only")
	}
	p, err := loadOpen(c, args.ID)
	if err != nil {
		return err
	}
	original := func(name string) (account ledger.Account, err error) {
		err = c.GetOriginal(ledger.AccountKey(name), &account)
		return account, err
	}
	sender, err := original(c.Sender)
	if err != nil {
		return err
	}
	controlled, err := sender.Controlled(original)
	if err != nil {
		return err
	}
	if !slices.Contains(controlled, p.Account) {
		return ledger.Refuse("not_controller", c.Sender, p.Account)
	}
	return run(c, p, contract.Mandate{Signed: true})
}
