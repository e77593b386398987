package accounts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

const maxAdmins = 1_000

// adminsKey maps each lasting admin to whether it can sign.
var adminsKey = ledger.Key{Contract: ledger.AccountsContract, Key: "admins"}

func grantRole(c *contract.Context, args system.Role) error {
	a, err := loadForRoles(c, args.Account)
	if err != nil {
		return err
	}
	if err := a.grant(c, ledger.Grant{Role: args.Role, Until: args.Until}); err != nil {
		return err
	}
	return a.save(c)
}

func revokeRole(c *contract.Context, args system.Role) error {
	a, err := loadForRoles(c, args.Account)
	if err != nil {
		return err
	}
	if !a.revoke(c, args.Role) {
		return ledger.Refuse("role_not_held", a.name, args.Role)
	}
	return a.save(c)
}

func loadForRoles(c *contract.Context, name string) (*account, error) {
	if err := governAsAdmin(c); err != nil {
		return nil, err
	}
	return load(c, name)
}

func governAsAdmin(c *contract.Context) error {
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	return c.Govern()
}

// grant replaces an earlier grant of the same role.
func (a *account) grant(c *contract.Context, grant ledger.Grant) error {
	grant.Until = grant.Until.UTC()
	if err := system.CheckRoleUnder(c.Rules, grant.Role); err != nil {
		return ledger.Refuse("unknown_role", grant.Role, err)
	}
	if grant.Role == ledger.RoleValidator && !grant.Until.IsZero() {
		return ledger.Refuse("invalid_until/validator", grant.Role)
	}
	if err := cmp.Or(checkUntil(c, grant), c.RequireUnlimited()); err != nil {
		return err
	}
	a.Roles = with(a.Roles, grant)
	c.Emit("role_granted", system.Role{Account: a.name, Role: grant.Role, Until: grant.Until})
	return nil
}

func checkUntil(c *contract.Context, grant ledger.Grant) error {
	if !grant.Until.IsZero() && (!grant.Until.After(c.Time) || grant.Until.Year() > 9999) {
		return ledger.Refuse("invalid_until/range")
	}
	return nil
}

// revoke reports whether there was a grant, expired or not.
func (a *account) revoke(c *contract.Context, role string) bool {
	before := len(a.Roles)
	a.Roles = without(a.Roles, role)
	if len(a.Roles) == before {
		return false
	}
	c.Emit("role_revoked", system.Role{Account: a.name, Role: role})
	return true
}

func with(grants []ledger.Grant, grant ledger.Grant) []ledger.Grant {
	grants = append(without(grants, grant.Role), grant)
	slices.SortFunc(grants, func(a, b ledger.Grant) int { return strings.Compare(a.Role, b.Role) })
	return grants
}

func without(grants []ledger.Grant, role string) []ledger.Grant {
	return slices.DeleteFunc(grants, func(grant ledger.Grant) bool { return grant.Role == role })
}

func holdsForGood(grants []ledger.Grant, role string) bool {
	return slices.ContainsFunc(grants, func(grant ledger.Grant) bool {
		return grant.Role == role && grant.Until.IsZero()
	})
}

// isLastingAdmin reports whether the account can act as an admin at any time to come.
func (a *account) isLastingAdmin() bool {
	return holdsForGood(a.Roles, ledger.RoleAdmin) && a.HasLastingKey(true)
}

func (a *account) canSign() bool {
	return slices.ContainsFunc(a.Keys, func(key ledger.Credential) bool {
		return key.Authorizes(ledger.AuthSignature) && !key.Limited()
	})
}

// updateAdmins refuses a change after which nobody could run the ledger.
func (a *account) updateAdmins(c *contract.Context) error {
	admins := map[string]bool{}
	if _, err := c.Get(adminsKey, &admins); err != nil {
		return err
	}
	if a.isLastingAdmin() {
		admins[a.name] = a.canSign()
		c.Put(adminsKey, admins)
	} else if a.wasAdmin {
		delete(admins, a.name)
		c.Put(adminsKey, admins)
	}
	switch {
	case len(admins) == 0:
		return ledger.Refuse("last_admin/writer", a.name)
	case len(admins) > maxAdmins:
		return ledger.Refuse("too_many_admins", maxAdmins)
	}
	for _, signs := range admins {
		if signs {
			return nil
		}
	}
	if validated, err := c.Get(ledger.ValidatorsKey, nil); err != nil || !validated {
		return err
	}
	return ledger.Refuse("last_admin/signer")
}
