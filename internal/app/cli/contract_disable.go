package cli

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// ContractDisableCmd disables a contract.
type ContractDisableCmd struct {
	Name       string `arg:"" help:"The contract: yours, or anybody's if you are an admin. Its state stays readable."`
	Reason     string `help:"Why. Everybody can read it."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractDisableCmd) Run(ctx context.Context) error {
	action := system.Contracts("disable", system.DisableContract{Name: c.Name, Reason: c.Reason})
	return c.switchContract(ctx, c.Name, "disabled", action)
}

// ContractEnableCmd undoes ContractDisableCmd.
type ContractEnableCmd struct {
	Name       string `arg:"" help:"The contract. If an admin disabled it, this takes an admin."`
	Connection `embed:""`
}

// Run implements the command.
func (c *ContractEnableCmd) Run(ctx context.Context) error {
	return c.switchContract(ctx, c.Name, "enabled", system.Contracts("enable", system.EnableContract{Name: c.Name}))
}

func (c *Connection) switchContract(ctx context.Context, name, change string, action ledger.Action) error {
	return c.withSession(func(s *Session) error {
		var current ledger.Contract
		exists, err := s.Ledger.State(ctx, ledger.ContractKey(name), &current)
		if err != nil {
			return err
		}
		return registered{Change: change}.send(ctx, s, c.Output, exists && current.Policy != ledger.PolicyAny, action)
	})
}
