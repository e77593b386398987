package accounts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	maxValidators = 64
	// maxStranded is how many stranded contracts a message names.
	maxStranded = 100
)

type validatorsEvent struct {
	Validators []ledger.Validator `json:"validators"`
	Stranded   []string           `json:"stranded,omitempty"`
}

func (a *account) isValidator() bool { return holdsForGood(a.Roles, ledger.RoleValidator) }

// updateValidators puts the account into the set, takes it out, or changes the key that it votes with.
func (a *account) updateValidators(c *contract.Context) error {
	var before []ledger.Validator
	if _, err := c.Get(ledger.ValidatorsKey, &before); err != nil {
		return err
	}
	set := slices.DeleteFunc(slices.Clone(before), named(a.name))
	if a.isValidator() {
		key := a.votingKey()
		self := ledger.Validator{Name: a.name, PublicKey: key.PublicKey}
		if self.PublicKey == nil {
			return ledger.Refuse("validator_needs_key", a.name)
		}
		if key.Limited() {
			return ledger.Refuse("validator_needs_key/lasting", a.name)
		}
		if i := slices.IndexFunc(before, named(a.name)); i >= 0 && before[i].PublicKey.Equal(self.PublicKey) {
			return nil
		}
		set = append(set, self)
	} else {
		stranded, err := strandedBy(c, before, set)
		if err != nil {
			return err
		}
		if len(stranded) > 0 {
			return ledger.Refuse("validator_needed", a.name, strings.Join(stranded, ", "))
		}
	}
	if err := putValidators(c, "validators_changed", validatorsEvent{Validators: set}); err != nil {
		return err
	}
	if len(before) == 0 && c.Rules.Has(ledger.GuardedByDefault) {
		c.Inline = append(c.Inline, system.Contracts("guard_bundled", struct{}{}))
	}
	if c.Rules.Has(ledger.OverlappingValidators) {
		return requireOverlap(c, set)
	}
	return nil
}

// putValidators stores a new set, and returns the warnings about it as the call's result.
func putValidators(c *contract.Context, event string, change validatorsEvent) error {
	set := change.Validators
	if len(set) > maxValidators {
		return ledger.Refuse("too_many_validators", maxValidators)
	}
	slices.SortFunc(set, func(a, b ledger.Validator) int { return strings.Compare(a.Name, b.Name) })
	if err := requireDistinctKeys(c, set); err != nil {
		return err
	}
	result := system.Warnings{Warnings: system.SetWarnings(len(set))}
	if len(set) == 0 {
		c.Delete(ledger.ValidatorsKey)
	} else {
		c.Put(ledger.ValidatorsKey, set)
	}
	for _, name := range change.Stranded {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"contract %s names none of these validators; its calls wait until its owner changes its policy", name))
	}
	c.Emit(event, change)
	c.Return(result)
	return nil
}

// requireDistinctKeys keeps one key from casting two votes, and the ledger's own keys from casting any.
func requireDistinctKeys(c *contract.Context, set []ledger.Validator) error {
	var sys ledger.Account
	if _, err := c.Get(ledger.AccountKey(ledger.SystemAccount), &sys); err != nil {
		return err
	}
	holders := map[string]string{}
	for _, key := range sys.Keys {
		holders[string(key.PublicKey)] = ledger.SystemAccount
	}
	for _, validator := range set {
		if holder, held := holders[string(validator.PublicKey)]; held {
			return ledger.Refuse("validator_key_in_use", holder, validator.Name)
		}
		holders[string(validator.PublicKey)] = validator.Name
	}
	return nil
}

// strandedBy names contracts whose policy a new set cannot meet. One that the set before it could
// not meet either is left out, so that an absent owner does not freeze the set after a recovery.
func strandedBy(c *contract.Context, before, set []ledger.Validator) ([]string, error) {
	var stranded []string
	guarded := ledger.PrefixRange(ledger.ContractsContract, system.GuardedPrefix)
	for {
		page, err := c.Reader.Range(c.Ctx, guarded, ledger.MaxRangeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range page {
			var oneOf []string
			if err := jsonx.Unmarshal(item.Value, &oneOf); err != nil {
				return nil, fmt.Errorf("stored value of %s: %w", item.Key, err)
			}
			if len(set) == 0 || holdsOneOf(before, oneOf) && !holdsOneOf(set, oneOf) {
				stranded = append(stranded, strings.TrimPrefix(item.Key, system.GuardedPrefix))
			}
			guarded = guarded.After(item.Key)
		}
		if len(page) < ledger.MaxRangeItems || len(stranded) >= maxStranded {
			stranded, err = addStrandedPanels(c, stranded, before, set)
			return stranded[:min(len(stranded), maxStranded)], err
		}
	}
}

// addStrandedPanels adds the contracts of whose panels too few are left.
func addStrandedPanels(c *contract.Context, stranded []string, before, set []ledger.Validator) ([]string, error) {
	panels := ledger.PrefixRange(ledger.ContractsContract, system.PanelPrefix)
	for more := c.Rules.Has(ledger.ValidatorPanels); more && len(stranded) < maxStranded; {
		page, err := c.Reader.Range(c.Ctx, panels, ledger.MaxRangeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range page {
			var record ledger.Contract
			name := strings.TrimPrefix(item.Key, system.PanelPrefix)
			if _, err := c.Get(ledger.ContractKey(name), &record); err != nil {
				return nil, err
			}
			var needs ledger.Requirement
			needs.Add(&record)
			if !record.Disabled && needs.Met(ledger.NamesOf(before), len(before)) &&
				!needs.Met(ledger.NamesOf(set), len(set)) && !slices.Contains(stranded, record.Name) {
				stranded = append(stranded, record.Name)
			}
			panels = panels.After(item.Key)
		}
		more = len(page) == ledger.MaxRangeItems
	}
	return stranded, nil
}

func holdsOneOf(set []ledger.Validator, names []string) bool {
	return slices.ContainsFunc(set, func(validator ledger.Validator) bool {
		return slices.Contains(names, validator.Name)
	})
}

func named(name string) func(ledger.Validator) bool {
	return func(validator ledger.Validator) bool { return validator.Name == name }
}
