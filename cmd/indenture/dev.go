package main

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/indenture/indenture/internal/devstack"
)

// DevCmd runs a whole ledger on this machine.
type DevCmd struct {
	devstack.Config `embed:""`
}

// Run implements the command.
func (c *DevCmd) Run(ctx context.Context) error {
	return devstack.Run(ctx, c.Config, func(_ context.Context, running devstack.Running) error {
		running.Greet(os.Stdout, term.IsTerminal(int(os.Stdout.Fd())))
		return nil
	})
}
