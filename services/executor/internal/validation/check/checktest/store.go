package checktest

import (
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// Open returns a chain on a store in memory that holds the first count blocks.
func (c *Chain) Open(count int) *chain.Chain {
	c.t.Helper()
	ctx, store := c.t.Context(), memstore.New()
	copied, err := chain.Open(ctx, store, c.ID, 1<<20)
	c.must(err)
	config := check.Config{Executor: keyfile.Public(Key("executor")), Interpreter: c.Interpreter}
	checker := check.Following(copied, config)
	for _, block := range c.Blocks[:count] {
		checked, err := checker.Check(ctx, block)
		c.must(err)
		c.must(check.Commit(ctx, copied, checked))
	}
	reopened, err := chain.Open(ctx, store, c.ID, 1<<20) // the checker has kept the Merkle log of the first
	c.must(err)
	return reopened
}
