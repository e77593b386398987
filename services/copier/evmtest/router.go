package evmtest

import "github.com/indenture/indenture/services/copier/internal/venue/evm/eth"

func (c *Chain) deployRouter() eth.Address { return c.deploy(routerContract(c.Wrapped.Address)) }
