package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/app/bench"
	"github.com/indenture/indenture/internal/app/bundled"
	indenture "github.com/indenture/indenture/sdk/go"
)

// BundledCmd holds the commands for the contracts that come with this program.
type BundledCmd struct {
	Deploy BundledDeployCmd `cmd:"" help:"Deploy or upgrade them, on a ledger that uses the same Docker engine, or with --push on Kubernetes."`
	Serve  BundledRunCmd    `cmd:"" name:"run" hidden:""`
}

// BundledDeployCmd does for separate services what dev does when it starts.
type BundledDeployCmd struct {
	Push       string `placeholder:"REPO" help:"Push the images under this repository, which is the executor's --image-repository, and use no engine."`
	Connection `embed:""`
	Bundled    bundled.Runtime `hidden:"" default:"containers" enum:"containers,processes"`
}

// Run implements the command.
func (c *BundledDeployCmd) Run(ctx context.Context) error {
	signer, err := c.ownSigner(ctx)
	if err != nil {
		return err
	}
	set, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	outcomes, err := set.Deploy(ctx, signer)
	for _, outcome := range outcomes {
		if err := c.Print(outcome, func(w io.Writer) { fmt.Fprintln(w, outcome) }); err != nil {
			return err
		}
	}
	return err
}

func (c *BundledDeployCmd) prepare(ctx context.Context) (*bundled.Set, error) {
	if c.Push != "" {
		return bundled.Push(ctx, c.Push)
	}
	return bundled.Prepare(ctx, c.Bundled)
}

// ownSigner signs as the account of the API key.
func (c *Connection) ownSigner(ctx context.Context) (client.Signer, error) {
	session, err := c.Connect()
	if err != nil {
		return client.Signer{}, err
	}
	key, err := session.Signer()
	if err != nil {
		return client.Signer{}, err
	}
	identity, err := session.Ledger.Authenticate(ctx, session.Key)
	return client.Signer{Client: session.Ledger, Account: identity.Account, Key: key}, err
}

// BundledRunCmd is the entry point of a bundled contract's image, and of the benchmark's.
type BundledRunCmd struct {
	Name string `arg:""`
}

// Run implements the command.
func (c *BundledRunCmd) Run() error {
	shop := bundled.Contract{Name: bench.ShopName, Code: bench.Shop}
	for _, contract := range append([]bundled.Contract{shop}, bundled.Contracts...) {
		if contract.Name == c.Name {
			indenture.Main(contract.Code)
			return nil
		}
	}
	return fmt.Errorf("no contract %q is bundled", c.Name)
}
