package check

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// headerCache remembers one header, since most calls of a block were shown the same height.
type headerCache struct {
	source contract.Headers
	last   *ledger.Block
}

func (c *headerCache) Header(ctx context.Context, num int64) (block *ledger.Block, err error) {
	if c.last == nil || c.last.Num != num {
		c.last, err = c.source.Header(ctx, num)
	}
	return c.last, err
}
