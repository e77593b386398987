package evm

import (
	"math/big"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	allBps = 10_000
	// maxDecimals and pricePlaces keep a size times a price within what a decimal can be read back from.
	maxDecimals = 24
	pricePlaces = 30
)

// maxUnits is the most that a pool can hold of a token. A larger number is a token's lie.
var maxUnits = new(big.Int).Lsh(big.NewInt(1), 112)

// token converts between a token's smallest units, which the chain counts, and sizes.
type token struct {
	address  eth.Address
	decimals int
	// unusable, if set, says why the address is no token that the copier can count.
	unusable string
}

func (t token) size(units *big.Int) decimal.Decimal {
	return decimal.Must(units.String()).Mul(t.lot())
}

func (t token) lot() decimal.Decimal { return decimal.New(1, -t.decimals) }

// units rounds down.
func (t token) units(size decimal.Decimal) *big.Int {
	units, _ := new(big.Int).SetString(size.Mul(decimal.New(1, t.decimals)).Truncate(0).String(), 10)
	return units
}

// price keeps more places than Div, since a token can cost 0.00000000000000001 of the quote.
func price(value, size decimal.Decimal) decimal.Decimal {
	const more = pricePlaces - decimal.Places
	return value.Mul(decimal.New(1, more)).Div(size).Mul(decimal.New(1, -more))
}

// pool is a pair's reserves of a token and of the quote. Both are zero where there is no pair.
type pool struct {
	base, quote *big.Int
	feeBps      int64
}

func (p pool) empty() bool { return p.base.Sign() == 0 || p.quote.Sign() == 0 }

// sell returns the quote that some of the token fetches, and buy the token that some quote does.
func (p pool) sell(units *big.Int) *big.Int { return p.output(units, p.base, p.quote) }
func (p pool) buy(units *big.Int) *big.Int  { return p.output(units, p.quote, p.base) }

func (p pool) output(input, inputReserve, outputReserve *big.Int) *big.Int {
	if p.empty() {
		return new(big.Int)
	}
	kept := times(input, allBps-p.feeBps)
	output := new(big.Int).Mul(kept, outputReserve)
	return output.Quo(output, plus(times(inputReserve, allBps), kept))
}

func times(x *big.Int, factor int64) *big.Int { return new(big.Int).Mul(x, big.NewInt(factor)) }
func plus(x, y *big.Int) *big.Int             { return new(big.Int).Add(x, y) }
func minus(x, y *big.Int) *big.Int            { return new(big.Int).Sub(x, y) }

func least(x, y *big.Int) *big.Int {
	if x.Cmp(y) < 0 {
		return x
	}
	return y
}

func greatest(x, y *big.Int) *big.Int {
	if x.Cmp(y) > 0 {
		return x
	}
	return y
}
