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
	if a.approvedWith == nil {
		a.approvedWith = map[string][]*ledger.Credential{}
	}
	a.approvedWith[mandate.Account] = append(a.approvedWith[mandate.Account], mandate.Scoped...)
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
	if a.request.Auth == ledger.AuthFabric && next.sender == a.request.Sender {
		return a.checkClientsCall(callee, next)
	}
	if a.unsignedRun && callee.SignedOnly {
		return ledger.Refuse("signature_required", callee.Name)
	}
	if next.nested != nil {
		for _, key := range a.approvedWith[next.sender] {
			if err := contract.CheckScope(key, next.Action); err != nil {
				return err
			}
		}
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
	return judge{r.in, r.request, r.Rules, r.get, r.peek, r.Attempt}.inspect(ctx, sender, action, 0)
}

func (j judge) inspect(ctx context.Context, sender string, action *ledger.Action, depth int) error {
	if err := ledger.CheckName(action.Contract); err != nil {
		return ledger.Refuse("invalid_proposal/actions", err)
	}
	callee, err := j.in.load(ctx, action.Contract, j.request, j.rules, j.get, j.peek)
	if err != nil {
		return err
	}
	callee = callee.running(action.Action)
	declared, err := callee.action(action, j.rules, false)
	if err != nil {
		return err
	}
	if _, err := admit(declared, sender, action); err != nil {
		return err
	}
	return j.inspectCarried(ctx, callee, action, depth)
}

// inspectCarried refuses a call that carries an action which its contract would not take. At admission that keeps
// a mistyped name from leaving private args in the receipt of a call that was taken for public.
func (j judge) inspectCarried(ctx context.Context, callee *loaded, action *ledger.Action, depth int) error {
	if callee.builtin == nil || callee.builtin.Carries == nil {
		return nil
	}
	sender, carried := callee.builtin.Carries(action.Action, action.Args)
	switch {
	case len(carried) > ledger.MaxActions:
		return ledger.Refuse("limit_exceeded/actions", ledger.MaxActions)
	case depth == ledger.MaxActionDepth:
		return ledger.Refuse("limit_exceeded/depth", ledger.MaxActionDepth)
	}
	for i := range carried {
		if err := j.inspect(ctx, sender, &carried[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}
