package interpret

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// runProposal stacks a proposal's actions, with its account as their sender.
func (a *Attempt) runProposal(call *contract.Call, mandate *contract.Mandate) {
	a.unsignedRun = a.unsignedRun || !mandate.Signed
	for i := range slices.Backward(mandate.Actions) {
		action := &mandate.Actions[i]
		a.budget.effectBytes += len(action.Args)
		a.steps = append(a.steps, step{
			Action: action, sender: mandate.Account, depth: call.Depth + 1, mandate: mandate,
		})
	}
}

// checkAuthority refuses a step that the transaction's key, or the approvals of a proposal, do not reach.
func (a *Attempt) checkAuthority(callee *loaded, next step) error {
	if next.constructor {
		return nil
	}
	if a.unsignedRun && callee.SignedOnly {
		return ledger.Refuse("signature_required", callee.Name)
	}
	// Beside the explicit actions, that takes in the payments which are attached to them.
	if a.limitedKey != nil && next.sender == a.request.Sender && next.receiver == "" {
		return contract.CheckScope(a.limitedKey, next.Action)
	}
	return nil
}

// LimitedKey implements contract.Authority.
func (r reader) LimitedKey() *ledger.Credential { return r.limitedKey }

// IsDryRun implements contract.Authority.
func (r reader) IsDryRun() bool { return r.request.Unchecked }

// Inspect implements contract.Authority.
func (r reader) Inspect(ctx context.Context, sender string, action *ledger.Action) error {
	callee, err := r.in.load(ctx, action.Contract, r.request, r.Rules, r.get, r.peek)
	if err != nil {
		return err
	}
	declared, err := callee.action(action, r.Rules, false)
	if err != nil {
		return err
	}
	_, err = admit(declared, sender, action)
	return err
}
