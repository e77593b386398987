package evm

import (
	"context"
	"math/big"
	"slices"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

var errBranch = problem.Unavailable("the node's answers are from different branches of the chain")

// move is what one transaction did to a wallet.
type move struct {
	hash   eth.Hash
	change change
	// sent is set if the wallet sent the transaction, for gas.
	sent bool
	gas  *big.Int
}

// moves groups a wallet's logs of one block by transaction, in order.
func (c chain) moves(ctx context.Context, wallet eth.Address, block *eth.FullBlock, logs []eth.Log) ([]move, error) {
	byTransaction := map[eth.Hash][]eth.Log{}
	for _, log := range logs {
		if log.BlockHash != block.Hash {
			return nil, errBranch
		}
		byTransaction[log.TxHash] = append(byTransaction[log.TxHash], log)
	}
	var moves []move
	for _, tx := range block.Transactions {
		own := byTransaction[tx.Hash]
		if len(own) == 0 {
			continue
		}
		if tx.From != wallet {
			moves = append(moves, move{hash: tx.Hash, change: tokenChange(wallet, own), gas: new(big.Int)})
			continue
		}
		receipt, err := c.Receipt(ctx, tx.Hash)
		if err != nil {
			return nil, err
		}
		if receipt == nil || receipt.BlockHash != block.Hash {
			return nil, errBranch
		}
		moves = append(moves, move{tx.Hash, senderChange(&tx, receipt.Logs, c.wrapped), true, receipt.Cost()})
	}
	return moves, nil
}

// traded returns the tokens in which a move is a fill, the sold one first. A move that only gives or
// only gets is a transfer. If it has more than two tokens, one stands for all, and it has no price.
// held are the tokens that the wallet is known to hold.
func (e *exchange) traded(m *move, held []eth.Address) (tokens []eth.Address, priced bool) {
	lost, gained := m.change.sides()
	priced = len(lost) == 1 && len(gained) == 1
	if len(lost) == 0 || len(gained) == 0 || !priced && !m.sent {
		return nil, false
	}
	// Any contract can log that a wallet paid with it. That must not make followers buy a gift, nor let
	// strangers fill their journals.
	if !m.sent && !slices.Contains(e.trusted, lost[0]) {
		if !slices.Contains(held, lost[0]) {
			return nil, false
		}
		gained = nil
	}
	tokens = slices.DeleteFunc(slices.Concat(lost, gained), func(a eth.Address) bool { return a == e.quote.address })
	if !priced {
		tokens = tokens[:1]
	}
	return tokens, priced
}

// blockTrades makes fills of one wallet's moves in one block.
type blockTrades struct {
	wallet eth.Address
	// before and after are the states around the block.
	before, after state
	// earlier is the change by the block's moves so far.
	earlier change
	// held are other tokens that count in the wallet's equity.
	held []eth.Address
}

// describe fills in a move's trade of a token.
func (b *blockTrades) describe(ctx context.Context, m *move, address eth.Address, fill *rules.Fill) error {
	base, err := b.after.token(ctx, address)
	if err != nil {
		return err
	}
	units := new(big.Int).Abs(m.change[address])
	if base.unusable != "" || units.Cmp(maxUnits) > 0 {
		fill.Unusable = "the token does not behave as an ERC-20 token"
		return nil
	}
	start, err := b.before.holding(ctx, b.wallet, address)
	if err != nil {
		return err
	}
	equity, err := b.before.equity(ctx, b.wallet, slices.Concat(b.held, slices.Concat(m.change.sides())), b.earlier)
	if err != nil {
		return err
	}
	value, err := b.value(ctx, m.change)
	if err != nil {
		return err
	}
	gas, err := b.before.worth(ctx, b.before.wrapped, m.gas)
	if err != nil {
		return err
	}
	quote := b.after.quote
	fill.Size, fill.Start = base.size(units), base.size(startOf(b.earlier.applied(address, start), m.change[address]))
	fill.Price, fill.Equity, fill.Fee = price(quote.size(value), fill.Size), quote.size(equity), quote.size(gas)
	if fill.Price.IsZero() {
		fill.Unusable = "neither token has a pool with the quote token, so the trade has no price"
	}
	return nil
}

// startOf mends a balance before a trade. A sale's was at least what it sold, even of a token that
// grows without transfers. A purchase's is flat if it was dust, which anybody can send to a wallet.
func startOf(balance, change *big.Int) *big.Int {
	const dustShare = 1_000_000
	if change.Sign() < 0 {
		return greatest(balance, new(big.Int).Neg(change))
	}
	if times(balance, dustShare).Cmp(change) < 0 {
		return new(big.Int)
	}
	return balance
}

// value returns the quote that changed hands. Between two other tokens it is what the sold one would
// have fetched, or failing that the bought one.
func (b *blockTrades) value(ctx context.Context, c change) (*big.Int, error) {
	if paid := c[b.before.quote.address]; paid != nil {
		return least(new(big.Int).Abs(paid), maxUnits), nil
	}
	for _, token := range slices.Concat(c.sides()) {
		if worth, err := b.before.worth(ctx, token, new(big.Int).Abs(c[token])); err != nil || worth.Sign() > 0 {
			return worth, err
		}
	}
	return new(big.Int), nil
}
