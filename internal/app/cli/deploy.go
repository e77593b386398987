package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// DeployCmd builds a folder's image, and creates or updates the contract.
type DeployCmd struct {
	Dir        string            `arg:"" default:"." help:"Holds a Go package or a Dockerfile, and for the native protocol abi.json."`
	Name       string            `help:"The contract's name. Default: the folder's."`
	Push       string            `placeholder:"REPO" help:"Push the image to this repository and register its digest, so that other machines can run it."`
	BuildArg   map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"For the Dockerfile. May be repeated."`
	Init       []string          `sep:"none" placeholder:"ARGS" help:"The constructor's args or create params: JSON, @FILE, or a pair, which may be repeated; for chaincode, a function and then each of its args. Only a new contract uses them."`
	Terms      `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *DeployCmd) Run(ctx context.Context) error {
	if c.Name == "" {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return err
		}
		c.Name = strings.ToLower(filepath.Base(dir))
		if slices.Contains(system.BundledNames, c.Name) {
			return fmt.Errorf("the folder has the name of the bundled contract %s; choose another with --name", c.Name)
		}
	}
	if err := ledger.CheckName(c.Name); err != nil {
		return fmt.Errorf("%w; choose one with --name", err)
	}
	return c.withSession(func(s *Session) error {
		// What is wrong with the ledger or the flags shows before a long build.
		plan, err := c.plan(ctx, s, c.Name, c.Init)
		if err == nil && plan.chaincode != nil {
			err = plan.readChaincodeFolder(c.Dir)
		}
		if err != nil {
			return err
		}
		built, err := c.build(ctx, plan.protocol() != ledger.ProtocolNative)
		if err == nil && plan.chaincode != nil {
			err = plan.probeChaincode(ctx, built)
		}
		if err != nil {
			return err
		}
		plan.useImage(built)
		return plan.register(ctx, s, c.Output)
	})
}

func (c *DeployCmd) build(ctx context.Context, noABI bool) (image.Image, error) {
	engine, err := docker.New()
	if err != nil {
		return image.Image{}, err
	}
	defer func() { _ = engine.Close() }()
	source := image.Source{Contract: c.Name, Dir: c.Dir, NoABI: noABI, BuildArgs: c.BuildArg}
	if !c.JSON {
		note("building %s", c.Name)
		source.Output = os.Stderr
	}
	built, err := image.Build(ctx, engine, source)
	if err != nil || c.Push == "" || c.DryRun {
		return built, err
	}
	return image.Push(ctx, engine, built, c.Push)
}
