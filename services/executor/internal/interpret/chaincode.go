package interpret

// This file makes a call into what chaincode is shown, and chaincode's response into effects.

import (
	"context"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func (c *loaded) isChaincode() bool { return c.builtin == nil && c.abi.Fabric() != nil }

func (c *loaded) function(name string) (*abi.Action, error) {
	if name != fabric.GenericAction && !fabric.IsActionName(name) {
		return nil, ledger.Refuse("unknown_action", c.Name, name, fmt.Errorf(
			"for a function of such a name, call the action %s with the name as its first arg", fabric.GenericAction))
	}
	return abi.AnyFunction, nil
}

func admitFunction(action *ledger.Action) (admitted, error) {
	input, err := fabric.ParseInput(action.Action, action.Args)
	if err != nil {
		return admitted{}, ledger.Refuse("invalid_args", action.Contract, action.Action, err)
	}
	return admitted{declared: abi.AnyFunction, input: &input}, nil
}

// isPrivateFunction holds for every call of a chaincode with private collections, since args name their keys.
func (c *loaded) isPrivateFunction(args jsonx.Raw) bool {
	return len(c.abi.Fabric().Collections) > 0 || fabric.MayHaveTransient(args)
}

// prepareChaincode gives a call its Invocation.
func (a *Attempt) prepareChaincode(ctx context.Context, current *invocation) error {
	definition := current.callee.abi.Fabric()
	if current.nested != nil {
		shown := *current.nested.caller.call.Fabric
		shown.Definition, shown.Channel, shown.Args = definition, definition.Channel, current.input.Args
		shown.Init, shown.Endorsed = false, nil
		current.call.Fabric = &shown
		return nil
	}
	if err := a.checkInit(ctx, current.callee, current.input.Init); err != nil {
		return err
	}
	proposal, err := a.proposalOf(ctx, current)
	if err != nil {
		return err
	}
	current.call.Fabric = proposal.Invocation(definition)
	current.call.Fabric.Init = current.input.Init
	return nil
}

// proposalOf returns the proposal that a client signed, or makes one up for an account.
func (a *Attempt) proposalOf(ctx context.Context, current *invocation) (*fabric.Proposal, error) {
	call, definition := &current.call, current.callee.abi.Fabric()
	if a.request.Auth == ledger.AuthFabric && call.Depth == 0 {
		proposal, err := a.request.Proposal()
		if err != nil {
			return nil, err
		}
		a.Receipt.Proposal = &ledger.Stamp{Time: proposal.Time.UTC()}
		return proposal, a.Receipt.Proposal.TxID.UnmarshalText([]byte(proposal.TxID))
	}
	creator, err := fabric.AccountIdentity(ctx, a.get, call.Sender)
	if err != nil {
		return nil, err
	}
	// Chaincode makes keys of the id, so each call of a transaction needs its own.
	id := call.TransactionID
	if call.Place > 0 {
		id = callSeed(id, call.Place)
	}
	return fabric.AccountProposal(creator, id, call.Time, definition.Channel, definition.Chaincode,
		current.input.Args, current.input.Transient), nil
}

// checkInit has each image of a chaincode that requires it begin with one call of Init.
func (a *Attempt) checkInit(ctx context.Context, callee *loaded, init bool) error {
	definition := callee.abi.Fabric()
	if !definition.InitRequired {
		if init {
			return ledger.Refuse("init_not_required", definition.Chaincode)
		}
		return nil
	}
	var image string
	_, err := a.decode(ctx, ledger.Key{Contract: callee.Name, Key: fabric.InitializedKey}, &image)
	switch done := image == callee.ImageHash; {
	case err != nil:
		return err
	case done && init:
		return ledger.Refuse("already_initialized", definition.Chaincode)
	case !done && !init:
		return ledger.Refuse("not_initialized", definition.Chaincode)
	}
	return nil
}

// translate fills in an outcome from how chaincode ended. A nested call's error is only a response, and its event is
// dropped.
func (i *invocation) translate(outcome *contract.Outcome) {
	ending := outcome.Fabric
	switch {
	case outcome.Refusal != nil:
	case i.nested != nil:
		outcome.Result = ending.Response.Result()
	default:
		outcome.Refusal, outcome.Result = ending.Refusal(), ending.Response.Result()
		if ending.Event != nil {
			outcome.Events = []ledger.Event{ending.Event.OnLedger()}
		}
	}
}

// completeChaincode takes in a response. It may be one that is played back, so nothing about it is taken on trust.
func (a *Attempt) completeChaincode(ctx context.Context, current *invocation, outcome *contract.Outcome) error {
	if err := current.checkEffects(outcome); err != nil {
		return err
	}
	if current.nested != nil {
		current.outcome = outcome
		return nil
	}
	if endorsed := current.call.Fabric.Endorsed; endorsed != nil && *endorsed != outcome.Fabric.Response.Digest() {
		return ledger.Refuse(fabric.CodeResponseChanged)
	}
	if current.input.Init {
		if outcome.Writes == nil {
			outcome.Writes = map[string]jsonx.Raw{}
		}
		outcome.Writes[fabric.InitializedKey] = jsonx.MustMarshal(current.callee.ImageHash)
	}
	current.outcome = outcome
	return a.applyWithNested(ctx, current)
}

func (i *invocation) checkEffects(outcome *contract.Outcome) error {
	maxEvents := 1
	if i.nested != nil {
		maxEvents = 0
	}
	if outcome.Fabric == nil || len(outcome.Events) > maxEvents || len(outcome.Notify) > 0 ||
		i.nested == nil && outcome.Fabric.Refusal() != nil {
		return ledger.Refuse("invalid_effect/chaincode")
	}
	return nil
}

func (i *invocation) maxResultBytes() int {
	if i.input != nil {
		return fabric.MaxResultBytes
	}
	return ledger.MaxValueBytes
}

// responseAudience keeps a response that may hold private data to whoever called. That is another chaincode for a
// nested call, which need not pass all of it on.
func (a *Attempt) responseAudience(current *invocation) ledger.Audience {
	if !a.sealed {
		return ""
	}
	a.touch(current.callee.Name)
	if current.nested != nil {
		return ledger.Nobody
	}
	return ledger.Audience(current.call.Sender)
}
