package chain

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

// Account returns an account's committed record, or one without keys where there is none.
func (c *Chain) Account(ctx context.Context, name string) (account ledger.Account, err error) {
	view := c.State.Durable()
	defer view.Close()
	_, err = Read(ctx, view, ledger.AccountKey(name), &account)
	return account, err
}
