package cli

import "context"

// LockReassignCmd gives a key another owner.
type LockReassignCmd struct {
	LockWrite `embed:""`
	LockKey   string `arg:"" name:"key"`
	Owner     string `arg:"" help:"An account, a contract, or COORDINATOR/ACCOUNT for a user of another ledger."`
	Reason    string `help:"Why. It stays in the ledger."`
}

// Run implements the command.
func (c *LockReassignCmd) Run(ctx context.Context) error {
	return c.send(ctx, "reassign", map[string]any{"key": c.LockKey, "owner": c.Owner, "reason": c.Reason})
}
