package cli

import (
	"context"
	"os"

	"golang.org/x/term"

	"github.com/indenture/indenture/internal/app/dev"
)

// DevCmd runs a whole ledger on this machine.
type DevCmd struct {
	dev.Config `embed:""`
}

// Run implements the command.
func (c *DevCmd) Run(ctx context.Context) error {
	return dev.Run(ctx, c.Config, func(_ context.Context, running dev.Running) error {
		running.Greet(os.Stdout, term.IsTerminal(int(os.Stdout.Fd())))
		return nil
	})
}
