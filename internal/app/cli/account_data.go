package cli

import (
	"context"
	"errors"
	"net/url"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// AccountDataCmd reads data entries.
type AccountDataCmd struct {
	Name       string `arg:"" help:"The account."`
	Entry      string `arg:"" optional:"" name:"key" help:"Print this entry's value. Without it, list the entries."`
	Prefix     string `help:"List only the keys that begin so."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountDataCmd) Run(ctx context.Context) error {
	if c.Entry != "" {
		return printOne(ctx, &c.Connection, route("accounts", c.Name, "data", c.Entry), printValue)
	}
	return stateTable(route("accounts", c.Name, "data"), url.Values{"prefix": {c.Prefix}}).print(ctx, &c.Connection,
		c.Listing)
}

// AccountSetDataCmd sets a data entry.
type AccountSetDataCmd struct {
	Entry      string `arg:"" name:"key" help:"The entry's key."`
	Value      string `arg:"" help:"JSON, @FILE, or - for standard input."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountSetDataCmd) Run(ctx context.Context) error {
	value, err := readJSON(c.Value)
	if err := errors.Join(err, ledger.CheckKey(c.Entry)); err != nil {
		return err
	}
	return accountChange{}.send(ctx, &c.Connection, false,
		system.Accounts("set_data", system.Data{Key: c.Entry, Value: value}))
}

// AccountDeleteDataCmd deletes a data entry.
type AccountDeleteDataCmd struct {
	Entry      string `arg:"" name:"key" help:"The entry's key."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountDeleteDataCmd) Run(ctx context.Context) error {
	if err := ledger.CheckKey(c.Entry); err != nil {
		return err
	}
	return accountChange{}.send(ctx, &c.Connection, false, system.Accounts("delete_data", system.Data{Key: c.Entry}))
}
