package main

import (
	"context"
	"os"

	"github.com/indenture/indenture/internal/devstack"
)

// DevCmd runs a whole ledger on this machine.
type DevCmd struct {
	devstack.Config `embed:""`
}

// Run implements the command.
func (c *DevCmd) Run(ctx context.Context) error {
	return devstack.Run(ctx, c.Config, func(_ context.Context, running devstack.Running) error {
		running.Greet(os.Stdout)
		return nil
	})
}
