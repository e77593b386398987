package contracts

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// guardBundled gives the bundled contracts the policy majority. It goes by name and not by image, since
// other contracts and the SDKs take whatever is named token for the ledger's money.
func guardBundled(c *contract.Context, _ struct{}) error {
	if c.Sender != ledger.AccountsContract {
		return ledger.Refuse("not_owner/guard")
	}
	for _, name := range system.BundledNames {
		var record ledger.Contract
		if _, err := c.Get(ledger.ContractKey(name), &record); err != nil {
			return err
		}
		if record.Policy != ledger.PolicyAny { // it is absent, or guarded already
			continue
		}
		record.Policy = ledger.PolicyMajority
		if !record.Disabled {
			c.Put(guardedKey(name), record.Validators)
		}
		saveVersion(c, "contract_updated", &record)
	}
	c.Result = nil
	return nil
}
