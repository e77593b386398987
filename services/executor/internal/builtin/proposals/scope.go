package proposals

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// requireScope keeps a key with a scope from approving what it could not send.
func requireScope(c *contract.Context, p *system.Proposal) error {
	key := c.Authority().LimitedKey()
	if key == nil || key.Scope == nil {
		return nil
	}
	return scopeCheck{c, key, map[ledger.Hash]bool{}}.proposal(p)
}

// scopeCheck follows proposals into those that they make or approve.
type scopeCheck struct {
	c    *contract.Context
	key  *ledger.Credential
	seen map[ledger.Hash]bool
}

func (s scopeCheck) proposal(p *system.Proposal) error {
	s.seen[p.ID] = true
	body, err := loadBody(s.c, p.ID)
	if err != nil {
		return err
	}
	return s.actions(p.Account, body.Actions, 0)
}

func (s scopeCheck) actions(sender string, actions []ledger.Action, depth int) error {
	if depth > ledger.MaxActionDepth {
		return ledger.Refuse("limit_exceeded/depth", ledger.MaxActionDepth)
	}
	for _, action := range actions {
		if err := s.action(sender, &action, depth); err != nil {
			return err
		}
	}
	return nil
}

func (s scopeCheck) action(sender string, action *ledger.Action, depth int) error {
	if err := contract.CheckScope(s.key, action); err != nil {
		return err
	}
	if action.Contract != ledger.ProposalsContract {
		return s.payments(sender, action)
	}
	var args struct {
		system.Propose
		system.ProposalID
	}
	if err := jsonx.Unmarshal(action.Args, &args); err != nil {
		return ledger.Refuse("invalid_proposal/actions", err)
	}
	switch {
	case action.Action == "propose":
		if err := s.requireController(sender, args.Account); err != nil {
			return err
		}
		return s.actions(args.Account, args.Actions, depth+1)
	case action.Action != "approve" || s.seen[args.ID]:
		return nil
	}
	next, err := load(s.c, args.ID)
	if err != nil {
		return err
	}
	if err := s.requireController(sender, next.Account); err != nil {
		return err
	}
	return s.proposal(next)
}

// requireController keeps a refusal from naming the actions of a stranger's private proposal.
func (s scopeCheck) requireController(sender, account string) error {
	var controller ledger.Account
	err := s.c.GetOriginal(ledger.AccountKey(sender), &controller)
	if err == nil && !slices.Contains(controller.Controls, account) {
		return ledger.Refuse("not_controller", sender, account)
	}
	return err
}

// payments checks those that are attached to the call of a Waves contract.
func (s scopeCheck) payments(sender string, action *ledger.Action) error {
	var record ledger.Contract
	_, err := s.c.Get(ledger.ContractKey(action.Contract), &record)
	if err != nil || !system.TakesPayments(record.Protocol) {
		return err
	}
	if payments := system.Payments(action.Args); len(payments) > 0 {
		return contract.CheckScope(s.key, new(payments[0].Transfer(sender)))
	}
	return nil
}
