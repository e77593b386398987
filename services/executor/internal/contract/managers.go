package contract

import (
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// RequireManager refuses unless the sender may create and re-key the accounts of an organisation, or of none.
// It reports whether the sender may as one of the organisation's own admins, and not as the ledger's.
func (c *Context) RequireManager(name string) (own bool, _ error) {
	if name == "" {
		return false, c.RequireRole(ledger.RoleAdmin)
	}
	var sender ledger.Account
	if _, err := c.Get(ledger.AccountKey(c.Sender), &sender); err != nil {
		return false, err
	}
	if sender.Organisation == name &&
		(c.Sender == name || slices.Contains(ledger.HeldAt(sender.OrganisationRoles, c.Time), ledger.RoleAdmin)) {
		return true, nil
	}
	if err := c.RequireUngoverned(name); err != nil {
		return false, err
	}
	return false, c.RequireRole(ledger.RoleAdmin)
}

// RequireUngoverned refuses for an organisation that governs itself.
func (c *Context) RequireUngoverned(name string) error {
	if name == "" {
		return nil
	}
	var organisation system.Organisation
	err := c.Require("organisation", name, system.OrganisationKey(name), &organisation)
	if err == nil && organisation.SelfGoverned() {
		return ledger.Refuse("not_organisation_admin", name)
	}
	return err
}
