package evm

import (
	"context"
	"math/big"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// usualGas is about what an approval and a swap use together.
	usualGas = 180_000
	// minValueInGas keeps the gas under 2% of an order.
	minValueInGas = 50
)

// tokensOf leaves out the names that are no address, and so no market here.
func tokensOf(markets []string) []eth.Address {
	var tokens []eth.Address
	for _, name := range markets {
		if address, err := eth.ParseAddress(name); err == nil {
			tokens = append(tokens, address)
		}
	}
	return tokens
}

func (v *Venue) latest(ctx context.Context, priority venue.Priority) (state, error) {
	chain, err := v.connect(ctx, priority)
	if err != nil {
		return state{}, err
	}
	return chain.latest(ctx)
}

// market returns a market's token and its pool.
func (s state) market(ctx context.Context, name string) (token, pool, error) {
	address, err := eth.ParseAddress(name)
	if err != nil {
		return token{unusable: "a market here is a token's address"}, pool{new(big.Int), new(big.Int), 0}, nil
	}
	base, err := s.token(ctx, address)
	if err != nil {
		return base, pool{}, err
	}
	pool, err := s.pool(ctx, address)
	return base, pool, err
}

// Market implements venue.Venue.
func (v *Venue) Market(ctx context.Context, name string, priority venue.Priority) (rules.Market, error) {
	state, err := v.latest(ctx, priority)
	if err != nil {
		return rules.Market{}, err
	}
	base, pool, err := state.market(ctx, name)
	switch {
	case err != nil:
		return rules.Market{}, err
	case base.unusable != "":
		return rules.Market{Untradable: base.unusable}, nil
	case pool.empty():
		return rules.Market{Untradable: "the token has no Uniswap v2 pool with the quote token"}, nil
	}
	gasPrice, err := state.gasPrice(ctx)
	if err != nil {
		return rules.Market{}, err
	}
	gas, err := state.worth(ctx, state.wrapped, times(gasPrice, usualGas))
	if err != nil {
		return rules.Market{}, err
	}
	return rules.Market{
		Quote: state.quote.address.String(), Spot: true, Lot: base.lot(), Tick: decimal.New(1, -pricePlaces),
		OrderFee: state.quote.size(gas), MinValue: state.quote.size(times(gas, minValueInGas)),
	}, nil
}

// gasPrice is asked for once a block.
func (s state) gasPrice(ctx context.Context) (*big.Int, error) {
	return cached(s.cache, question{block: s.block, what: "gas price"}, func() (*big.Int, error) {
		return s.GasPrice(ctx)
	})
}

// Book implements venue.Venue. It has the newest block's reserves, since those are what a swap meets.
func (v *Venue) Book(ctx context.Context, market string, priority venue.Priority) (*rules.Book, error) {
	state, err := v.latest(ctx, priority)
	if err != nil {
		return nil, err
	}
	base, pool, err := state.market(ctx, market)
	if err != nil {
		return nil, err
	}
	return rules.NewPool(base.size(pool.base), state.quote.size(pool.quote), decimal.New(pool.feeBps, -4)), nil
}

// Prices implements venue.Venue. They are the newest block's, so that a stop-loss need not wait.
func (v *Venue) Prices(
	ctx context.Context, markets []string, priority venue.Priority,
) (map[string]decimal.Decimal, error) {
	state, err := v.latest(ctx, priority)
	if err != nil {
		return nil, err
	}
	prices := map[string]decimal.Decimal{}
	for _, name := range markets {
		base, pool, err := state.market(ctx, name)
		if err != nil {
			return nil, err
		}
		if base.unusable == "" && !pool.empty() {
			prices[name] = price(state.quote.size(pool.quote), base.size(pool.base))
		}
	}
	return prices, nil
}
