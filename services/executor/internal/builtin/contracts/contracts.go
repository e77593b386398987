// Package contracts is the built-in contract sys.contracts: the life cycle of every other contract.
package contracts

import (
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var ownABI []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.ContractsContract, ABI: ownABI, Actions: map[string]contract.Handler{
		"create":        contract.Typed(create),
		"update":        contract.Typed(update),
		"disable":       contract.Typed(disable),
		"enable":        contract.Typed(enable),
		"offer":         contract.Typed(offer),
		"accept":        contract.Typed(accept),
		"guard_bundled": contract.Typed(guardBundled),
		"step":          contract.Typed(step),
		"end_step":      contract.Typed(endStep),

		"begin_import":   contract.Typed(beginImport),
		"import_step":    contract.Typed(importStep),
		"abandon_import": contract.Typed(abandonImport),
	}}
}

func create(c *contract.Context, args system.CreateContract) error {
	if err := c.RequireRole(ledger.RoleDeveloper); err != nil {
		return err
	}
	if err := c.RequireFreeName(args.Name); err != nil {
		return err
	}
	record := &ledger.Contract{
		FormatVersion: ledger.FormatVersion, Name: args.Name, Owner: c.Sender,
		ProtocolVersion: ledger.ProtocolVersion, Policy: ledger.PolicyAny,
	}
	if args.Policy == "" && c.Rules.Has(ledger.GuardedByDefault) {
		validated, err := c.Get(ledger.ValidatorsKey, nil)
		if err != nil {
			return err
		}
		args.Policy = system.DefaultPolicy(validated)
	}
	parsed, err := define(c, record, args.Definition)
	if err != nil {
		return err
	}
	if err := construct(c, parsed, args); err != nil {
		return err
	}
	saveVersion(c, "contract_created", record)
	skipMigrations(c, record, parsed)
	return nil
}

func construct(c *contract.Context, parsed *abi.ABI, args system.CreateContract) error {
	const noArgs = "{}"
	if jsonx.IsNull(args.Init) {
		args.Init = jsonx.Raw(noArgs)
	}
	if definition := parsed.Fabric(); definition != nil {
		if string(args.Init) == noArgs {
			return nil
		}
		return constructChaincode(c, definition, args)
	}
	constructor := parsed.Action(ledger.ConstructorAction)
	if constructor == nil {
		if string(args.Init) != noArgs {
			return ledger.Refuse("invalid_args/no_constructor")
		}
		return nil
	}
	if constructor.Mark.Private() && string(args.Init) != noArgs {
		return ledger.Refuse("would_disclose/constructor")
	}
	if _, _, err := constructor.Admit(c.Sender, args.Init); err != nil {
		return ledger.Refuse("invalid_args/constructor", err)
	}
	c.Construct = &ledger.Action{Contract: args.Name, Action: ledger.ConstructorAction, Args: args.Init}
	return nil
}

func update(c *contract.Context, args system.UpdateContract) error {
	record, err := loadOwned(c, args.Name)
	if err != nil {
		return err
	}
	if err := c.RequireRole(ledger.RoleDeveloper); err != nil {
		return err
	}
	switch {
	case record.DisabledBy != "" && args.Enable:
		return ledger.Refuse("disabled_by_admin", args.Name, record.DisabledBy)
	case record.Disabled && record.DisabledBy == "" && !args.Enable:
		return ledger.Refuse("contract_disabled/update", args.Name)
	case record.Importing: // its chunks were cut for this version
		return ledger.Refuse("import_unfinished", args.Name)
	case args.IfVersion != 0 && args.IfVersion != record.Version:
		return ledger.Refuse("version_mismatch/update", args.Name, record.Version, args.IfVersion)
	}
	before := *record
	parsed, err := define(c, record, args.Definition)
	if err != nil {
		return err
	}
	if err := compare(c, system.Update{Before: &before, After: record, AfterABI: parsed}, args); err != nil {
		return err
	}
	if record.DisabledBy == "" {
		record.Disabled, record.DisabledReason = false, ""
	} else { // the owner may mend it meanwhile
		unguard(c, record)
	}
	saveVersion(c, "contract_updated", record)
	return nil
}

// loadOwned reads a contract in order to change it.
func loadOwned(c *contract.Context, name string) (*ledger.Contract, error) {
	var record ledger.Contract
	if err := c.Require("contract", name, ledger.ContractKey(name), &record); err != nil {
		return nil, err
	}
	if record.Owner != c.Sender {
		return nil, ledger.Refuse("not_owner/contract", record.Owner, name)
	}
	return &record, governIfGuarded(c, &record)
}

func governIfGuarded(c *contract.Context, record *ledger.Contract) error {
	if record.Policy == ledger.PolicyAny {
		return nil
	}
	return c.Govern()
}

func saveVersion(c *contract.Context, event string, record *ledger.Contract) {
	record.Version++
	c.Put(system.VersionKey(record.Name, record.Version),
		system.Version{Contract: *record, Time: c.Time.UTC(), TransactionID: c.TransactionID})
	save(c, event, record)
}

func save(c *contract.Context, event string, record *ledger.Contract) {
	c.Put(ledger.ContractKey(record.Name), record)
	c.Emit(event, record)
	c.Return(record)
}
