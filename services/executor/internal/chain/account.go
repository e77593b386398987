package chain

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

// Account returns an account's committed record, or one without keys where there is none.
func (c *Chain) Account(ctx context.Context, name string) (ledger.Account, error) {
	view := c.State.Durable()
	defer view.Close()
	records, err := view.Get(ctx, ledger.AccountKey(name))
	if err != nil {
		return ledger.Account{}, err
	}
	return ledger.DecodeAccount(records[0])
}
