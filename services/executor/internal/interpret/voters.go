package interpret

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// readVoters reads who must vote, which is part of what a guarded result rests on: the set, and the
// panels of the contracts that were only read.
func (a *Attempt) readVoters(ctx context.Context) error {
	set, err := a.get(ctx, ledger.ValidatorsKey)
	if err != nil || set == nil || !a.Rules.Has(ledger.ValidatorPanels) {
		return err
	}
	for _, name := range a.contractsOnlyRead() {
		var record ledger.Contract
		if _, err := a.decode(ctx, ledger.ContractKey(name), &record); err != nil {
			return err
		}
		a.Requirement.AddRead(&record)
	}
	return nil
}

// contractsOnlyRead names the contracts, other than built-in ones, whose keys were read though they did not run.
func (a *Attempt) contractsOnlyRead() (names []string) {
	note := func(name string) {
		if !ledger.IsSystemName(name) && !slices.Contains(names, name) &&
			!slices.ContainsFunc(a.Receipt.Actions, func(ran ledger.Trace) bool { return ran.Receiver == name }) {
			names = append(names, name)
		}
	}
	for key := range a.Reads.Values { // in any order
		note(key.Contract)
	}
	for _, keys := range a.Reads.Ranges {
		note(keys.Contract)
	}
	slices.Sort(names)
	return names
}
