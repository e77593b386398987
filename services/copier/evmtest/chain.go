package evmtest

import (
	"fmt"
	"math/big"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	chainID = 1337
	// Depth is how far the tag finalized is behind the newest block.
	Depth = 2
	// unlimited is a rate of requests.
	unlimited = 1_000_000
)

// Chain is a chain on which only the test makes blocks. Its methods are for the test's goroutine.
type Chain struct {
	// Client reaches the node directly, and Provider is what the copier is given.
	Client   *eth.Client
	Provider *Provider
	Router   eth.Address
	// Wrapped is the native coin, and Quote a token of 6 decimals. One coin costs 1000 in their pool.
	Wrapped, Quote Token

	t       testing.TB
	owner   Wallet
	factory eth.Address
	wallets int
	// Now is the clock that dates blocks. A block is also at least a second later than its parent.
	Now func() time.Time
}

// Wallet is an account with its key.
type Wallet struct {
	Address eth.Address
	Key     string
}

func (w Wallet) String() string { return w.Address.String() }

// Start returns a chain that lasts as long as the test.
func Start(t testing.TB) *Chain {
	t.Helper()
	c := &Chain{t: t}
	c.owner = c.newKey()
	url := startNode(t, map[string]any{c.owner.String(): map[string]string{"balance": "0x1" + fmt.Sprintf("%030d", 0)}})
	var err error
	c.Client, err = eth.NewClient(url, unlimited)
	check(t, err)
	c.Provider = newProvider(t, url)

	// The setting up lies in the past, so that its blocks do not put the chain ahead of the clock.
	c.Now = func() time.Time { return time.Now().Add(-time.Hour) }
	c.Wrapped, c.Quote = c.NewToken(18), c.NewToken(6)
	c.Router = c.deploy(routerContract(c.Wrapped.Address))
	c.factory = c.call(c.Router, eth.Encode("factory()")).Word(0).Address()
	c.Give(c.Wrapped.Address, "1000000") // to unwrap
	c.SetPool(c.Wrapped, c.Quote, "1000000", "1000000000")
	c.Now = time.Now
	return c
}

func (c *Chain) newKey() Wallet {
	c.wallets++
	text := eth.Keccak(fmt.Appendf(nil, "test wallet %d", c.wallets)).String()
	key, err := eth.ParseKey(text)
	check(c.t, err)
	return Wallet{key.Address(), text}
}

// NewWallet returns a wallet with so much of the quote token, and 0.01 of the native coin for gas.
func (c *Chain) NewWallet(quote string) Wallet {
	c.t.Helper()
	wallet := c.newKey()
	c.Submit(c.owner, eth.Unsigned{To: &wallet.Address, Value: coins("0.01")})
	c.SetBalance(c.Quote, wallet.Address, quote)
	return wallet
}

func coins(amount string) *eth.Amount { return (*eth.Amount)(Token{Decimals: 18}.Units(amount)) }

// Give sends some of the native coin.
func (c *Chain) Give(to eth.Address, amount string) {
	c.t.Helper()
	tx := eth.Unsigned{To: &to, Value: coins(amount)}
	if to == c.Wrapped.Address {
		tx.Input = eth.Encode("deposit()")
	}
	c.Transact(c.owner, tx)
}

func (c *Chain) control(result any, method string, params ...any) {
	c.t.Helper()
	check(c.t, c.Client.Do(c.t.Context(), result, method, params...))
}

// Head returns the newest block.
func (c *Chain) Head() eth.Header {
	c.t.Helper()
	head, err := c.Client.Header(c.t.Context(), eth.Latest)
	check(c.t, err)
	return head
}

// Mine makes a block of the waiting transactions.
func (c *Chain) Mine() {
	c.t.Helper()
	c.mineAt(c.Now())
}

// Pass makes a block that is so much later than the one before.
func (c *Chain) Pass(duration time.Duration) {
	c.t.Helper()
	c.mineAt(c.Head().Time().Add(duration))
}

func (c *Chain) mineAt(earliest time.Time) {
	c.t.Helper()
	var number int
	c.control(&number, "test_mine", earliest.Unix())
	c.control(new(any), "test_finalize", max(0, number-Depth))
}

// Settle mines the waiting transactions, and then until they are final.
func (c *Chain) Settle() {
	c.t.Helper()
	for range 1 + Depth {
		c.Mine()
	}
}

// Rewind undoes the newest blocks. Their transactions wait to be mined again. The tag finalized stays
// where it is until the next block.
func (c *Chain) Rewind(blocks int) {
	c.t.Helper()
	c.control(new(any), "test_rewind", int(c.Head().Number)-blocks)
}

// Drop makes the node forget the waiting transactions.
func (c *Chain) Drop() {
	c.t.Helper()
	c.control(new(any), "test_drop")
}

// DemandTip leaves transactions waiting that tip less than so many wei a gas.
func (c *Chain) DemandTip(wei int64) {
	c.t.Helper()
	c.control(new(any), "test_demandTip", wei)
}

// Nonce returns how many transactions a wallet has had mined, or at eth.Pending also sent.
func (c *Chain) Nonce(wallet Wallet, block eth.Block) eth.Number {
	c.t.Helper()
	c.control(new(any), "test_sync")
	nonce, err := c.Client.Nonce(c.t.Context(), wallet.Address, block)
	check(c.t, err)
	return nonce
}

// Waiting returns how many of a wallet's transactions are ready to be mined.
func (c *Chain) Waiting(wallet Wallet) int {
	c.t.Helper()
	return int(c.Nonce(wallet, eth.Pending) - c.Nonce(wallet, eth.Latest))
}

// Submit sends a transaction with the wallet's next nonce, and mines nothing.
func (c *Chain) Submit(from Wallet, tx eth.Unsigned) eth.Hash {
	c.t.Helper()
	tx.Nonce = c.Nonce(from, eth.Pending)
	return c.Replace(from, tx)
}

// Replace is Submit with the transaction's own nonce.
func (c *Chain) Replace(from Wallet, tx eth.Unsigned) eth.Hash {
	c.t.Helper()
	key, err := eth.ParseKey(from.Key)
	check(c.t, err)
	tx.ChainID, tx.Gas = chainID, 500_000
	if from == c.owner {
		tx.Gas = 10_000_000
	}
	if tx.MaxFee == nil {
		tx.MaxFee, tx.Tip = big.NewInt(2e9), big.NewInt(1e6)
	}
	signed := key.Sign(tx)
	check(c.t, c.Client.Send(c.t.Context(), signed))
	return eth.Keccak(signed)
}

// Transact mines a transaction, which must succeed.
func (c *Chain) Transact(from Wallet, tx eth.Unsigned) eth.Hash {
	c.t.Helper()
	hash := c.Submit(from, tx)
	c.Mine()
	receipt, err := c.Client.Receipt(c.t.Context(), hash)
	check(c.t, err)
	if receipt == nil || receipt.Status != 1 {
		c.t.Fatalf("the call %.10s did not succeed: %+v", tx.Input, receipt)
	}
	return hash
}

// To returns a transaction that calls a contract.
func To(contract eth.Address, signature string, arguments ...any) eth.Unsigned {
	return eth.Unsigned{To: &contract, Input: eth.Encode(signature, arguments...)}
}

func (c *Chain) call(contract eth.Address, input eth.Bytes) eth.Bytes {
	c.t.Helper()
	result, err := c.Client.Call(c.t.Context(), eth.Message{To: contract, Input: input}, eth.Latest)
	check(c.t, err)
	return result
}

func (c *Chain) deploy(creation code) eth.Address {
	c.t.Helper()
	var receipt struct {
		Address eth.Address `json:"contractAddress"`
	}
	c.control(&receipt, "eth_getTransactionReceipt", c.Transact(c.owner, eth.Unsigned{Input: eth.Bytes(creation)}))
	return receipt.Address
}

// Token is an ERC-20 token. Its address is its market's name.
type Token struct {
	Address  eth.Address
	Decimals int
}

func (t Token) String() string { return t.Address.String() }

// Units returns a size in the token's smallest units, rounded down.
func (t Token) Units(size string) *big.Int {
	units, _ := new(big.Int).SetString(decimal.Must(size).Mul(decimal.New(1, t.Decimals)).Truncate(0).String(), 10)
	return units
}

func (t Token) size(units *big.Int) decimal.Decimal {
	return decimal.Must(units.String()).Mul(decimal.New(1, -t.Decimals))
}
