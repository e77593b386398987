package proposals

import (
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func approve(c *contract.Context, args system.ProposalID) error {
	p, err := loadOpen(c, args.ID)
	if err != nil {
		return err
	}
	if err := requireApprover(c, p); err != nil {
		return err
	}
	emit(c, "proposal_approved", p)
	return addApproval(c, p)
}

// requireApprover refuses unless the sender can approve now. Where there are validators that takes its signature
// and their quorum, so the executor can forge neither an approval nor a run.
func requireApprover(c *contract.Context, p *system.Proposal) error {
	var sender ledger.Account
	if _, err := c.Get(ledger.AccountKey(c.Sender), &sender); err != nil {
		return err
	}
	if !slices.Contains(sender.Controls, p.Account) {
		return ledger.Refuse("not_controller", c.Sender, p.Account)
	}
	if from := p.Control.ApprovesFrom(&sender); c.Time.Before(from) {
		return ledger.Refuse("controller_rekeyed", c.Sender, from.Format(time.RFC3339), p.Account)
	}
	return c.Govern()
}

// addApproval replaces the sender's earlier one, and runs the proposal if enough now count.
func addApproval(c *contract.Context, p *system.Proposal) error {
	var sender ledger.Account
	if err := c.GetOriginal(ledger.AccountKey(c.Sender), &sender); err != nil {
		return err
	}
	keyID := c.SenderKeyID()
	approval := system.Approval{
		Account: c.Sender, Time: c.Time.UTC(), KeyID: keyID, KeyDigest: system.KeyDigest(sender.Key(keyID)),
		Signed: c.Signed(), Limited: c.Limited(), Given: p.Control.IsGiven(&sender, keyID),
	}
	if c.Mandate == nil {
		if err := requireScope(c, p); err != nil {
			return err
		}
	}
	p.Approvals = append(withoutSender(c, p), approval)

	var counted []system.Approval
	var signed, limited int
	var scoped []*ledger.Credential
	if c.Mandate != nil {
		scoped = slices.Clone(c.Mandate.Scoped)
	}
	for _, approval := range p.Approvals {
		var controller ledger.Account
		if _, err := c.Get(ledger.AccountKey(approval.Account), &controller); err != nil {
			return err
		}
		if !p.Counts(approval, &controller, c.Time, c.Governed) {
			continue
		}
		counted = append(counted, approval)
		if approval.Signed {
			signed++
		}
		if approval.Limited {
			limited++
		}
		if key := controller.Key(approval.KeyID); key != nil && key.Scope != nil {
			scoped = append(scoped, key)
		}
	}
	if len(counted) < p.Control.Threshold {
		save(c, p)
		return nil
	}
	if !slices.ContainsFunc(counted, func(approval system.Approval) bool { return !approval.Given }) {
		return ledger.Refuse("controller_rekeyed/alone", p.Account)
	}
	p.Status, p.ClosedBy, p.Approvals = system.ProposalExecuted, c.TransactionID, counted
	emit(c, "proposal_executed", p)
	save(c, p)
	err := run(c, p, contract.Mandate{
		Signed: signed >= p.Control.Threshold, Limited: limited == len(counted), Scoped: scoped,
	})
	if p.Private {
		dropBody(c, p)
	}
	return err
}

// dropBody leaves a body to the history, where an erasure can reach it.
func dropBody(c *contract.Context, p *system.Proposal) {
	key := system.ProposalBodyKey(p.ID)
	if _, isNew := c.Writes[key.Key]; isNew {
		delete(c.Writes, key.Key)
		delete(c.Audiences, key.Key)
	} else {
		c.Delete(key)
	}
}

func withoutSender(c *contract.Context, p *system.Proposal) []system.Approval {
	return slices.DeleteFunc(p.Approvals, func(approval system.Approval) bool { return approval.Account == c.Sender })
}

func withdraw(c *contract.Context, args system.ProposalID) error {
	p, err := loadOpen(c, args.ID)
	if err != nil {
		return err
	}
	before := len(p.Approvals)
	p.Approvals = withoutSender(c, p)
	if len(p.Approvals) == before {
		return ledger.Refuse("not_approved", c.Sender)
	}
	emit(c, "approval_withdrawn", p)
	save(c, p)
	return nil
}
