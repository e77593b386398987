package evmtest

import (
	"math"
	"math/big"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// The router's swaps.
const (
	swapTokens     = "swapExactTokensForTokensSupportingFeeOnTransferTokens(uint256,uint256,address[],address,uint256)"
	swapToNative   = "swapExactTokensForETHSupportingFeeOnTransferTokens(uint256,uint256,address[],address,uint256)"
	swapFromNative = "swapExactETHForTokensSupportingFeeOnTransferTokens(uint256,address[],address,uint256)"
)

const noDeadline = eth.Number(math.MaxInt64)

// NewToken returns a token that nobody holds.
func (c *Chain) NewToken(decimals int) Token {
	c.t.Helper()
	return Token{c.deploy(tokenContract(decimals)), decimals}
}

// NewMarket returns a token of 18 decimals, with a deep pool in which it costs 100 of the quote.
func (c *Chain) NewMarket() Token {
	c.t.Helper()
	token := c.NewToken(18)
	c.SetPool(token, c.Quote, "1000000", "100000000")
	return token
}

func (c *Chain) pair(a, b Token) eth.Address {
	return c.call(c.factory, eth.Encode("getPair(address,address)", a.Address, b.Address)).Word(0).Address()
}

// SetPool gives two tokens' pool these reserves, and makes it if it is missing.
func (c *Chain) SetPool(a, b Token, reserveA, reserveB string) {
	c.t.Helper()
	if c.pair(a, b) == (eth.Address{}) {
		c.Transact(c.owner, To(c.factory, "createPair(address,address)", a.Address, b.Address))
	}
	// The high tips put all three before any waiting swap.
	first := func(tx eth.Unsigned) eth.Unsigned {
		tx.MaxFee, tx.Tip = big.NewInt(5e10), big.NewInt(4e10)
		return tx
	}
	pair := c.pair(a, b)
	c.Submit(c.owner, first(To(a.Address, "setBalance(address,uint256)", pair, a.Units(reserveA))))
	c.Submit(c.owner, first(To(b.Address, "setBalance(address,uint256)", pair, b.Units(reserveB))))
	c.Transact(c.owner, first(To(pair, "sync()")))
}

// SetBalance changes a balance without a log.
func (c *Chain) SetBalance(token Token, holder eth.Address, size string) {
	c.t.Helper()
	c.Transact(c.owner, To(token.Address, "setBalance(address,uint256)", holder, token.Units(size)))
}

// SetTax makes a token burn a part of each transfer.
func (c *Chain) SetTax(token Token, bps int) {
	c.t.Helper()
	c.Transact(c.owner, To(token.Address, "setTax(uint256)", bps))
}

// Freeze makes a token refuse a wallet's transfers, or allow them again.
func (c *Chain) Freeze(token Token, wallet eth.Address, frozen bool) {
	c.t.Helper()
	c.Transact(c.owner, To(token.Address, "setFrozen(address,uint256)", wallet, map[bool]int{true: 1}[frozen]))
}

// Balance returns what a wallet holds in the newest block.
func (c *Chain) Balance(token Token, wallet eth.Address) decimal.Decimal {
	c.t.Helper()
	return token.size(c.call(token.Address, eth.Encode("balanceOf(address)", wallet)).Word(0).Int())
}

// Allowance returns what the router may take from a wallet.
func (c *Chain) Allowance(token Token, wallet Wallet) decimal.Decimal {
	c.t.Helper()
	result := c.call(token.Address, eth.Encode("allowance(address,address)", wallet.Address, c.Router))
	return token.size(result.Word(0).Int())
}

// Approve lets the router take all of a token from a wallet, unless it already may.
func (c *Chain) Approve(wallet Wallet, token Token) {
	c.t.Helper()
	if c.Allowance(token, wallet).IsZero() {
		c.Transact(wallet,
			To(token.Address, "approve(address,uint256)", c.Router, new(big.Int).Lsh(big.NewInt(1), 200)))
	}
}

func addresses(path []Token) []eth.Address {
	var list []eth.Address
	for _, token := range path {
		list = append(list, token.Address)
	}
	return list
}

// SwapCall returns the transaction in which a wallet pays a size of a path's first token for its last.
func (c *Chain) SwapCall(wallet Wallet, size string, path ...Token) eth.Unsigned {
	c.t.Helper()
	c.Approve(wallet, path[0])
	return To(c.Router, swapTokens, path[0].Units(size), 0, addresses(path), wallet.Address, noDeadline)
}

// Swap mines a SwapCall.
func (c *Chain) Swap(wallet Wallet, size string, path ...Token) eth.Hash {
	c.t.Helper()
	return c.Transact(wallet, c.SwapCall(wallet, size, path...))
}

// SwapFromNative pays with the native coin. The path begins with Wrapped.
func (c *Chain) SwapFromNative(wallet Wallet, size string, path ...Token) eth.Hash {
	c.t.Helper()
	tx := To(c.Router, swapFromNative, 0, addresses(path), wallet.Address, noDeadline)
	tx.Value = coins(size)
	return c.Transact(wallet, tx)
}

// SwapToNative is paid in the native coin. The path ends with Wrapped.
func (c *Chain) SwapToNative(wallet Wallet, size string, path ...Token) eth.Hash {
	c.t.Helper()
	c.Approve(wallet, path[0])
	return c.Transact(wallet,
		To(c.Router, swapToNative, path[0].Units(size), 0, addresses(path), wallet.Address, noDeadline))
}

// Buy has a wallet pay the quote that gets it a size of a token, or a hair more.
func (c *Chain) Buy(wallet Wallet, token Token, size string) eth.Hash {
	c.t.Helper()
	pair, wanted := c.pair(token, c.Quote), decimal.Must(size)
	left := c.Balance(token, pair).Sub(wanted).Mul(decimal.Must("0.997"))
	cost := c.Balance(c.Quote, pair).Mul(wanted).Div(left).Ceil(decimal.New(1, -c.Quote.Decimals))
	return c.Swap(wallet, cost.String(), c.Quote, token)
}
