package evm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

// Send implements venue.Venue. The first time is like any other, since the nonces allow one swap.
func (v *Venue) Send(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	return v.Resolve(ctx, orders)
}

// Resolve implements venue.Venue. An outcome rests on final blocks alone.
func (v *Venue) Resolve(ctx context.Context, orders []rules.Order) (venue.Outcomes, error) {
	chain, err := v.connect(ctx, venue.Exit)
	if err != nil {
		return nil, err
	}
	head, final, err := v.finality.blocks(ctx, chain.Client)
	if err != nil {
		return nil, err
	}
	outcomes := venue.Outcomes{}
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(concurrency)
	for _, order := range orders {
		group.Go(func() error {
			outcome, err := (&tracker{chain: chain, head: head, final: final, order: &order}).resolve(ctx)
			if outcome != nil {
				mutex.Lock()
				defer mutex.Unlock()
				outcomes[order.ClientID] = *outcome
			}
			return err
		})
	}
	return outcomes, group.Wait()
}

// tracker looks after one order at one moment.
type tracker struct {
	chain
	head, final eth.Header
	order       *rules.Order
	wallet      eth.Address
	plan        plan
}

// resolve returns nil while the outcome is open.
func (t *tracker) resolve(ctx context.Context) (outcome *rules.Outcome, err error) {
	if err := jsonx.Unmarshal(t.order.Signed, &t.plan); err != nil {
		return nil, fmt.Errorf("the order's signed transactions: %w", err)
	}
	if len(t.plan.Steps) == 0 {
		return &rules.Outcome{Lapsed: true}, nil
	}
	if t.plan.Chain != t.chainID {
		return nil, fmt.Errorf("an order was signed for chain %d, and the node is on chain %d", t.plan.Chain, t.chainID)
	}
	t.wallet, err = eth.ParseAddress(t.order.Account)
	if err != nil {
		return nil, err
	}
	settled, err := t.at(t.final.Hash).nonce(ctx, t.wallet)
	if err != nil {
		return nil, err
	}
	if settled > t.plan.swap().Nonce {
		return t.conclude(ctx, settled)
	}
	err = t.broadcast(ctx)
	if t.final.Timestamp <= t.plan.Deadline {
		return nil, err
	}
	// No final block has the swap, and every later one is past its deadline.
	if paying, err := t.stillPaying(ctx, settled); paying || err != nil {
		return nil, err
	}
	return t.conclude(ctx, settled)
}

// stillPaying reports whether a step or its cancellation is about to cost gas that no final block shows yet.
func (t *tracker) stillPaying(ctx context.Context, settled eth.Number) (bool, error) {
	mined, err := t.at(t.head.Hash).nonce(ctx, t.wallet)
	if err != nil {
		return false, err
	}
	for _, step := range t.plan.Steps {
		switch {
		case step.Nonce >= settled && step.Nonce < mined:
			return true, nil
		case step.Nonce == mined:
			return t.Knows(ctx, eth.Keccak(step.Cancel))
		}
	}
	return false, nil
}

// broadcast offers the steps that are not mined, once a block. That also brings back those that the
// node has dropped, or that a reorganisation has undone.
func (t *tracker) broadcast(ctx context.Context) error {
	mined, err := t.at(t.head.Hash).nonce(ctx, t.wallet)
	if err != nil {
		return err
	}
	offer := t.offer
	if t.head.Timestamp > t.plan.Deadline {
		offer = t.cancel
	}
	_, err = cached(t.cache, question{block: t.head.Hash, what: "sent " + t.order.ClientID}, func() (bool, error) {
		for _, step := range t.plan.Steps {
			if step.Nonce < mined {
				continue
			}
			if err := offer(ctx, &step); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	return err
}

// offer falls back to a lower fee, which the wallet may still afford.
func (t *tracker) offer(ctx context.Context, step *step) (first error) {
	for _, signed := range slices.Backward(step.Versions[:t.plan.due(t.head)+1]) {
		err := t.Send(ctx, signed)
		if !eth.Refused(err) {
			return err
		}
		first = cmp.Or(first, err)
	}
	// A block may have taken the step since the head was read.
	if mined, err := t.Nonce(ctx, t.wallet, eth.Latest); err != nil || mined > step.Nonce {
		return err
	}
	return first
}

// cancel leaves the nonce alone unless the step is waiting there, since another order may have it now.
func (t *tracker) cancel(ctx context.Context, step *step) error {
	for _, signed := range step.Versions {
		waiting, err := t.Knows(ctx, eth.Keccak(signed))
		if err != nil {
			return err
		}
		if waiting {
			return t.Send(ctx, step.Cancel)
		}
	}
	return nil
}

// conclude reads what became of the steps before the nonce settled, which are final.
func (t *tracker) conclude(ctx context.Context, settled eth.Number) (*rules.Outcome, error) {
	gas, approved := new(big.Int), true
	var swap *eth.Receipt
	for i, step := range t.plan.Steps {
		if step.Nonce >= settled {
			break
		}
		receipt, err := t.ownReceipt(ctx, &step)
		isSwap := i == len(t.plan.Steps)-1
		if err == nil && receipt == nil && isSwap {
			receipt, err = t.searchBlocks(ctx)
		}
		if err != nil {
			return nil, err
		}
		if receipt != nil {
			gas.Add(gas, receipt.Cost())
		}
		if receipt == nil || receipt.TxHash == eth.Keccak(step.Cancel) {
			approved = false
		} else if isSwap {
			swap = receipt
		}
	}
	fee, err := t.at(t.final.Hash).worth(ctx, t.wrapped, gas)
	if err != nil {
		return nil, err
	}
	outcome := &rules.Outcome{Fee: t.quote.size(fee)}
	switch {
	case swap == nil:
		outcome.Lapsed = true
	case swap.Status == 1:
		err = t.addTrade(ctx, outcome, swap)
	default:
		err = t.addRevert(ctx, outcome, swap, approved)
	}
	if err != nil {
		return nil, err
	}
	return outcome, nil
}

// ownReceipt returns the receipt of whichever of a step's transactions was mined, if the node has it.
func (t *tracker) ownReceipt(ctx context.Context, step *step) (*eth.Receipt, error) {
	for _, signed := range append(slices.Clone(step.Versions), step.Cancel) {
		receipt, err := t.Receipt(ctx, eth.Keccak(signed))
		if err != nil {
			return nil, err
		}
		if receipt == nil {
			continue
		}
		block, err := t.Header(ctx, receipt.BlockNumber)
		if err != nil {
			return nil, err
		}
		if block.Hash != receipt.BlockHash || block.Number > t.final.Number {
			return nil, errBranch
		}
		return receipt, nil
	}
	return nil, nil
}

// searchBlocks finds what took the swap's nonce, and returns its receipt if that was the swap. Having no
// receipt proves nothing: the node may lack it, or the wallet's owner may have sent the same call again
// at a higher fee. Calling such an order lapsed would trade it twice.
func (t *tracker) searchBlocks(ctx context.Context) (*eth.Receipt, error) {
	for number := t.plan.After + 1; number <= t.final.Number; number++ {
		block, err := t.FullBlock(ctx, number)
		if err != nil || block.Timestamp > t.plan.Deadline {
			return nil, err
		}
		for _, tx := range block.Transactions {
			if tx.From != t.wallet || tx.Nonce != t.plan.swap().Nonce {
				continue
			}
			if !bytes.HasSuffix(tx.Input, orderMark(t.order.ClientID)) {
				return nil, nil
			}
			receipt, err := t.Receipt(ctx, tx.Hash)
			if err == nil && (receipt == nil || receipt.BlockHash != block.Hash) {
				return nil, fmt.Errorf("block %d holds the swap %s, but the node has no receipt of it", number, tx.Hash)
			}
			return receipt, err
		}
	}
	return nil, nil
}

// addTrade books what really left and reached the wallet.
func (t *tracker) addTrade(ctx context.Context, outcome *rules.Outcome, receipt *eth.Receipt) error {
	base, _, err := t.at(t.final.Hash).market(ctx, t.order.Market)
	if err != nil {
		return err
	}
	net := tokenChange(t.wallet, receipt.Logs)
	moved := func(of token) *big.Int { return least(new(big.Int).Abs(net.of(of.address)), maxUnits) }
	outcome.Size, outcome.Value, outcome.Whole = base.size(moved(base)), t.quote.size(moved(t.quote)), true
	// The input was exact, though a token's logs may leave out its tax. A token may also log nothing.
	if t.order.Side == rules.Sell || outcome.Size.IsZero() {
		outcome.Size = t.order.Size
	}
	return nil
}

// addRevert tells a swap that was refused from one that came too late, or lost its approval's nonce.
func (t *tracker) addRevert(ctx context.Context, outcome *rules.Outcome, receipt *eth.Receipt, approved bool) error {
	block, err := t.Header(ctx, receipt.BlockNumber)
	outcome.Lapsed = !approved || block.Timestamp > t.plan.Deadline
	if !outcome.Lapsed {
		outcome.Refusal = fmt.Sprintf("the swap %s reverted: the price moved past its minimum output, "+
			"or the token takes a tax or forbids the trade", receipt.TxHash)
	}
	return err
}
