package evm

import (
	"math/big"
	"time"

	"github.com/indenture/indenture/services/copier/internal/venue/evm/eth"
)

const (
	// swapLifetime is how long after its signing a swap can trade.
	swapLifetime = 2 * time.Minute
	// raiseAfter is how long a transaction waits at each fee.
	raiseAfter = 30 * time.Second
)

// raises are the multiples of the first fee that a transaction is offered at in turn. A node replaces
// a transaction only for a higher tip and a higher most.
var raises = [...]int64{1, 2, 4}

// A cancellation must get through where all of those did not. It uses little gas.
const cancelTipFactor, cancelFeeFactor = 8, 16

// plan is every transaction that may ever be sent for one order, signed. It is stored before any is
// sent. Since each step has one nonce for all its versions, the chain takes the swap at most once.
type plan struct {
	Chain eth.Number `json:"chain"`
	// SignedAt and Deadline are in the chain's time. No block after the deadline lets the swap trade.
	SignedAt eth.Number `json:"signed_at"`
	Deadline eth.Number `json:"deadline"`
	// After is a block that is older than any that could hold a step.
	After eth.Number `json:"after"`
	// Steps are the approvals and then the swap. There are none if the order had expired.
	Steps []step `json:"steps"`
}

// step is one call, at rising fees.
type step struct {
	Nonce    eth.Number  `json:"nonce"`
	Versions []eth.Bytes `json:"versions"`
	// Cancel takes the nonce after the deadline, so that later orders can pass. It revokes the approval.
	Cancel eth.Bytes `json:"cancel"`
}

func (p *plan) swap() *step { return &p.Steps[len(p.Steps)-1] }

// due returns the version to offer after a block.
func (p *plan) due(head eth.Header) int {
	waited := time.Duration(head.Timestamp-min(head.Timestamp, p.SignedAt)) * time.Second
	return min(int(waited/raiseAfter), len(raises)-1)
}

// fee is what the first version offers for a gas. Its tip is nil on a chain without EIP-1559.
type fee struct{ most, tip *big.Int }

// feeFor leaves room for the base fee to double.
func feeFor(head eth.Header, gasPrice *big.Int) fee {
	if head.BaseFee == nil {
		return fee{most: greatest(gasPrice, big.NewInt(1))}
	}
	tip := greatest(minus(gasPrice, head.BaseFee.Int()), big.NewInt(1))
	return fee{plus(times(head.BaseFee.Int(), 2), tip), tip}
}

func (f fee) offer(tx eth.Unsigned, feeFactor, tipFactor int64) eth.Unsigned {
	tx.MaxFee = times(f.most, feeFactor)
	if f.tip != nil {
		tx.Tip = times(f.tip, tipFactor)
	}
	return tx
}

// sign adds a step for each call, with nonces from first on.
func (p *plan) sign(key eth.Key, fee fee, first eth.Number, calls []eth.Message, revoke eth.Message) {
	for i, call := range calls {
		next := step{Nonce: first + eth.Number(i)}
		unsigned := func(m eth.Message) eth.Unsigned {
			return eth.Unsigned{ChainID: p.Chain, Nonce: next.Nonce, Gas: m.Gas, To: &m.To, Input: m.Input}
		}
		for _, factor := range raises {
			next.Versions = append(next.Versions, key.Sign(fee.offer(unsigned(call), factor, factor)))
		}
		next.Cancel = key.Sign(fee.offer(unsigned(revoke), cancelFeeFactor, cancelTipFactor))
		p.Steps = append(p.Steps, next)
	}
}
