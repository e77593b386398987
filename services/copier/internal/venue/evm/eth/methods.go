package eth

import (
	"context"
	"errors"
	"math/big"
	"regexp"

	"github.com/indenture/indenture/internal/platform/problem"
)

// Block says whose state to read. Naming one by its hash makes a node fail, rather than answer for
// another, if it is behind or on another branch.
type Block any

// The blocks that have names.
var (
	Latest  Block = "latest"
	Pending Block = "pending"
)

// At names the block with this hash.
func At(hash Hash) Block { return map[string]Hash{"blockHash": hash} }

// callGas bounds the work that a strange contract can ask of the node.
const callGas Number = 2_000_000

var revertWords = regexp.MustCompile(
	`(?i)revert|invalid (opcode|jump)|out ?of ?gas|gas uint64 overflow|stack (underflow|overflow|limit)|` +
		`return data out of bounds|(evm|vm execution) error`)

// Reverted reports whether a call failed in the contract, and not in the node.
func Reverted(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && revertWords.MatchString(refusal.Message)
}

// required calls a method whose result must exist.
func required[T any](ctx context.Context, c *Client, method string, params ...any) (value T, err error) {
	var result *T
	if err := c.Do(ctx, &result, method, params...); err != nil {
		return value, err
	}
	if result == nil {
		return value, problem.Unavailable("the node has no answer to %s %v", method, params)
	}
	return *result, nil
}

func amount(ctx context.Context, c *Client, method string, params ...any) (*big.Int, error) {
	result, err := required[Amount](ctx, c, method, params...)
	return result.Int(), err
}

// ChainID returns the number that ties a signature to this chain.
func (c *Client) ChainID(ctx context.Context) (Number, error) {
	return required[Number](ctx, c, "eth_chainId")
}

// Header returns the block with a Number, or with a tag such as "finalized".
func (c *Client) Header(ctx context.Context, block any) (Header, error) {
	return required[Header](ctx, c, "eth_getBlockByNumber", block, false)
}

// FullBlock is a block with its transactions.
type FullBlock struct {
	Header       `json:",embed"`
	Transactions []Transaction `json:"transactions"`
}

// FullBlock returns a block with its transactions.
func (c *Client) FullBlock(ctx context.Context, number Number) (FullBlock, error) {
	return required[FullBlock](ctx, c, "eth_getBlockByNumber", number, true)
}

// Knows reports whether the node has a transaction, waiting or mined.
func (c *Client) Knows(ctx context.Context, hash Hash) (bool, error) {
	var tx *Transaction
	err := c.Do(ctx, &tx, "eth_getTransactionByHash", hash)
	return tx != nil, err
}

// Receipt returns nil if the node knows of no block with the transaction. That is no proof that
// there is none: the node may be behind, or have dropped its index.
func (c *Client) Receipt(ctx context.Context, hash Hash) (receipt *Receipt, err error) {
	err = c.Do(ctx, &receipt, "eth_getTransactionReceipt", hash)
	return receipt, err
}

// Nonce returns how many transactions a wallet has sent.
func (c *Client) Nonce(ctx context.Context, wallet Address, block Block) (Number, error) {
	return required[Number](ctx, c, "eth_getTransactionCount", wallet, block)
}

// Balance returns what a wallet holds of the native coin.
func (c *Client) Balance(ctx context.Context, wallet Address, block Block) (*big.Int, error) {
	return amount(ctx, c, "eth_getBalance", wallet, block)
}

// GasPrice returns the node's advice for the price of a gas, with the tip.
func (c *Client) GasPrice(ctx context.Context) (*big.Int, error) {
	return amount(ctx, c, "eth_gasPrice")
}

// Message is a call that is tried without a transaction.
type Message struct {
	From  Address `json:"from,omitzero"`
	To    Address `json:"to"`
	Input Bytes   `json:"data"`
	Gas   Number  `json:"gas,omitzero"`
}

// Call returns a function's result, which is empty where there is no contract.
func (c *Client) Call(ctx context.Context, message Message, block Block) (Bytes, error) {
	if message.Gas == 0 {
		message.Gas = callGas
	}
	return required[Bytes](ctx, c, "eth_call", message, block)
}

// EstimateGas returns the gas that a call needs now.
func (c *Client) EstimateGas(ctx context.Context, message Message) (Number, error) {
	return required[Number](ctx, c, "eth_estimateGas", message)
}

var knownWords = regexp.MustCompile(`(?i)already ?(known|imported|exists)|\bknown transaction`)

// Send hands a signed transaction to the node. That the node has it already is no error.
func (c *Client) Send(ctx context.Context, signed Bytes) error {
	_, err := required[Hash](ctx, c, "eth_sendRawTransaction", signed)
	if Refused(err) && knownWords.MatchString(err.Error()) {
		return nil
	}
	return err
}
