package interpret

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// ErrNoRecord ends the replay of a failed transaction at its first call that is played back: such
// a receipt does not keep what its calls did.
var ErrNoRecord = errors.New("a failed transaction's receipt has no effects to play back")

// Replayed says how a replay got its containers' results.
type Replayed struct {
	Ran bool
	// PlayedBack means that the attempt's reads lack those of some calls.
	PlayedBack bool
}

// Replay is Finish for a transaction that has a receipt. Built-in contracts run, and so do the
// containers that runs picks. Every other call is given the effects that the receipt shows for it,
// and they pass the same checks as a container's. So whatever the receipt claims, such a call gets
// only what its contract could have done.
func (a *Attempt) Replay(
	ctx context.Context, recorded *ledger.Receipt, containers contract.Runner, runs func(*ledger.Contract) bool,
) (Replayed, error) {
	a.replay = &replay{recorded: recorded, runs: runs}
	for {
		if err := a.advance(ctx); err != nil {
			return a.replay.Replayed, err
		}
		if a.current == nil {
			return a.replay.Replayed, a.conclude(ctx)
		}
		if err := a.invokeOrPlayBack(ctx, containers); err != nil {
			return a.replay.Replayed, err
		}
	}
}

// replay is what an attempt keeps while it is replayed.
type replay struct {
	Replayed
	recorded *ledger.Receipt
	runs     func(*ledger.Contract) bool
}

// invokeOrPlayBack ends the current call.
func (a *Attempt) invokeOrPlayBack(ctx context.Context, containers contract.Runner) error {
	callee := a.current.callee
	switch {
	case a.replay == nil:
	case callee.builtin == nil && !a.replay.runs(callee.Contract):
		return a.playBack(ctx, containers)
	case callee.builtin == nil:
		a.replay.Ran = true
	}
	return a.invoke(ctx, containers)
}

// playBack gives the current call the effects that the receipt shows for it.
func (a *Attempt) playBack(ctx context.Context, containers contract.Runner) error {
	current, recorded := a.current, a.replay.recorded
	a.replay.PlayedBack = true
	if recorded.Status != ledger.StatusExecuted {
		return ErrNoRecord
	}
	outcome := contract.Outcome{Effects: recordedCall(recorded.Actions, current.call.Place)}
	if current.input != nil {
		if err := a.playBackChaincode(ctx, containers, &outcome); err != nil {
			return err
		}
	}
	// A receipt does not say which of a contract's calls wrote what, so the first that may gets all.
	if current.mayWrite() && !slices.Contains(a.playedBack, current.callee.Name) {
		a.playedBack, a.recorded = append(a.playedBack, current.callee.Name), recorded.Actions
		addRecordedWrites(&outcome.Effects, recorded.Writes, current.callee.Name)
	}
	if recorded.IsSealed() {
		a.takeSealing(recorded)
		addRecordedAudiences(&outcome.Effects, recorded, current.call.Place)
	}
	a.complete(ctx, &outcome)
	return nil
}

func (i *invocation) mayWrite() bool {
	return (i.declared == nil || !i.declared.Query) && (i.nested == nil || !i.nested.readOnly)
}

// PrefetchNothing keeps values from being sent with the attempt's calls, so that its reads are exact.
func (a *Attempt) PrefetchNothing() { a.bare = true }

// Excuse takes over from a recorded receipt what the rules of its time hashed, though a second run
// need not repeat it. The attempt has its receipt.
func (a *Attempt) Excuse(recorded *ledger.Receipt) {
	own, then := a.Receipt.Error, recorded.Error
	if !a.Rules.Has(ledger.RefusalsByFacts) && own != nil && own.Facts != nil && then != nil && then.Code == own.Code {
		own.Message, own.HTTPStatus = then.Message, then.HTTPStatus
	}
	if !a.Rules.Has(ledger.ReadsWithoutPrefetch) && a.vague {
		a.Receipt.Reads = recorded.Reads
	}
}

// recordedCall returns the events, result and follow-up actions of one action.
func recordedCall(actions []ledger.Trace, index int) contract.Effects {
	if index >= len(actions) {
		return contract.Effects{}
	}
	call := &actions[index]
	effects := contract.Effects{Events: slices.Clone(call.Events), Result: call.Result}
	for _, later := range actions[index+1:] {
		switch {
		case later.Depth <= call.Depth:
			return effects
		case later.Depth > call.Depth+1:
		case later.Receiver != later.Code:
			effects.Notify = append(effects.Notify, later.Receiver)
		case later.Sender != call.Receiver: // an attached payment, which follows from the args
		default:
			effects.Inline = append(effects.Inline,
				ledger.Action{Contract: later.Code, Action: later.Action, Args: later.Args})
		}
	}
	return effects
}

// addRecordedWrites adds the writes to a contract's own keys and to its scheduled actions.
func addRecordedWrites(effects *contract.Effects, writes []ledger.Write, receiver string) {
	effects.Writes = make(map[string]jsonx.Raw, len(writes))
	for _, write := range writes {
		if write.Contract == receiver {
			effects.Writes[write.Key.Key] = write.Value
		}
		if write.Contract != ledger.ScheduleContract {
			continue
		}
		var record ledger.Scheduled
		switch name, own := strings.CutPrefix(write.Key.Key, ledger.ScheduleKey(receiver, "").Key); {
		case !own:
		case jsonx.IsNull(write.Value):
			effects.Cancel = append(effects.Cancel, name)
		case jsonx.Unmarshal(write.Value, &record) == nil: // any other shows as a write that the replay lacks
			effects.Schedule = append(effects.Schedule,
				contract.Scheduled{Name: name, At: record.At, Action: record.Action})
		}
	}
}

// takeSealing takes a receipt's word for the sealed values that calls which are not run have read.
func (a *Attempt) takeSealing(recorded *ledger.Receipt) {
	a.sealed = recorded.IsSealed()
	for _, name := range recorded.SealedBy {
		a.touch(name)
	}
}

// addRecordedAudiences names the audience of each effect that is played back, so that no default applies.
func addRecordedAudiences(effects *contract.Effects, recorded *ledger.Receipt, index int) {
	if index >= len(recorded.Actions) {
		return
	}
	call := &recorded.Actions[index]
	effects.Audience, effects.Disclose = call.Audience, true
	effects.ResultAudience = cmp.Or(call.ResultAudience, ledger.Public)
	for i := range effects.Events {
		effects.Events[i].Audience = cmp.Or(effects.Events[i].Audience, ledger.Public)
	}
	audienceOf := func(key ledger.Key) ledger.Audience {
		if at, found := slices.BinarySearchFunc(recorded.Writes, key, ledger.Write.Compare); found {
			return cmp.Or(recorded.Writes[at].Audience, ledger.Public)
		}
		return ledger.Public
	}
	effects.Audiences = make(map[string]ledger.Audience, len(effects.Writes))
	for key := range effects.Writes {
		effects.Audiences[key] = audienceOf(ledger.Key{Contract: call.Receiver, Key: key})
	}
	for i := range effects.Schedule {
		effects.Schedule[i].Audience = audienceOf(ledger.ScheduleKey(call.Receiver, effects.Schedule[i].Name))
	}
}

// Effectless returns the receipt that a transaction has if it ends as recorded says, without effects.
// It takes on trust the cause, and the actions that were begun below the explicit ones.
func (a *Attempt) Effectless(ctx context.Context, recorded *ledger.Receipt) error {
	explicit := 0
	for _, trace := range recorded.Actions {
		if trace.Depth == 0 {
			if explicit == len(a.request.Actions) {
				break
			}
			action := &a.request.Actions[explicit]
			trace.Receiver, trace.Code, trace.Action, trace.Sender, trace.Args = action.Contract, action.Contract,
				action.Action, a.request.Sender, action.Args
			explicit++
		}
		a.Receipt.Actions = append(a.Receipt.Actions, trace)
	}
	cause := *recorded.Error
	cause.Audience = cmp.Or(cause.Audience, ledger.Public)
	a.takeSealing(recorded)
	if err := a.Abort(ctx, cause); err != nil {
		return err
	}
	if recorded.Status == ledger.StatusFailed {
		a.Receipt.Status, a.Receipt.Reads, a.Receipt.Height = ledger.StatusFailed, recorded.Reads, recorded.Height
	}
	return nil
}
