package contract

import (
	"github.com/indenture/indenture/internal/ledger"
)

// RequireName refuses a name that nothing can have.
func RequireName(name string) error {
	if err := ledger.CheckName(name); err != nil {
		return ledger.Refuse("invalid_name", name, err)
	}
	return nil
}

// RequireFreeName refuses unless a new account or contract may take name. They share one namespace.
func (c *Context) RequireFreeName(name string) error {
	if err := RequireName(name); err != nil {
		return err
	}
	if ledger.IsSystemName(name) {
		return ledger.Refuse("reserved_name/new")
	}
	holders, err := c.Reader.Get(c.Ctx, ledger.AccountKey(name), ledger.ContractKey(name))
	switch {
	case err != nil:
		return err
	case holders[0] != nil:
		return ledger.Refuse("name_taken/account", name)
	case holders[1] != nil:
		return ledger.Refuse("name_taken/contract", name)
	}
	return nil
}

// RequireAccount refuses unless the account exists, and decodes it into out unless that is nil.
func (c *Context) RequireAccount(name string, out any) error {
	return c.Require("account", name, ledger.AccountKey(name), out)
}

// Require is Get for the record of something named, which refuses where there is none.
func (c *Context) Require(kind, name string, key ledger.Key, out any) error {
	if err := RequireName(name); err != nil {
		return err
	}
	if found, err := c.Get(key, out); err != nil || found {
		return err
	}
	return ledger.Refuse("unknown_"+kind, name)
}
