package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/indenture/indenture/internal/app/bundled"
	"github.com/indenture/indenture/internal/gateway"
	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/progress"
	"github.com/indenture/indenture/services/copier"
	"github.com/indenture/indenture/services/events"
	"github.com/indenture/indenture/services/executor"
	"github.com/indenture/indenture/services/registry"
)

// ServeCmd runs one service. Their default ports differ in the last digit, so that all can share a machine.
type ServeCmd struct {
	Gateway   ServeGatewayCmd   `cmd:"" set:"port_digit=0" help:"One address for all services, the dashboard and the API's docs."`
	Registry  ServeRegistryCmd  `cmd:"" set:"port_digit=1" help:"Accounts, contracts and groups."`
	Executor  ServeExecutorCmd  `cmd:"" set:"port_digit=2" help:"Calls, blocks, state and locks. A second one on the same database stands by."`
	Events    ServeEventsCmd    `cmd:"" set:"port_digit=3" help:"The feed and its subscriptions."`
	Copier    ServeCopierCmd    `cmd:"" set:"port_digit=4" help:"Copy trading."`
	Validator ServeValidatorCmd `cmd:"" set:"port_digit=5" help:"Follow an executor, check its blocks and vote. Without the role it is a replica."`
}

// ServeGatewayCmd runs the gateway.
type ServeGatewayCmd struct {
	Service gateway.Config `embed:""`
	Daemon  daemon.Config  `embed:""`
}

// Run implements the command.
func (c *ServeGatewayCmd) Run(ctx context.Context) error {
	return c.Daemon.RunProgram(ctx, "gateway", c.Service.Start)
}

// ServeRegistryCmd runs the registry.
type ServeRegistryCmd struct {
	Service registry.Config `embed:""`
	Daemon  daemon.Config   `embed:""`
}

// Run implements the command.
func (c *ServeRegistryCmd) Run(ctx context.Context) error {
	return c.Daemon.Run(ctx, "registry", daemon.Configured(registry.Open, c.Service))
}

// ServeExecutorCmd runs an executor.
type ServeExecutorCmd struct {
	Service executor.Config `embed:""`
	Daemon  daemon.Config   `embed:""`
	Bundled bundled.Runtime `hidden:"" default:"containers" enum:"containers,processes"`
}

// Run implements the command.
func (c *ServeExecutorCmd) Run(ctx context.Context) (err error) {
	c.Service.Host.Processes, err = bundledCommands(ctx, c.Bundled)
	if err != nil {
		return err
	}
	c.Service.AdvertiseURL = cmp.Or(c.Service.AdvertiseURL, c.Daemon.NamedURL())
	return c.Daemon.Run(ctx, "executor", daemon.Configured(executor.Open, c.Service))
}

// ServeValidatorCmd runs a validator or a replica.
type ServeValidatorCmd struct {
	Service executor.ValidatorConfig `embed:""`
	Daemon  daemon.Config            `embed:""`
	Bundled bundled.Runtime          `hidden:"" default:"containers" enum:"containers,processes"`
}

// Run implements the command.
func (c *ServeValidatorCmd) Run(ctx context.Context) (err error) {
	c.Service.Host.Processes, err = bundledCommands(ctx, c.Bundled)
	if err != nil {
		return err
	}
	c.Service.Progress = progress.CatchUp(c.Daemon.Logger(os.Stderr).With("service", "validator"))
	return c.Daemon.Run(ctx, "validator", daemon.Configured(executor.OpenValidator, c.Service))
}

// bundledCommands serves a hidden flag, which is for dev's validators and for tests without an engine.
func bundledCommands(ctx context.Context, runtime bundled.Runtime) (map[string][]string, error) {
	if runtime != bundled.Processes {
		return nil, nil
	}
	set, err := bundled.Prepare(ctx, runtime)
	if err != nil {
		return nil, err
	}
	return set.Commands, nil
}

// ServeEventsCmd runs the events service.
type ServeEventsCmd struct {
	Service events.Config `embed:""`
	Daemon  daemon.Config `embed:""`
}

// Run implements the command.
func (c *ServeEventsCmd) Run(ctx context.Context) error {
	return c.Daemon.Run(ctx, "events", daemon.Configured(events.Open, c.Service))
}

// ServeCopierCmd runs the copier.
type ServeCopierCmd struct {
	Service copier.Config `embed:""`
	Daemon  daemon.Config `embed:""`
}

// Run implements the command.
func (c *ServeCopierCmd) Run(ctx context.Context) error {
	return c.Daemon.Run(ctx, "copier", daemon.Configured(copier.Open, c.Service))
}
