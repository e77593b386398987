// Package accounts is the built-in contract sys.accounts: who exists, with which keys and roles,
// under whose control and in which organisation, and who validates.
package accounts

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

const firstAdmin = "admin"

// New returns the contract.
func New() *contract.Builtin {
	return &contract.Builtin{Name: ledger.AccountsContract, ABI: abi, Actions: map[string]contract.Handler{
		"genesis":     withKeys(genesis),
		"create":      withKeys(create),
		"add_key":     withKeys(addKey),
		"revoke_key":  contract.Typed(revokeKey),
		"grant_role":  contract.Typed(grantRole),
		"revoke_role": contract.Typed(revokeRole),
		"set_data":    contract.Typed(setData),
		"delete_data": contract.Typed(deleteData),
		"reset_admin": withKeys(resetAdmin),
		"recover":     contract.Typed(recoverValidators),

		"replace_executor_key": contract.Typed(replaceExecutorKey),
		"set_control":          contract.Typed(setControl),
		"resign":               contract.Typed(resign),

		"create_organisation":      contract.Typed(createOrganisation),
		"add_member":               contract.Typed(addMember),
		"remove_member":            contract.Typed(removeMember),
		"grant_organisation_role":  contract.Typed(grantOrganisationRole),
		"revoke_organisation_role": contract.Typed(revokeOrganisationRole),
	}}
}

// account is a record that a call is changing.
type account struct {
	name string
	ledger.Account
	// stored, wasAdmin and wasValidator describe the record as it was loaded.
	stored, wasAdmin, wasValidator bool
	// ownAdminActs is set where an organisation's own account is changed by one of its own admins.
	ownAdminActs bool
}

type accountEvent struct {
	Account string `json:"account"`
}

func genesis(c *contract.Context, args ledger.Genesis) error {
	begun, err := c.Get(ledger.AccountKey(ledger.SystemAccount), nil)
	if err != nil {
		return err
	}
	if begun || c.Auth != ledger.AuthGenesis {
		return ledger.Refuse("genesis_only")
	}
	err = open(c, system.CreateAccount{Name: ledger.SystemAccount, Keys: []ledger.Credential{
		{ID: ledger.ExecutorKeyID, PublicKey: args.ExecutorKey},
		{ID: ledger.RecoveryKeyID, PublicKey: args.RecoveryKey},
	}})
	if err != nil {
		return err
	}
	return open(c, system.CreateAccount{Name: firstAdmin, Keys: args.AdminKeys,
		Roles: []ledger.Grant{{Role: ledger.RoleAdmin}, {Role: ledger.RoleDeveloper}}})
}

func create(c *contract.Context, args system.CreateAccount) error {
	own, err := c.RequireManager(args.Organisation)
	if err != nil {
		return err
	}
	if err := c.RequireFreeName(args.Name); err != nil {
		return err
	}
	switch {
	case own && !strings.HasPrefix(args.Name, args.Organisation+"."):
		// Or one organisation could take the names that others are known by.
		return ledger.Refuse("invalid_name/member", args.Organisation)
	case args.Organisation == "" && len(args.OrganisationRoles) > 0:
		return ledger.Refuse("invalid_args/organisation_roles")
	case args.Control != nil && len(args.Keys) > 0:
		return ledger.Refuse("invalid_control/keys")
	}
	if own && len(args.Roles) > 0 {
		if err := c.RequireRole(ledger.RoleAdmin); err != nil {
			return err
		}
	}
	signs := slices.ContainsFunc(args.Keys, func(key ledger.Credential) bool { return key.PublicKey != nil })
	if len(args.Roles) > 0 || signs || args.Organisation != "" {
		if err := c.Govern(); err != nil {
			return err
		}
	}
	return open(c, args)
}

// open stores a new account.
func open(c *contract.Context, args system.CreateAccount) error {
	a := newAccount(c, args.Name)
	for _, key := range args.Keys {
		if err := a.addKey(c, key); err != nil {
			return err
		}
	}
	for _, grant := range args.Roles {
		if err := a.grant(c, grant); err != nil {
			return err
		}
	}
	if args.Control != nil {
		if err := a.setControl(c, *args.Control); err != nil {
			return err
		}
	}
	if args.Organisation != "" {
		if err := a.join(c, args.Organisation); err != nil {
			return err
		}
	}
	for _, grant := range args.OrganisationRoles {
		if err := a.grantInOrganisation(c, grant); err != nil {
			return err
		}
	}
	return a.save(c)
}

func newAccount(c *contract.Context, name string) *account {
	c.Emit("account_created", accountEvent{name})
	return &account{name: name, Account: ledger.Account{Version: ledger.FormatVersion}}
}

// load reads an account in order to change it.
func load(c *contract.Context, name string) (*account, error) {
	if ledger.IsSystemName(name) {
		return nil, ledger.Refuse("reserved_name/change", name)
	}
	a := &account{name: name, stored: true}
	if err := c.RequireAccount(name, &a.Account); err != nil {
		return nil, err
	}
	a.wasAdmin, a.wasValidator = a.isLastingAdmin(), a.isValidator()
	return a, nil
}

// save writes the account, and keeps its organisation and the lists of validators and admins in step with it.
func (a *account) save(c *contract.Context) error {
	c.Put(ledger.AccountKey(a.name), &a.Account)
	if err := a.updateOrganisation(c); err != nil {
		return err
	}
	validator := a.wasValidator || a.isValidator()
	if validator {
		if err := a.updateValidators(c); err != nil {
			return err
		}
	}
	if validator || a.wasAdmin || a.isLastingAdmin() {
		return a.updateAdmins(c)
	}
	return nil
}
