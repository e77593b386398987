package waves

import (
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
)

// callAction is the one action of a Waves contract beside its constructor.
const callAction = "call"

var miner = wavesid.Address.Of(ledger.SystemAccount)

// currentBlock describes the newest committed block, since the call's own is not chosen yet. It has the call's
// time, because contracts take it for the present, and an idle ledger makes no blocks.
func (v view) currentBlock() (*wavespb.Block, error) {
	current := &wavespb.Block{Time: v.Time.UnixMilli(), Miner: miner}
	if v.Blocks == nil {
		return current, nil
	}
	block, err := v.Blocks.Header(v.ctx, v.Blocks.Height)
	if block != nil {
		current.Height, current.Previous = block.Num, wavesid.Signature(block.Previous, block.Num-1)
	}
	return current, err
}

func (v view) blockHeader(query *wavespb.HeaderQuery) (*wavespb.Header, error) {
	if query.GetBy() == nil {
		return nil, invalid(0, "give a block's height or its signature")
	}
	num := query.GetHeight()
	_, bySignature := query.GetBy().(*wavespb.HeaderQuery_Signature)
	if bySignature {
		num = wavesid.BlockNum(query.GetSignature())
	}
	block, err := v.Blocks.Header(v.ctx, num)
	if err != nil {
		return nil, err
	}
	if block == nil || bySignature && query.GetSignature() != wavesid.Signature(block.ID, num) {
		return nil, notFound(unknownBlock, "there is no such block up to the call's height")
	}
	return &wavespb.Header{
		Version: int32(block.Version), Height: num, Time: block.Time.UnixMilli(), Miner: miner,
		Signature: wavesid.Signature(block.ID, num), Previous: wavesid.Signature(block.Previous, num-1),
		Transactions: int32(block.Size - block.First),
	}, nil
}

// transactionExists is false for one that failed, since the node keeps none of those in a block.
func (v view) transactionExists(id *wavespb.Id) (*wavespb.Found, error) {
	if name, created := wavesid.Contract.Name(id.GetValue()); created {
		found, err := v.decode(ledger.ContractKey(name), nil)
		return &wavespb.Found{Found: found}, err
	}
	hash, place, ok := wavesid.CallOf(id.GetValue())
	if !ok {
		return &wavespb.Found{}, nil
	}
	receipt, err := v.reader.Transaction(v.ctx, hash)
	found := receipt != nil && receipt.Status == ledger.StatusExecuted &&
		(place == 0 || place < len(receipt.Actions) && receipt.Actions[place].Action == callAction)
	return &wavespb.Found{Found: found}, err
}

func (view) transactionInfo(*wavespb.Id) (*emptypb.Empty, error) {
	return nil, unimplemented("TransactionInfo answers in the node's own transaction formats, " +
		"which this ledger's transactions do not have; TransactionExists is served")
}

func (v view) nodeTime(*emptypb.Empty) (*wavespb.Clock, error) {
	return &wavespb.Clock{System: v.Time.UnixMilli(), Ntp: v.Time.UnixMilli()}, nil
}
