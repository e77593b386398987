package interpret

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// complete takes in how the current call ended.
func (a *Attempt) complete(ctx context.Context, outcome *contract.Outcome) {
	current := a.current
	a.current = nil
	if outcome.Fabric != nil {
		current.translate(outcome)
	}
	switch {
	case a.ended != nil:
	case outcome.Failure != nil:
		failure := *outcome.Failure
		if a.sealed && !a.request.Private { // the abort that may follow is public
			failure.Message = "the message is withheld, since the call had sealed data"
		}
		a.ended = &Stopped{Contract: current.call.Receiver, Cause: &failure, Reported: true}
	case outcome.Refusal != nil:
		if outcome.Concerns != "" {
			a.touch(outcome.Concerns)
		}
		refusal := *outcome.Refusal
		if refusal.Facts == nil {
			refusal.HTTPStatus = 0
		}
		a.ended, a.answered = &refusal, current.callee.builtin != nil || refusal.Facts == nil
		if err := a.addressRefusal(ctx, current, &refusal); err != nil {
			a.ended = err
		}
	case current.input != nil:
		a.ended = a.completeChaincode(ctx, current, outcome)
	default:
		a.ended = a.apply(ctx, current, &outcome.Effects)
	}
}

// apply checks a call's effects and makes them the attempt's. Each refusal depends only on the
// effects, never on the order of a map, so that validators reach the same one.
func (a *Attempt) apply(ctx context.Context, current *invocation, effects *contract.Effects) error {
	call := &current.call
	changes := len(effects.Writes) + len(effects.Deletes) + len(effects.Events) + len(effects.Notify) +
		len(effects.Inline) + len(effects.Cancel) + len(effects.Schedule)
	if current.declared != nil && current.declared.Query && changes > 0 {
		return ledger.Refuse("invalid_effect/query", call.Action)
	}
	// Another contract could call back, or act on half-migrated state.
	if current.declared != nil && current.declared.Migration && len(effects.Notify)+len(effects.Inline) > 0 {
		return ledger.Refuse("invalid_effect/migration", call.Action)
	}
	if err := a.addressEffects(ctx, current, effects); err != nil {
		return err
	}
	if err := a.write(ctx, current, effects); err != nil {
		return err
	}
	a.budget.events += len(effects.Events)
	if a.budget.events > ledger.MaxEvents {
		return ledger.Refuse("limit_exceeded/events", ledger.MaxEvents)
	}
	var err error
	for i := range effects.Events {
		event := &effects.Events[i]
		if jsonx.IsNull(event.Args) {
			event.Args = jsonx.Raw("{}")
		}
		event.Args, err = a.spend(event.Args, "event", event.Event)
		if err != nil {
			return err
		}
		if err := current.callee.abi.CheckEvent(event.Event, event.Args); err != nil {
			return ledger.Refuse("invalid_event", event.Event, call.Receiver, err)
		}
	}
	trace := a.trace()
	trace.Events = effects.Events
	trace.Result, err = a.spendUpTo(current.maxResultBytes(), effects.Result, "result", call.Action)
	if err != nil {
		return err
	}
	if call.Depth == 0 {
		a.Receipt.Result = trace.Result
	}
	a.Requirement.Majority = a.Requirement.Majority || effects.Governed && effects.Concerns == ""
	if err := a.schedule(ctx, current, effects); err != nil {
		return err
	}
	if err := a.checkReaders(ctx, current, effects); err != nil {
		return err
	}
	if err := a.follow(current, effects); err != nil {
		return err
	}
	if a.budget.effectBytes > ledger.MaxEffectBytes {
		return ledger.Refuse("limit_exceeded/effect_bytes", ledger.MaxEffectBytes)
	}
	return a.checkReads()
}

func (a *Attempt) write(ctx context.Context, current *invocation, effects *contract.Effects) error {
	receiver := current.call.Receiver
	keys := slices.AppendSeq(make([]string, 0, len(effects.Writes)), maps.Keys(effects.Writes))
	slices.Sort(keys)
	for i, key := range append(keys, effects.Deletes...) {
		if err := current.callee.CheckKey(key); err != nil {
			return invalidKey(err)
		}
		var value jsonx.Raw
		if i < len(keys) {
			var err error
			value, err = a.spend(effects.Writes[key], "value", key)
			if err != nil {
				return err
			}
			effects.Writes[key] = value // for the later calls of the run
		}
		a.budget.effectBytes += len(key)
		written := ledger.Key{Contract: receiver, Key: key}
		value, err := a.storedForm(ctx, current, effects, written, value)
		if err != nil {
			return err
		}
		if value == nil && current.callee.isChaincode() {
			a.noteDeletion(written)
		}
		a.foreseeEntries(written, value)
		a.writes[written] = value
		a.shared.publish(a.index, written, value)
		if len(a.writes) > ledger.MaxWrites {
			return ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
		}
	}
	return nil
}

// spend tidies one value and counts its bytes. Null becomes nil.
func (a *Attempt) spend(value jsonx.Raw, kind, name string) (jsonx.Raw, error) {
	return a.spendUpTo(ledger.MaxValueBytes, value, kind, name)
}

func (a *Attempt) spendUpTo(maxBytes int, value jsonx.Raw, kind, name string) (jsonx.Raw, error) {
	if jsonx.IsNull(value) {
		return nil, nil
	}
	value, err := jsonx.Tidy(value)
	if err != nil {
		return nil, ledger.Refuse("invalid_effect/json_"+kind, name, err)
	}
	if len(value) > maxBytes {
		return nil, ledger.Refuse("limit_exceeded/"+kind+"_bytes", name, len(value), maxBytes)
	}
	a.budget.effectBytes += len(value)
	return value, nil
}

// follow stacks the call's follow-ups, so that notifications run first, then attached payments, then inline actions.
func (a *Attempt) follow(current *invocation, effects *contract.Effects) error {
	call, informed := &current.call, ""
	if system.TakesPayments(current.callee.Protocol) {
		informed = call.Receiver
	}
	if len(effects.Inline)+len(effects.Notify) > ledger.MaxActions {
		return ledger.Refuse("limit_exceeded/actions", ledger.MaxActions)
	}
	if len(effects.Inline) > 0 {
		if err := ledger.NormalizeActions(effects.Inline); err != nil {
			return ledger.Refuse("invalid_effect/inline", err)
		}
	}
	for i := range slices.Backward(effects.Inline) {
		a.budget.effectBytes += len(effects.Inline[i].Args)
		a.steps = append(a.steps, step{
			Action: &effects.Inline[i], sender: call.Receiver, depth: call.Depth + 1, informed: informed,
			confined: confines(current, effects),
		})
	}
	if informed != "" {
		a.pay(call)
	}
	if current.informed != "" {
		effects.Notify = slices.DeleteFunc(effects.Notify, func(name string) bool { return name == current.informed })
	}
	if effects.Run != nil {
		a.runProposal(call, effects.Run)
	}
	if effects.Construct != nil {
		constructor := []ledger.Action{*effects.Construct}
		if err := ledger.NormalizeActions(constructor); err != nil {
			return ledger.Refuse("invalid_effect/constructor", err)
		}
		a.steps = append(a.steps, step{
			Action: &constructor[0], sender: call.Sender, depth: call.Depth + 1, constructor: true,
		})
	}
	if len(effects.Notify) > 0 {
		if call.Receiver != call.Code {
			return ledger.Refuse("invalid_effect/notify")
		}
		a.budget.effectBytes += len(call.Args) * (len(effects.Notify) - 1) // the receipt repeats them
		shown := &ledger.Action{Contract: call.Code, Action: call.Action, Args: call.Args}
		a.steps = append(a.steps, step{
			Action: shown, sender: call.Sender, depth: call.Depth + 1, audience: effects.Notify,
			notified: a.trace().Audience,
		})
	}
	return nil
}

// pay stacks the payments that are attached to a call. They come from its args alone, so no contract can spend
// more than its sender asked for. If one fails, so does the transaction.
func (a *Attempt) pay(call *contract.Call) {
	for _, payment := range slices.Backward(system.Payments(call.Args)) {
		a.steps = append(a.steps, step{
			Action: new(payment.Transfer(call.Receiver)), sender: call.Sender, depth: call.Depth + 1,
			informed: call.Receiver,
		})
	}
}

// schedule gathers changes to scheduled actions. They become writes when the attempt concludes.
func (a *Attempt) schedule(ctx context.Context, current *invocation, effects *contract.Effects) error {
	sender := current.call.Receiver
	change := func(name string, record *ledger.Scheduled) error {
		if ledger.CheckKey(name) != nil || len(name) > ledger.MaxScheduleNameBytes {
			return ledger.Refuse("invalid_effect/schedule_name", ledger.MaxScheduleNameBytes)
		}
		if a.schedules == nil {
			a.schedules = map[ledger.Key]*ledger.Scheduled{}
		}
		a.schedules[ledger.ScheduleKey(sender, name)] = record
		if len(a.schedules) > ledger.MaxActions {
			return ledger.Refuse("limit_exceeded/schedules", ledger.MaxActions)
		}
		return nil
	}
	for _, name := range effects.Cancel {
		if err := change(name, nil); err != nil {
			return err
		}
	}
	for _, later := range effects.Schedule {
		actions := []ledger.Action{later.Action}
		if err := ledger.NormalizeActions(actions); err != nil {
			return ledger.Refuse("invalid_effect/schedule", later.Name, err)
		}
		at := later.At.UTC().Truncate(time.Microsecond)
		if at.Year() < 1970 || at.Year() > 9999 {
			return ledger.Refuse("invalid_effect/schedule_time", later.Name)
		}
		if _, err := a.spend(actions[0].Args, "schedule", later.Name); err != nil {
			return err
		}
		record := &ledger.Scheduled{Version: ledger.FormatVersion, Sender: sender, Name: later.Name, At: at,
			Origin: a.request.ID, Action: actions[0]}
		if err := change(later.Name, record); err != nil {
			return err
		}
		if err := a.checkScheduled(ctx, current, effects, actions[0]); err != nil {
			return err
		}
		if a.scheduledFor == nil {
			a.scheduledFor = map[ledger.Key]ledger.Audience{}
		}
		a.scheduledFor[ledger.ScheduleKey(sender, later.Name)] = cmp.Or(later.Audience, a.usualAudience(current))
	}
	return nil
}
