package contracts

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// beginImport closes a chaincode to calls until the chunks that the digest fixes are written. It wants one that has
// never had state, or an owner could rewrite what others rely on, and leave the code as it is.
func beginImport(c *contract.Context, args fabric.BeginImport) error {
	record, err := loadOwned(c, args.Name)
	if err == nil {
		err = c.RequireRole(ledger.RoleDeveloper)
	}
	switch {
	case err != nil:
		return err
	case record.Protocol != ledger.ProtocolFabric:
		return ledger.Refuse("invalid_import/protocol", args.Name)
	case record.Disabled:
		return ledger.Refuse("contract_disabled", args.Name)
	case record.Importing:
		return ledger.Refuse("import_unfinished", args.Name)
	}
	if err := requireUnused(c, record); err != nil {
		return err
	}
	saveImport(c, record, &fabric.Import{
		BeginImport: args, Status: fabric.ImportOpen, Next: args.Digest, Time: c.Time.UTC(),
		Transaction: c.TransactionID,
	})
	return nil
}

// requireUnused does not see sealed keys, but a chaincode has a public hash beside each. Another protocol need not.
func requireUnused(c *contract.Context, record *ledger.Contract) error {
	keys, err := c.Reader.Range(c.Ctx, ledger.Range{Contract: record.Name}, 2)
	used := slices.ContainsFunc(keys, func(item contract.Item) bool { return item.Key != fabric.InitializedKey })
	for number := 1; number < record.Version && err == nil && !used; number++ {
		var version system.Version
		_, err = c.Get(system.VersionKey(record.Name, number), &version)
		used = version.Protocol != ledger.ProtocolFabric
	}
	if err == nil && used {
		return ledger.Refuse("invalid_import/in_use", record.Name)
	}
	return err
}

func abandonImport(c *contract.Context, args system.Step) error {
	record, err := loadOwned(c, args.Name)
	if err != nil {
		return err
	}
	var state fabric.Import
	if _, err := c.Get(fabric.ImportKey(args.Name), &state); err != nil {
		return err
	}
	if state.Status != fabric.ImportOpen {
		return ledger.Refuse("invalid_import/none", args.Name, fabric.ImportOpen)
	}
	state.Status, state.Next = fabric.ImportDiscarding, ledger.Hash{}
	saveImport(c, record, &state)
	return nil
}

// importStep trusts its sender: while a contract imports, only the ledger's own actions run in its name.
func importStep(c *contract.Context, args fabric.ImportStep) error {
	var record ledger.Contract
	var state fabric.Import
	_, err := c.Get(ledger.ContractKey(c.Sender), &record)
	if err == nil {
		_, err = c.Get(fabric.ImportKey(c.Sender), &state)
	}
	switch {
	case err != nil:
		return err
	case !record.Importing:
		return ledger.Refuse("invalid_import/none", c.Sender, fabric.ImportOpen)
	}
	state.Next, state.Imported = args.Next, state.Imported+args.Records
	switch {
	case state.Status == fabric.ImportDiscarding:
		state.Status = fabric.ImportAbandoned
	case args.Next == ledger.Hash{}:
		state.Status = fabric.ImportDone
	default:
		c.Put(fabric.ImportKey(record.Name), state)
		return nil
	}
	saveImport(c, &record, &state)
	return nil
}

// saveImport is for a change of status.
func saveImport(c *contract.Context, record *ledger.Contract, state *fabric.Import) {
	record.Importing = state.Status == fabric.ImportOpen || state.Status == fabric.ImportDiscarding
	c.Put(ledger.ContractKey(record.Name), record)
	c.Put(fabric.ImportKey(record.Name), state)
	c.Emit("import_changed", state)
	c.Return(state)
}
