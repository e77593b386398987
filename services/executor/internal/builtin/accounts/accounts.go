// Package accounts is the built-in contract sys.accounts: who exists, with which keys and roles,
// and who validates.
package accounts

import (
	_ "embed"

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
		"genesis":     contract.Typed(genesis),
		"create":      contract.Typed(create),
		"add_key":     contract.Typed(addKey),
		"revoke_key":  contract.Typed(revokeKey),
		"grant_role":  contract.Typed(grantRole),
		"revoke_role": contract.Typed(revokeRole),
		"set_data":    contract.Typed(setData),
		"delete_data": contract.Typed(deleteData),
		"reset_admin": contract.Typed(resetAdmin),
		"recover":     contract.Typed(recoverValidators),

		"replace_executor_key": contract.Typed(replaceExecutorKey),
	}}
}

// account is a record that a call is changing.
type account struct {
	name string
	ledger.Account
	// stored, wasAdmin and wasValidator describe the record as it was loaded.
	stored, wasAdmin, wasValidator bool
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
	if err := c.RequireRole(ledger.RoleAdmin); err != nil {
		return err
	}
	if err := c.RequireFreeName(args.Name); err != nil {
		return err
	}
	if len(args.Roles) > 0 || firstPublicKey(args.Keys) != nil {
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

// save writes the account, and keeps the lists of validators and admins in step with it.
func (a *account) save(c *contract.Context) error {
	c.Put(ledger.AccountKey(a.name), &a.Account)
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
