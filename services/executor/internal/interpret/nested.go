package interpret

// This file has one chaincode call another. The callee runs while its caller waits, for the same client, and is one
// more action in the receipt. No call sees the writes of its transaction, so all effects wait for the outermost.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxNestedWait bounds a callee's wait for a container. Its caller holds one meanwhile, so two could wait for each
// other.
const maxNestedWait = time.Minute

// nesting is how a chaincode came to be called by another.
type nesting struct {
	caller *invocation
	// readOnly drops the call's effects: it, or one of its callers, was called from another channel.
	readOnly bool
	// private is set if the args may hold what is sealed.
	private bool
}

// chaincodeReader is the reader of a chaincode's call. It implements contract.Invoker.
type chaincodeReader struct {
	reader
	containers contract.Runner
}

// errEnded has a chaincode's call dropped once its attempt has ended otherwise. No receipt shows it.
var errEnded = &ledger.Error{Code: "ended", Message: "the transaction has ended"}

func (r chaincodeReader) Invoke(ctx context.Context, channel, chaincode string, args [][]byte) (*fabric.Ending, error) {
	name, err := r.findChaincode(ctx, cmp.Or(channel, r.current.call.Fabric.Channel), chaincode)
	var ending *fabric.Ending
	if err == nil {
		ending, err = r.callNested(ctx, r.containers, fabric.Input{Args: args}.Action(name), r.sealed)
	}
	if _, refused := errors.AsType[*ledger.Error](err); refused {
		return nil, r.refuse(err)
	}
	if _, unreachable := errors.AsType[fabric.Unreachable](err); err != nil && !unreachable {
		// As the error of a read, a callee's failure would be blamed on its caller's container.
		r.ended = cmp.Or(r.ended, err)
		return nil, errEnded
	}
	return ending, err
}

func (a *Attempt) findChaincode(ctx context.Context, channel, chaincode string) (name string, err error) {
	if err := fabric.CheckNames(channel, chaincode); err != nil {
		return "", fabric.Unreachable(err.Error())
	}
	found, err := a.decode(ctx, fabric.NameKey(channel, chaincode), &name)
	if err == nil && !found {
		err = fabric.Unreachable(fmt.Sprintf("chaincode %s not found on channel %s", chaincode, channel))
	}
	return name, err
}

// callNested runs a chaincode for the current call, which is current again afterwards.
func (a *Attempt) callNested(
	ctx context.Context, containers contract.Runner, action ledger.Action, private bool,
) (*fabric.Ending, error) {
	caller := a.current
	nested, err := a.nest(ctx, caller, action.Contract)
	if err != nil {
		return nil, err
	}
	nested.private = private
	if a.budget.effectBytes += len(action.Args); a.budget.effectBytes > ledger.MaxEffectBytes {
		return nil, ledger.Refuse("limit_exceeded/effect_bytes", ledger.MaxEffectBytes)
	}
	// The caller's time includes the callee's.
	defer func(micros int64) { a.current, a.Receipt.CPUMicros = caller, micros }(a.Receipt.CPUMicros)
	next := step{Action: &action, sender: caller.call.Sender, depth: caller.call.Depth + 1, nested: nested}
	if err := a.prepare(ctx, next); err != nil {
		return nil, err
	}
	callee := a.current
	if callee.input == nil || callee.input.Init || callee.input.Transient != nil {
		return nil, ledger.Refuse("invalid_effect/chaincode")
	}
	if err := a.invokeOrPlayBack(ctx, containers); err != nil {
		return nil, blame(err)
	}
	if a.ended != nil {
		return nil, a.ended
	}
	a.traced, caller.called = caller.call.Place, append(append(caller.called, callee.called...), callee)
	return callee.outcome.Fabric, nil
}

// nest says how a caller may reach a contract, or why it cannot.
func (a *Attempt) nest(ctx context.Context, caller *invocation, name string) (*nesting, error) {
	target, err := a.in.load(ctx, name, a.request, a.Rules, a.get, a.peek)
	if err != nil {
		return nil, err
	}
	definition, own := target.abi.Fabric(), caller.call.Fabric
	if definition == nil {
		return nil, ledger.Refuse("invalid_effect/chaincode")
	}
	for waiting := caller; waiting != nil; waiting = waiting.caller() {
		if waiting.callee.Name == name {
			return nil, fabric.Unreachable(fmt.Sprintf("txid: %s(%s) exists", own.TxID, definition.Channel))
		}
	}
	if err := a.awaitMigration(target); err != nil { // a caller must not go on with what half an import tells it
		return nil, err
	}
	if err := cmp.Or(target.checkEnabled(), a.checkInit(ctx, target, false)); err != nil {
		// A caller can put this into its response, so it is no wording that may change.
		if refusal, refused := errors.AsType[*ledger.Error](err); refused {
			err = fabric.Unreachable("chaincode " + definition.Chaincode + " cannot be called: " + refusal.Code)
		}
		return nil, err
	}
	return &nesting{caller: caller, readOnly: !caller.mayWrite() || definition.Channel != own.Channel}, nil
}

func (i *invocation) caller() *invocation {
	if i.nested == nil {
		return nil
	}
	return i.nested.caller
}

// blame has a callee's failure count against its own breaker, as one that it reported, unless it may be
// innocent. The scheduler did not see the call.
func blame(err error) error {
	stopped, ok := errors.AsType[*Stopped](err)
	if !ok {
		return err
	}
	if errors.Is(err, contract.ErrRecalled) {
		stopped.Cause = &contract.Failure{
			Code: "timeout", Message: stopped.Contract + " had no room for another chaincode's call", Unstarted: true,
		}
	}
	failure, failed := errors.AsType[*contract.Failure](stopped.Cause)
	stopped.Reported = failed && !failure.Shared && !failure.Unstarted
	return stopped
}

func recallAfter(wait time.Duration) (recall <-chan struct{}, stop func() bool) {
	signal := make(chan struct{})
	return signal, time.AfterFunc(wait, func() { close(signal) }).Stop
}

// hideNested keeps a private nested call's args from the client too, which a peer would not show them.
func (a *Attempt) hideNested(callee *loaded, nested *nesting) {
	if trace := a.trace(); nested.private || callee.isChaincode() && callee.isPrivateFunction(trace.Args) {
		a.touch(callee.Name)
		trace.Private, trace.Audience = true, ledger.Nobody
	}
}

// applyWithNested applies the effects of an outermost call, after those of all that it has called.
func (a *Attempt) applyWithNested(ctx context.Context, outermost *invocation) error {
	before := len(a.steps)
	for _, ended := range append(outermost.called, outermost) {
		effects := &ended.outcome.Effects
		if !ended.mayWrite() {
			effects = &contract.Effects{Result: effects.Result, ResultAudience: effects.ResultAudience}
		}
		a.traced = ended.call.Place
		if err := a.apply(ctx, ended, effects); err != nil {
			return err
		}
	}
	// A receipt does not say which of a contract's calls sent an action, so their places must not depend on that.
	sent := a.steps[before:]
	slices.SortStableFunc(sent, func(x, y step) int { return strings.Compare(x.sender, y.sender) })
	for i := range sent {
		sent[i].depth = outermost.call.Depth + 1
	}
	return nil
}

// playBackChaincode repeats the calls that the receipt shows the current one to have made, and completes its outcome.
func (a *Attempt) playBackChaincode(ctx context.Context, containers contract.Runner, outcome *contract.Outcome) error {
	current, actions := a.current, a.replay.recorded.Actions
	for a.ended == nil && len(a.Receipt.Actions) < len(actions) {
		next := &actions[len(a.Receipt.Actions)]
		if next.Depth != current.call.Depth+1 || ledger.IsSystemName(next.Receiver) {
			break
		}
		action := ledger.Action{Contract: next.Receiver, Action: next.Action, Args: next.Args}
		_, err := a.callNested(ctx, containers, action, next.Private)
		if _, unreachable := errors.AsType[fabric.Unreachable](err); unreachable {
			err = ledger.Refuse("invalid_effect/chaincode")
		}
		if err := a.absorb(err); err != nil {
			return err
		}
	}
	outcome.Inline = current.recordedInline(actions)
	if response, err := fabric.ResponseOf(outcome.Result); err == nil {
		outcome.Fabric = &fabric.Ending{Response: response}
	}
	return nil
}

// recordedInline gives the first call of a chaincode, within the outermost, all the actions that its calls sent.
func (i *invocation) recordedInline(actions []ledger.Trace) (sent []ledger.Action) {
	outermost := i
	for ; outermost.nested != nil; outermost = outermost.caller() {
		if slices.ContainsFunc(outermost.caller().called, func(earlier *invocation) bool {
			return earlier.callee.Name == i.callee.Name && earlier.mayWrite()
		}) {
			return nil
		}
	}
	for _, later := range actions[min(outermost.call.Place+1, len(actions)):] {
		switch depth := outermost.call.Depth + 1; {
		case later.Depth < depth:
			return sent
		case later.Depth == depth && later.Sender == i.callee.Name && ledger.IsSystemName(later.Receiver):
			sent = append(sent, ledger.Action{Contract: later.Code, Action: later.Action, Args: later.Args})
		}
	}
	return sent
}
