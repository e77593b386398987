package upkeep

import (
	"cmp"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

func setQuota(c *contract.Context, args system.SetQuota) error {
	if err := checkQuotaChange(c, args.Account); err != nil {
		return err
	}
	if args.Quota == (system.Quota{}) {
		return ledger.Refuse("invalid_quota")
	}
	var old system.Quota
	if _, err := c.Get(system.QuotaKey(args.Account), &old); err != nil {
		return err
	}
	args.Quota = system.Quota{Rate: cmp.Or(args.Rate, old.Rate), StoredBytes: cmp.Or(args.StoredBytes, old.StoredBytes)}
	c.Put(system.QuotaKey(args.Account), args.Quota)
	c.Emit("quota_changed", args)
	return nil
}

func resetQuota(c *contract.Context, args system.SetQuota) error {
	if err := checkQuotaChange(c, args.Account); err != nil {
		return err
	}
	c.Delete(system.QuotaKey(args.Account))
	c.Emit("quota_changed", system.SetQuota{Account: args.Account})
	return nil
}

func checkQuotaChange(c *contract.Context, account string) error {
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	if ledger.IsSystemName(account) {
		return ledger.Refuse("reserved_name/change", account)
	}
	return c.RequireAccount(account, new(ledger.Account))
}
