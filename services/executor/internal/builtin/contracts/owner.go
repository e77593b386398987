package contracts

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// offer names the account that can take the contract over, or nobody.
func offer(c *contract.Context, args system.OfferContract) error {
	record, err := loadOwned(c, args.Name)
	if err != nil {
		return err
	}
	if ledger.IsSystemName(args.To) {
		return ledger.Refuse("reserved_name/change", args.To)
	}
	if args.To != "" {
		if err := c.RequireAccount(args.To, nil); err != nil {
			return err
		}
		if err := c.RequireUnlimited(); err != nil {
			return err
		}
	}
	record.OfferedTo = args.To
	save(c, "contract_offered", record)
	return nil
}

// accept makes no new version, since the code stays the same.
func accept(c *contract.Context, args system.AcceptContract) error {
	var record ledger.Contract
	if err := c.Require("contract", args.Name, ledger.ContractKey(args.Name), &record); err != nil {
		return err
	}
	if record.OfferedTo != c.Sender {
		return ledger.Refuse("not_offered", args.Name, c.Sender)
	}
	if args.IfVersion != 0 && args.IfVersion != record.Version {
		return ledger.Refuse("version_mismatch/update", args.Name, record.Version, args.IfVersion)
	}
	if err := c.RequireRole(ledger.RoleDeveloper); err != nil {
		return err
	}
	record.Owner, record.OfferedTo = c.Sender, ""
	save(c, "contract_transferred", &record)
	return governIfGuarded(c, &record)
}
