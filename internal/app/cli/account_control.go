package cli

import (
	"context"
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// Controllers holds the flags that put an account under shared control.
type Controllers struct {
	Controller []string `placeholder:"ACCOUNT" help:"One of those who decide for it, in place of keys. May be repeated."`
	Threshold  int      `type:"positive" placeholder:"N" help:"How many of the controllers must approve."`
}

// control is nil if neither flag was given.
func (c Controllers) control() (*ledger.Control, error) {
	switch {
	case (len(c.Controller) == 0) != (c.Threshold == 0):
		return nil, errors.New("--controller and --threshold go together")
	case c.Threshold == 0:
		return nil, nil
	}
	return &ledger.Control{Threshold: c.Threshold, Accounts: c.Controller}, nil
}

// AccountControlCmd sets an account's controllers.
type AccountControlCmd struct {
	Name        string `arg:"" help:"The account. It loses all its keys."`
	Controllers `embed:""`
	Connection  `embed:""`
}

// Run implements the command.
func (c *AccountControlCmd) Run(ctx context.Context) error {
	control, err := c.control()
	if err != nil || control == nil {
		return errors.New("give --threshold, and --controller for each of those who decide")
	}
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts("set_control", system.SetControl{Account: c.Name, Control: control}))
}

// AccountEndControlCmd gives a controlled account a key in place of its controllers.
type AccountEndControlCmd struct {
	Name       string `arg:"" help:"The account."`
	NewKey     `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountEndControlCmd) Run(ctx context.Context) error {
	key, change, err := c.credential(c.Name)
	if err != nil {
		return err
	}
	return change.send(ctx, &c.Connection, true,
		system.Accounts("set_control", system.SetControl{Account: c.Name, Keys: []ledger.Credential{key}}))
}

// AccountResignCmd ends the user's part in an account's control.
type AccountResignCmd struct {
	Name       string `arg:"" help:"The controlled account. Its threshold stays."`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountResignCmd) Run(ctx context.Context) error {
	return accountChange{Name: c.Name}.send(ctx, &c.Connection, true,
		system.Accounts("resign", system.SetControl{Account: c.Name}))
}
