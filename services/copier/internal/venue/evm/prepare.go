package evm

import (
	"context"
	"math/big"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/venue"
	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// swapFunction checks its minimum against what arrives, so that a token's tax cannot hide.
	swapFunction = "swapExactTokensForTokensSupportingFeeOnTransferTokens(uint256,uint256,address[],address,uint256)"
	// A swap cannot be estimated before its approval is mined. Both limits are therefore counted from the
	// estimate for a revocation, which includes what a rollup adds for data. Unused gas costs nothing.
	approvalGasMargin = 40_000
	swapGasMargin     = 300_000
	// maxApprovalGas bounds what a strange token can make a wallet spend.
	maxApprovalGas = 2_000_000
	// reorganisedBlocks is how far before the newest block a new transaction could yet be put.
	reorganisedBlocks = 64
)

// swap pays an exact input for at least a minimum output.
type swap struct {
	wallet         eth.Address
	from, to       token
	input, minimum *big.Int
}

// newSwap bounds the output by the order's limit. Where the pool is much better than that, it also
// bounds the slippage, or whoever trades just before the swap could take the difference.
func newSwap(order *rules.Order, base, quote token, pool pool, slippageBps int) (swap, error) {
	var s swap
	var expected, offered *big.Int
	if order.Side == rules.Buy {
		s = swap{from: quote, to: base, input: quote.units(order.Value)}
		s.minimum = base.units(quote.size(s.input).Div(order.Limit))
		expected, offered = base.units(order.Size), pool.buy(s.input)
	} else {
		s = swap{from: base, to: quote, input: base.units(order.Size)}
		s.minimum = quote.units(order.Size.Mul(order.Limit)) // rounded down, as the pool does
		expected, offered = quote.units(order.Value), pool.sell(s.input)
	}
	floor := times(least(expected, offered), int64(allBps-slippageBps))
	s.minimum = greatest(greatest(s.minimum, floor.Quo(floor, big.NewInt(allBps))), big.NewInt(1))
	if offered.Cmp(s.minimum) < 0 {
		return s, venue.Refuse("price_moved", "the pool gives %s, and the limit price %s needs %s",
			s.to.size(offered), order.Limit, s.to.size(s.minimum))
	}
	return s, nil
}

// call ends with the order's id, which the router ignores. It makes each order's call its own.
func (s *swap) call(router eth.Address, deadline eth.Number, clientID string) eth.Message {
	path := []eth.Address{s.from.address, s.to.address}
	input := eth.Encode(swapFunction, s.input, s.minimum, path, s.wallet, deadline)
	return eth.Message{From: s.wallet, To: router, Input: append(input, orderMark(clientID)...)}
}

func orderMark(clientID string) []byte {
	hash := eth.Keccak([]byte(clientID))
	return hash[:16]
}

func (s *swap) approval(router eth.Address, units *big.Int) eth.Message {
	return eth.Message{From: s.wallet, To: s.from.address, Input: eth.Encode("approve(address,uint256)", router, units)}
}

// Prepare implements venue.Venue. It gives the order time for several blocks.
func (v *Venue) Prepare(ctx context.Context, order *rules.Order, agentKey string) error {
	now := v.now()
	if !order.Deadline.After(now) {
		order.Signed = jsonx.MustMarshal(plan{})
		return nil
	}
	wallet, err := eth.ParseAddress(order.Account)
	if err != nil {
		return err
	}
	key, err := keyOf(wallet, agentKey)
	if err != nil {
		return err
	}
	chain, err := v.connect(ctx, priorityOf(order))
	if err != nil {
		return err
	}
	head, err := chain.Header(ctx, eth.Latest)
	if err != nil {
		return err
	}
	state := chain.at(head.Hash)
	base, pool, err := state.market(ctx, order.Market)
	if err != nil {
		return err
	}
	swap, err := newSwap(order, base, chain.quote, pool, v.config.slippageBps)
	if err != nil {
		return err
	}
	swap.wallet = wallet
	plan := plan{Chain: chain.chainID, After: head.Number - min(head.Number, reorganisedBlocks)}
	plan.SignedAt = max(eth.Number(now.Unix()), head.Timestamp)
	plan.Deadline = plan.SignedAt + eth.Number(swapLifetime/time.Second)

	draft, err := state.draft(ctx, head, &swap, swap.call(chain.router, plan.Deadline, order.ClientID))
	if err != nil {
		return err
	}
	reserver := walletMarket{wallet, order.Market}
	first := v.nonces.reserve(reserver, draft.pending, v.now(), func(first eth.Number) int {
		return len(draft.calls(first))
	})
	if err := state.rehearse(ctx, draft, first); err != nil {
		v.nonces.release(reserver)
		return err
	}
	plan.sign(key, draft.fee, first, draft.calls(first), draft.revoke)
	order.Signed, order.Deadline = jsonx.MustMarshal(plan), now.Add(swapLifetime)
	return nil
}

func priorityOf(order *rules.Order) venue.Priority {
	if order.Exit {
		return venue.Exit
	}
	return venue.Entry
}

// draft is a swap with what the newest block says of its wallet.
type draft struct {
	*swap
	revoke, approve, trade eth.Message
	fee                    fee
	allowance              *big.Int
	// mined and pending count the wallet's transactions without and with those that wait.
	mined, pending eth.Number
}

func (s state) draft(ctx context.Context, head eth.Header, swap *swap, trade eth.Message) (*draft, error) {
	d := &draft{
		swap: swap, trade: trade, revoke: swap.approval(s.router, new(big.Int)),
		approve: swap.approval(s.router, swap.input),
	}
	held, err := s.spendable(ctx, swap.wallet, swap.from.address)
	if err != nil {
		return nil, err
	}
	if held.Cmp(swap.input) < 0 {
		return nil, venue.Refuse("insufficient_funds", "the wallet has %s of the token %s, and the swap needs %s",
			swap.from.size(held), swap.from.address, swap.from.size(swap.input))
	}
	gas, err := s.EstimateGas(ctx, d.revoke)
	if eth.Reverted(err) || gas > maxApprovalGas {
		return nil,
			venue.Refuse("token_refused", "the token %s does not let the wallet approve a swap", swap.from.address)
	} else if err != nil {
		return nil, err
	}
	d.revoke.Gas, d.approve.Gas, d.trade.Gas = gas+approvalGasMargin, gas+approvalGasMargin, 3*gas+swapGasMargin
	gasPrice, err := s.gasPrice(ctx)
	if err != nil {
		return nil, err
	}
	allowance, err := s.call(ctx, swap.from.address, eth.Encode("allowance(address,address)", swap.wallet, s.router))
	if err != nil {
		return nil, err
	}
	d.fee, d.allowance = feeFor(head, gasPrice), allowance.Word(0).Int()
	d.mined, err = s.nonce(ctx, swap.wallet)
	if err != nil {
		return nil, err
	}
	d.pending, err = s.Nonce(ctx, swap.wallet, eth.Pending)
	d.pending = max(d.pending, d.mined)
	return d, err
}

// calls approves exactly the swap's input, which the swap then uses up. Some tokens, such as USDT, take
// a new approval only from zero, and behind waiting transactions the allowance is not known.
func (d *draft) calls(first eth.Number) []eth.Message {
	switch quiet := first == d.mined; {
	case quiet && d.allowance.Cmp(d.input) >= 0:
		return []eth.Message{d.trade}
	case quiet && d.allowance.Sign() == 0:
		return []eth.Message{d.approve, d.trade}
	}
	return []eth.Message{d.revoke, d.approve, d.trade}
}

// rehearse refuses what would only burn gas. A swap can be tried once it is approved, as after one that
// reverted. So a token that cannot be sold costs gas once, however often the exit is tried again.
func (s state) rehearse(ctx context.Context, d *draft, first eth.Number) error {
	calls, needed := d.calls(first), new(big.Int)
	for _, call := range calls {
		needed.Add(needed, times(d.fee.most, int64(call.Gas)))
	}
	held, err := s.native(ctx, d.wallet)
	if err != nil {
		return err
	}
	if coin := (token{decimals: 18}); held.Cmp(needed) < 0 {
		return venue.Refuse("no_gas", "the wallet has %s of the chain's own coin, and gas may cost %s",
			coin.size(held), coin.size(needed))
	}
	if len(calls) > 1 {
		return nil
	}
	_, err = s.Call(ctx, d.trade, eth.At(s.block))
	if eth.Reverted(err) {
		return venue.Refuse("swap_reverts",
			"the swap would revert, as for a token that takes a tax or cannot be sold: %v", err)
	}
	return err
}
