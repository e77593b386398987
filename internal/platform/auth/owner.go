package auth

import (
	"net/http"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
)

// RequireOwner returns the 403 problem unless the account owns the contract, controls its owner, or is an admin.
func (i Identity) RequireOwner(record *ledger.Contract) error {
	if i.Account == record.Owner || slices.Contains(i.Controls, record.Owner) || i.HasRole(ledger.RoleAdmin) {
		return nil
	}
	return problem.New(http.StatusForbidden, "not_owner",
		"this is for %s, who owns %s, and for admins", record.Owner, record.Name)
}
