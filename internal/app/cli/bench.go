package cli

import (
	"context"
	"os"

	"github.com/indenture/indenture/internal/app/bench"
)

// BenchCmd measures this machine.
type BenchCmd struct {
	bench.Config `embed:""`
	Output       `embed:""`
}

// Run implements the command.
func (c *BenchCmd) Run(ctx context.Context) error {
	report, err := bench.Run(ctx, c.Config, os.Stderr)
	if err != nil {
		return err
	}
	return c.Print(report, report.Print)
}
