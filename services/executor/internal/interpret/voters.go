package interpret

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// readVoters reads who must vote, which is part of what a guarded result rests on: the set, and the
// panels of the contracts that were only read.
func (a *Attempt) readVoters(ctx context.Context) error {
	set, err := a.get(ctx, ledger.ValidatorsKey)
	if err != nil || set == nil || !a.Rules.Has(ledger.ValidatorPanels) {
		return err
	}
	for _, name := range a.contractsOnlyRead() {
		record, err := a.recordOf(ctx, name)
		if err != nil {
			return err
		}
		a.Requirement.AddRead(record)
	}
	return nil
}

// readSealedVoters adds what a sealed receipt needs. A node that sees only the leaf asks for the same.
func (a *Attempt) readSealedVoters(ctx context.Context) error {
	receipt := &a.Receipt
	if !a.sealed || receipt.Status == ledger.StatusAborted {
		return nil
	}
	if receipt.Status == ledger.StatusExecuted {
		a.Requirement.Majority = a.Requirement.Majority || ledger.RunsBuiltin(receipt.Actions)
	} else if err := a.touchPrivate(ctx, a.request.Sender, a.request.Actions); err != nil {
		return err
	}
	if err := a.touchProposed(ctx); err != nil {
		return err
	}
	for _, name := range system.AffectedWithoutRunning(receipt) {
		affected, err := a.recordOf(ctx, name)
		if err != nil {
			return err
		}
		a.Requirement.Add(affected)
	}
	if !a.Requirement.NeedsVotes() {
		return nil
	}
	if set, err := a.get(ctx, ledger.ValidatorsKey); err != nil || set == nil {
		return err
	}
	for _, name := range ledger.Sealers(a.sealers) {
		sealer, err := a.recordOf(ctx, name)
		if err != nil {
			return err
		}
		a.Requirement.AddSealer(sealer)
	}
	return nil
}

// touchPrivate counts the contracts of private actions among the sealers, even if those never get to run. Whoever
// is shown the transaction sees their args.
func (a *Attempt) touchPrivate(ctx context.Context, sender string, actions []ledger.Action) error {
	_, err := judge{a.in, a.request, a.Rules, a.get, a.peek, a}.anyPrivate(ctx, sender, actions, 0)
	return err
}

// touchProposed does the same for the private proposals that were read.
func (a *Attempt) touchProposed(ctx context.Context) error {
	if !ledger.RunsBuiltin(a.Receipt.Actions) {
		return nil
	}
	for _, key := range slices.SortedFunc(maps.Keys(a.Reads.Values), ledger.Key.Compare) {
		if key.Contract != ledger.ProposalsContract || a.Reads.Offered[key] || a.Reads.Hidden[key] {
			continue
		}
		var body system.ProposalBody
		value, account := ledger.Unseal(a.Reads.Values[key])
		if account == "" || jsonx.Unmarshal(value, &body) != nil {
			continue
		}
		if err := a.touchPrivate(ctx, string(account), body.Actions); err != nil {
			return err
		}
	}
	return nil
}

// recordOf gives a contract that has no record one that asks for the whole set's votes, and names nobody.
func (a *Attempt) recordOf(ctx context.Context, name string) (*ledger.Contract, error) {
	loaded, err := a.in.load(ctx, name, a.request, a.Rules, a.get, a.peek)
	if _, unknown := errors.AsType[*ledger.Error](err); unknown || ledger.IsSystemName(name) {
		return &ledger.Contract{Name: name}, nil
	}
	if err != nil {
		return nil, err
	}
	return loaded.Contract, nil
}

// Contracts names the contracts, other than built-in ones, that ran or whose keys were read.
func (a *Attempt) Contracts() []string {
	names := append(a.contractsOnlyRead(), a.sealers...)
	for _, action := range a.Receipt.Actions {
		if !ledger.IsSystemName(action.Receiver) {
			names = append(names, action.Receiver)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// contractsOnlyRead names the contracts whose keys were read though they did not run. The reads of built-in
// contracts alone do not count, or a panel that is gone could keep its contract from naming another.
func (a *Attempt) contractsOnlyRead() (names []string) {
	actions := a.Receipt.Actions
	if !slices.ContainsFunc(actions, func(ran ledger.Trace) bool { return !ledger.IsSystemName(ran.Receiver) }) {
		return nil
	}
	note := func(key ledger.Key) {
		name := key.Contract
		if name == ledger.IndexContract {
			name = key.Owner()
		}
		if !ledger.IsSystemName(name) && !slices.Contains(names, name) &&
			!slices.ContainsFunc(actions, func(ran ledger.Trace) bool { return ran.Receiver == name }) {
			names = append(names, name)
		}
	}
	for key := range a.Reads.Values { // in any order
		note(key)
	}
	for _, keys := range a.Reads.Ranges {
		note(ledger.Key{Contract: keys.Contract, Key: keys.Start})
	}
	slices.Sort(names)
	return names
}
