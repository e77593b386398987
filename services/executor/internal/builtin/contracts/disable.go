package contracts

import (
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const maxReasonLength = 1024

// disable leaves the contract among the listeners, so that a deposit to it is not taken unseen.
func disable(c *contract.Context, args system.DisableContract) error {
	record, err := loadToDisable(c, args.Name)
	if err != nil {
		return err
	}
	byOwner, ownerDid := record.Owner == c.Sender, record.OwnerDisabled || record.Disabled && record.DisabledBy == ""
	switch {
	case byOwner && ownerDid, !byOwner && record.DisabledBy != "":
		return ledger.Refuse("contract_disabled/already", args.Name)
	case utf8.RuneCountInString(args.Reason) > maxReasonLength:
		return ledger.Refuse("invalid_args/reason", maxReasonLength)
	case !byOwner:
		record.DisabledBy, record.DisabledReason, record.OwnerDisabled = c.Sender, args.Reason, ownerDid
	case record.DisabledBy != "":
		record.OwnerDisabled = true
	default:
		record.DisabledReason = args.Reason
	}
	record.Disabled = true
	unguard(c, record)
	save(c, "contract_disabled", record)
	return nil
}

func loadToDisable(c *contract.Context, name string) (*ledger.Contract, error) {
	if !c.Rules.Has(ledger.AdminsDisableContracts) {
		return loadOwned(c, name)
	}
	var record ledger.Contract
	if err := c.Require("contract", name, ledger.ContractKey(name), &record); err != nil {
		return nil, err
	}
	if record.Owner != c.Sender {
		if err := requireAdmin(c, ledger.Refuse("not_owner/disable", record.Owner, name)); err != nil {
			return nil, err
		}
	}
	return &record, governIfGuarded(c, &record)
}

// enable undoes an admin's disable if there is one, and otherwise the owner's. It makes no new version.
func enable(c *contract.Context, args system.EnableContract) error {
	var record ledger.Contract
	err := c.Require("contract", args.Name, ledger.ContractKey(args.Name), &record)
	switch {
	case err != nil:
	case !record.Disabled:
		err = ledger.Refuse("not_disabled", args.Name)
	case record.DisabledBy != "":
		err = requireAdmin(c, ledger.Refuse("disabled_by_admin", args.Name, record.DisabledBy))
	case record.Owner != c.Sender:
		err = ledger.Refuse("not_owner/contract", record.Owner, args.Name)
	default:
		err = c.RequireRole(ledger.RoleDeveloper)
	}
	if err == nil {
		err = retakeChaincodeName(c, &record)
	}
	if err != nil {
		return err
	}
	record.Disabled = record.OwnerDisabled
	record.DisabledBy, record.DisabledReason, record.OwnerDisabled = "", "", false
	if record.Disabled {
		save(c, "contract_disabled", &record)
		return governIfGuarded(c, &record)
	}
	save(c, "contract_enabled", &record)
	return definePolicy(c, &record, system.Definition{})
}

func requireAdmin(c *contract.Context, refusal error) error {
	var sender ledger.Account
	if _, err := c.Get(ledger.AccountKey(c.Sender), &sender); err != nil || sender.HasRole(ledger.RoleAdmin, c.Time) {
		return err
	}
	return refusal
}

// unguard keeps a disabled contract from holding validators in the set.
func unguard(c *contract.Context, record *ledger.Contract) {
	if record.Policy != ledger.PolicyAny {
		c.Delete(guardedKey(record.Name))
	}
}
