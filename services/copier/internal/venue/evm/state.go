package evm

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// state reads balances and pools as they are after one block.
type state struct {
	chain
	block eth.Hash
}

func (c chain) at(block eth.Hash) state { return state{c, block} }

// latest returns the state after the newest block.
func (c chain) latest(ctx context.Context) (state, error) {
	head, err := c.Header(ctx, eth.Latest)
	return c.at(head.Hash), err
}

// question is a key of the cache. Its block is zero if the answer holds for all blocks.
type question struct {
	block eth.Hash
	about eth.Address
	what  string
}

// call returns nothing for a contract that reverts, so that no strange token can stall its holder.
func (s state) call(ctx context.Context, contract eth.Address, input eth.Bytes) (eth.Bytes, error) {
	const keptBytes = 64
	return cached(s.cache, question{s.block, contract, string(input)}, func() (eth.Bytes, error) {
		result, err := s.Call(ctx, eth.Message{To: contract, Input: input}, eth.At(s.block))
		if eth.Reverted(err) {
			return nil, nil
		}
		return bytes.Clone(result[:min(len(result), keptBytes)]), err
	})
}

func (s state) native(ctx context.Context, wallet eth.Address) (*big.Int, error) {
	return cached(s.cache, question{s.block, wallet, "balance"}, func() (*big.Int, error) {
		return s.Balance(ctx, wallet, eth.At(s.block))
	})
}

func (s state) nonce(ctx context.Context, wallet eth.Address) (eth.Number, error) {
	return cached(s.cache, question{s.block, wallet, "nonce"}, func() (eth.Number, error) {
		return s.Nonce(ctx, wallet, eth.At(s.block))
	})
}

// spendable returns what a wallet can swap of a token.
func (s state) spendable(ctx context.Context, wallet, token eth.Address) (*big.Int, error) {
	result, err := s.call(ctx, token, eth.Encode("balanceOf(address)", wallet))
	return least(result.Word(0).Int(), maxUnits), err
}

// holding is spendable, with the native coin counted as its token.
func (s state) holding(ctx context.Context, wallet, token eth.Address) (*big.Int, error) {
	units, err := s.spendable(ctx, wallet, token)
	if err != nil || token != s.wrapped {
		return units, err
	}
	native, err := s.native(ctx, wallet)
	if err != nil {
		return nil, err
	}
	return plus(units, native), nil
}

// token reads a token's decimals once, so that its sizes keep their meaning.
func (s state) token(ctx context.Context, address eth.Address) (token, error) {
	key := question{about: address, what: "token"}
	if known, found := s.cache.get(key); found {
		return known.(token), nil
	}
	result, err := s.call(ctx, address, eth.Encode("decimals()"))
	if err != nil {
		return token{}, err
	}
	decimals := result.Word(0).Int()
	if len(result) == 0 || decimals.Cmp(big.NewInt(maxDecimals)) > 0 {
		why := fmt.Sprintf("%s is no ERC-20 token with at most %d decimals", address, maxDecimals)
		return token{address: address, unusable: why}, nil
	}
	found := token{address: address, decimals: int(decimals.Int64())}
	s.cache.put(key, found)
	return found, nil
}

// pair returns the zero address if the token has no pair with the quote yet.
func (s state) pair(ctx context.Context, token eth.Address) (eth.Address, error) {
	key := question{about: token, what: "pair"}
	if known, found := s.cache.get(key); found {
		return known.(eth.Address), nil
	}
	result, err := s.call(ctx, s.factory, eth.Encode("getPair(address,address)", token, s.quote.address))
	pair := result.Word(0).Address()
	if pair != (eth.Address{}) {
		s.cache.put(key, pair)
	}
	return pair, err
}

func (s state) pool(ctx context.Context, token eth.Address) (pool, error) {
	var reserves eth.Bytes
	pair, err := s.pair(ctx, token)
	if pair != (eth.Address{}) {
		reserves, err = s.call(ctx, pair, eth.Encode("getReserves()"))
	}
	found := pool{reserves.Word(0).Int(), reserves.Word(1).Int(), s.feeBps}
	if bytes.Compare(token[:], s.quote.address[:]) > 0 { // a pair lists the lower address first
		found.base, found.quote = found.quote, found.base
	}
	return found, err
}

// worth returns the quote that selling would fetch. At the pool's price, a heap of a token that
// nobody buys would count as a fortune.
func (s state) worth(ctx context.Context, token eth.Address, units *big.Int) (*big.Int, error) {
	if token == s.quote.address || units.Sign() == 0 {
		return units, nil
	}
	pool, err := s.pool(ctx, token)
	return pool.sell(units), err
}

// equity returns the worth of a wallet's trusted tokens and of some others, after a further change.
func (s state) equity(ctx context.Context, wallet eth.Address, others []eth.Address, after change) (*big.Int, error) {
	total, counted := new(big.Int), map[eth.Address]bool{}
	for _, token := range slices.Concat(s.trusted, others) {
		if counted[token] {
			continue
		}
		counted[token] = true
		units, err := s.holding(ctx, wallet, token)
		if err != nil {
			return nil, err
		}
		worth, err := s.worth(ctx, token, after.applied(token, units))
		if err != nil {
			return nil, err
		}
		total.Add(total, worth)
	}
	return total, nil
}
