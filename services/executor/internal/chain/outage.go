package chain

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/services/executor/internal/machine"
)

const outagePause = 200 * time.Millisecond

// SavePending stores transactions so that they survive a crash. It rides out outages of the store.
func (c *Chain) SavePending(ctx context.Context, pending []Pending) error {
	return c.retryWhileUnavailable(ctx, func() error { return c.writer.SavePending(ctx, pending) })
}

// store makes a block durable. A commit that met an outage may have succeeded all the same, so that
// is looked up before the block is sent again.
func (c *Chain) store(ctx context.Context, block *Block) error {
	sent := false
	return c.retryWhileUnavailable(ctx, func() error {
		if sent {
			stored, err := c.writer.IsHead(ctx, block.ID)
			if stored || err != nil {
				return err
			}
		}
		sent = true
		return c.writer.Commit(ctx, block)
	})
}

func (c *Chain) retryWhileUnavailable(ctx context.Context, try func() error) error {
	for {
		err := try()
		if !errors.Is(err, ErrUnavailable) || ctx.Err() != nil {
			return err
		}
		if c.OnOutage != nil {
			c.OnOutage(err)
		}
		if !machine.Sleep(ctx, c.Machine, outagePause) {
			return ctx.Err()
		}
	}
}
