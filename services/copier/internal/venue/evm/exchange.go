package evm

import (
	"context"
	"math/big"
	"slices"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// exchange is what the chain and its router say of themselves.
type exchange struct {
	chainID         eth.Number
	router, factory eth.Address
	// wrapped is the native coin as a token. The two count as one asset.
	wrapped eth.Address
	quote   token
	// trusted are the tokens that always count as equity, and whose logs are taken to be true.
	trusted []eth.Address
	// feeBps is what a pool keeps of a payment.
	feeBps int64
}

// chain is the node, as asked at one priority.
type chain struct {
	*eth.Client
	*exchange
	cache *cache
}

// connect reads the exchange on first use, so that the copier starts while the node is away.
func (v *Venue) connect(ctx context.Context, priority venue.Priority) (chain, error) {
	c := chain{v.client.Waiting(patience[priority]), v.exchange.Load(), &v.cache}
	if c.exchange != nil {
		return c, nil
	}
	c.exchange = &exchange{router: v.config.router}
	if err := c.discover(ctx, &v.config); err != nil {
		return c, err
	}
	v.exchange.Store(c.exchange)
	return c, nil
}

func (c chain) discover(ctx context.Context, config *config) (err error) {
	c.chainID, err = c.ChainID(ctx)
	if err != nil {
		return err
	}
	head, err := c.Header(ctx, eth.Latest)
	if err != nil {
		return err
	}
	state := c.at(head.Hash)
	// Paid into a bottomless pool at a price of 1, this comes back less the fee, rounded down.
	bottomless := new(big.Int).Lsh(big.NewInt(1), 100)
	var words [3]eth.Hash
	for i, input := range []eth.Bytes{
		eth.Encode("factory()"), eth.Encode("WETH()"),
		eth.Encode("getAmountOut(uint256,uint256,uint256)", allBps, bottomless, bottomless),
	} {
		result, err := state.call(ctx, c.router, input)
		if err != nil {
			return err
		}
		words[i] = result.Word(0)
		if words[i] == (eth.Hash{}) {
			return problem.Unavailable("--evm-router: %s is no Uniswap v2 router on chain %d", c.router, c.chainID)
		}
	}
	c.factory, c.wrapped, c.feeBps = words[0].Address(), words[1].Address(), allBps-1-words[2].Int().Int64()

	quote := c.wrapped
	if config.quote != nil {
		quote = *config.quote
	}
	c.trusted = slices.Concat([]eth.Address{quote, c.wrapped}, config.tokens)
	c.quote, err = state.token(ctx, quote)
	if err != nil {
		return err
	}
	return state.checkTrusted(ctx)
}

// checkTrusted finds a setting that would make equity or gas count as nothing.
func (s state) checkTrusted(ctx context.Context) error {
	if s.quote.unusable != "" {
		return problem.Unavailable("--evm-quote: on chain %d, %s", s.chainID, s.quote.unusable)
	}
	for _, address := range s.trusted {
		if address == s.quote.address {
			continue
		}
		pair, err := s.pair(ctx, address)
		if err != nil {
			return err
		}
		if pair == (eth.Address{}) {
			return problem.Unavailable("check --evm-quote and --evm-tokens: %s has no pool with the quote token %s",
				address, s.quote.address)
		}
	}
	return nil
}
