package evm

import (
	"context"
	"maps"
	"math/big"
	"slices"

	"github.com/indenture/indenture/internal/platform/decimal"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// costReadsPerPoll keeps the work on entry prices from delaying the next poll.
const costReadsPerPoll = 8

// pricedBps is how much of a holding must have been bought with the quote for it to have an entry price.
const pricedBps = 9_900

// cost works out the average price of a holding by undoing the wallet's transactions, the newest first.
type cost struct {
	search
	// waiting are the token's logs that have been found and not yet undone.
	waiting []eth.Log
	// held is the holding, balance what it was before the undone transactions, and older the part of
	// it that none of them brought.
	held, balance, older *big.Int
	// bought is the part that they brought for the quote, and paid what that cost.
	bought, paid *big.Int
}

func newCost(held *big.Int, after eth.Number) *cost {
	return &cost{
		search: search{End: after + 1}, held: held, balance: held, older: held,
		bought: new(big.Int), paid: new(big.Int),
	}
}

// undo takes back a change of the balance. paid is zero unless it was a purchase with the quote.
func (c *cost) undo(units, paid *big.Int) {
	if units.Sign() > 0 && c.balance.Sign() > 0 {
		part := share(c.older, least(units, c.balance), c.balance)
		c.older = minus(c.older, part)
		if paid.Sign() > 0 {
			c.bought, c.paid = plus(c.bought, part), plus(c.paid, share(paid, part, units))
		}
	}
	c.balance = minus(c.balance, units)
}

func share(of, part, whole *big.Int) *big.Int {
	product := new(big.Int).Mul(of, part)
	return product.Quo(product, whole)
}

func (c *cost) mostOfHolding(part *big.Int) bool {
	return times(part, allBps).Cmp(times(c.held, pricedBps)) >= 0
}

// open reports whether reading on could still lead to a price.
func (c *cost) open() bool {
	unread := c.Reads < maxSearchReads && (c.End > 0 || len(c.waiting) > 0)
	return unread && !c.mostOfHolding(c.bought) && c.mostOfHolding(plus(c.bought, c.older))
}

// addEntries adds the leader's tokens to the reply's holdings, with the entry prices that are known so far.
func (p *poll) addEntries(ctx context.Context) error {
	final, tokens := p.at(p.final.Hash), p.reached.tokens()
	maps.DeleteFunc(p.costs, func(token eth.Address, _ *cost) bool { return !slices.Contains(tokens, token) })
	lastRead := p.reads + costReadsPerPoll
	for _, address := range tokens {
		base, err := final.token(ctx, address)
		if err != nil {
			return err
		}
		held, err := final.holding(ctx, p.wallet, address)
		if err != nil {
			return err
		}
		holding := rules.Holding{Size: base.size(held)}
		if known := p.costs[address]; known == nil || known.held.Cmp(held) != 0 {
			p.costs[address] = newCost(held, p.final.Number)
		}
		// The native coin comes and goes without logs.
		if c := p.costs[address]; base.unusable == "" && address != p.wrapped {
			p.readCost(ctx, address, c, lastRead)
			holding.Entry = c.price(base, p.quote)
		}
		p.reply.Holdings[address.String()] = holding
	}
	return nil
}

// price returns zero while it is not known.
func (c *cost) price(base, quote token) decimal.Decimal {
	if !c.mostOfHolding(c.bought) {
		return decimal.Decimal{}
	}
	return price(quote.size(c.paid), base.size(c.bought))
}

// readCost goes on until the poll has made its last read. A failure is tried again by the next poll, and
// does not fail this one, which exits depend on.
func (p *poll) readCost(ctx context.Context, token eth.Address, c *cost, lastRead int) {
	for c.open() && p.reads < lastRead {
		p.reads, c.Reads = p.reads+1, c.Reads+1
		read := p.undoBlock
		if len(c.waiting) == 0 {
			read = p.findTransfers
		}
		if err := read(ctx, token, c); err != nil {
			return
		}
	}
}

func (p *poll) findTransfers(ctx context.Context, token eth.Address, c *cost) error {
	logs, start, err := p.past.ScanBack(ctx, p.Client, 0, c.End-1, transfersOf(p.wallet)...)
	if err != nil {
		return err
	}
	moved := map[eth.Hash]bool{}
	for _, log := range logs {
		moved[log.TxHash] = moved[log.TxHash] || log.Address == token
	}
	c.End, c.waiting = start, slices.DeleteFunc(logs, func(log eth.Log) bool { return !moved[log.TxHash] })
	return nil
}

func (p *poll) undoBlock(ctx context.Context, token eth.Address, c *cost) error {
	number := c.waiting[len(c.waiting)-1].BlockNumber
	first := slices.IndexFunc(c.waiting, func(log eth.Log) bool { return log.BlockNumber == number })
	block, err := p.FullBlock(ctx, number)
	if err != nil {
		return err
	}
	moves, err := p.moves(ctx, p.wallet, &block, c.waiting[first:])
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(moves) {
		paid := new(big.Int)
		if len(m.change) == 2 {
			paid.Neg(m.change.of(p.quote.address))
		}
		c.undo(m.change.of(token), paid)
	}
	c.waiting = c.waiting[:first]
	return nil
}
