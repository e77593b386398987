package interpret

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// conclude fills in the receipt of an attempt that has nothing more to run.
func (a *Attempt) conclude(ctx context.Context) error {
	if a.ended == nil {
		if err := a.absorb(a.checkOverwrites(ctx)); err != nil {
			return err
		}
	}
	if a.ended == nil {
		if err := a.absorb(a.checkEndorsements(ctx)); err != nil {
			return err
		}
	}
	if a.ended == nil {
		if err := a.absorb(a.concludeCollections(ctx)); err != nil {
			return err
		}
	}
	refusal, refused := errors.AsType[*ledger.Error](a.ended)
	if a.ended != nil && !refused {
		return a.ended
	}
	if a.Requirement.NeedsVotes() {
		if err := a.readVoters(ctx); err != nil {
			return err
		}
	}
	if !refused {
		err := a.writeSchedules(ctx)
		refusal, refused = errors.AsType[*ledger.Error](err)
		if err != nil && (!refused || !a.Rules.Has(ledger.ScheduleFamilies)) {
			return err
		}
	}
	if refused {
		if refusal.Contract == "" && len(a.Receipt.Actions) > 0 {
			refusal.Contract = a.trace().Receiver
		}
		// No answer uses up a step of an update, or its contract would wait for ever.
		a.answered = a.answered && a.request.Sender != ledger.ContractsContract
		if a.usedUp != nil && !a.answered && a.Rules.Has(ledger.HeldSchedules) {
			return a.hold(refusal)
		}
		a.discard(ledger.StatusFailed, *refusal)
		if err := a.leaveFamily(ctx); err != nil {
			return err
		}
	} else {
		a.Receipt.Status = ledger.StatusExecuted
		if raised := a.writes[ledger.RulesKey]; raised != nil {
			// A release that lacks the new rules then stops at this receipt, and does not take it for forged.
			a.Receipt.Rules, _ = ledger.DecodeRules(raised) // sys.ledger has checked it
		}
	}
	return a.finish(ctx)
}

// Abort gives the attempt, however far it came, a receipt without effects. That receipt rests on no
// read, except that a scheduled transaction must still be scheduled.
func (a *Attempt) Abort(ctx context.Context, cause ledger.Error) error {
	a.Reads, a.Requirement = contract.Reads{Values: map[ledger.Key]jsonx.Raw{}}, ledger.Requirement{}
	a.Receipt.Height = 0
	clear(a.writes)
	if a.request.Auth == ledger.AuthSchedule {
		if err := a.claimSchedule(ctx); err != nil {
			return err
		}
	}
	a.discard(ledger.StatusAborted, cause)
	if err := a.leaveFamily(ctx); err != nil {
		return err
	}
	return a.finish(ctx)
}

// discard drops all effects. The actions stay, those that never ran too, to show what was asked.
func (a *Attempt) discard(status ledger.Status, cause ledger.Error) {
	cause.Code = ledger.Clip(cmp.Or(cause.Code, "refused"), ledger.MaxNameBytes)
	cause.Message = ledger.Clip(cause.Message, ledger.MaxMessageBytes)
	receipt := &a.Receipt
	receipt.Status, receipt.Error, receipt.Result, receipt.Proposal = status, &cause, nil, nil
	listed, ran := 0, len(receipt.Actions)
	for i := range receipt.Actions {
		receipt.Actions[i].Events, receipt.Actions[i].Result = nil, nil
		if receipt.Actions[i].Depth == 0 {
			listed++
		}
	}
	for _, action := range a.request.Actions[listed:] {
		receipt.Actions = append(receipt.Actions, ledger.Trace{
			Receiver: action.Contract, Code: action.Contract, Action: action.Action, Sender: a.request.Sender,
			Args: action.Args,
		})
	}
	a.conceal(ran)
	clear(a.writes)
	if a.usedUp != nil {
		a.writes[a.request.ScheduleKey()], a.writes[a.usedUp.DueKey()] = nil, nil
	}
}

// finish gives the receipt its writes, its digest and its parts.
func (a *Attempt) finish(ctx context.Context) error {
	writes := make([]ledger.Write, 0, len(a.writes))
	for key, value := range a.writes {
		writes = append(writes, ledger.Write{Key: key, Value: value})
	}
	slices.SortFunc(writes, func(a, b ledger.Write) int { return a.Compare(b.Key) })
	// Only a contract's own keys are prefetched, and it need not say exactly which of them it used.
	without := make([]string, 0, 4)
	for i := range a.Receipt.Actions {
		name := a.Receipt.Actions[i].Receiver
		if a.Rules.Has(ledger.ReadsWithoutPrefetch) && !ledger.IsSystemName(name) && !slices.Contains(without, name) {
			without = append(without, name)
		}
	}
	a.Receipt.Writes = writes
	if err := a.openWrites(ctx); err != nil {
		return err
	}
	if err := a.readSealedVoters(ctx); err != nil {
		return err
	}
	a.Receipt.Reads = a.Reads.Digest(without...)
	a.makeParts()
	return nil
}
