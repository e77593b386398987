package contracts

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// definePanel sets who may see the contract's sealed parts. The record has its new policy.
func definePanel(c *contract.Context, record *ledger.Contract, definition system.Definition) error {
	if definition.SealedValidators == nil && (definition.Policy == "" || !record.HasPanel()) {
		return nil
	}
	var set []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &set); err != nil {
		return err
	}
	if definition.SealedValidators != nil {
		if err := namePanel(c, record, *definition.SealedValidators, set); err != nil {
			return err
		}
	}
	var needs ledger.Requirement
	needs.Add(record)
	if record.HasPanel() && !needs.Met(ledger.NamesOf(set), len(set)) {
		return ledger.Refuse("policy_unmeetable/panel", record.Name, needs.Describe(len(set)))
	}
	return nil
}

func namePanel(c *contract.Context, record *ledger.Contract, names []string, set []ledger.Validator) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range names {
		if name == ledger.EveryValidator && len(names) > 1 {
			return ledger.Refuse("invalid_policy/every_validator")
		}
		if name != ledger.EveryValidator && !slices.Contains(ledger.NamesOf(set), name) {
			return ledger.Refuse("policy_unmeetable/not_validator", name)
		}
	}
	mark := ledger.Key{Contract: ledger.ContractsContract, Key: system.PanelPrefix + record.Name}
	had := record.HasPanel()
	record.SealedValidators = names
	if record.HasPanel() {
		c.Put(mark, true)
	} else if had {
		c.Delete(mark)
	}
	return nil
}
