// Package schedules is the built-in contract sys.schedule. Contracts' effects write its keys, through
// the interpreter. Its one action ends a scheduled action that can never run.
package schedules

import (
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.ScheduleContract, ABI: abi, Actions: map[string]contract.Handler{
		"cancel": contract.Typed(cancel),
	}}
}

func cancel(c *contract.Context, args system.CancelSchedule) error {
	var sender ledger.Contract
	if err := c.Require("contract", args.Contract, ledger.ContractKey(args.Contract), &sender); err != nil {
		return err
	}
	if sender.Owner != c.Sender {
		var account ledger.Account
		if _, err := c.Get(ledger.AccountKey(c.Sender), &account); err != nil {
			return err
		}
		if !account.HasRole(ledger.RoleAdmin, c.Time) {
			return ledger.Refuse("not_owner/schedule", args.Contract)
		}
	}
	if sender.Policy != ledger.PolicyAny {
		if err := c.Govern(); err != nil {
			return err
		}
	}
	key := ledger.ScheduleKey(args.Contract, args.Name)
	var record ledger.Scheduled
	found, err := c.Get(key, &record)
	if err != nil {
		return err
	}
	sealed := record.Salt != ledger.Hash{}
	if !found || sealed && sender.Owner != c.Sender { // an admin does not learn of a sealed one
		return ledger.Refuse("unknown_schedule", args.Contract, args.Name)
	}
	c.Delete(key)
	c.Delete(record.DueKey())
	c.Emit("schedule_cancelled", args)
	if !sealed {
		c.Return(record)
	}
	return leaveFamily(c, record.Family)
}

func leaveFamily(c *contract.Context, family ledger.Hash) error {
	if family == (ledger.Hash{}) {
		return nil
	}
	key, size := ledger.FamilyKey(family), 0
	if _, err := c.Get(key, &size); err != nil {
		return err
	}
	if size > 1 {
		c.Put(key, size-1)
	} else {
		c.Delete(key)
	}
	return nil
}
