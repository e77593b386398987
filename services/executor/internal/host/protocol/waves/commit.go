package waves

import (
	"fmt"
	"math/big"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// recoverable is the code of an error that is worth another attempt.
const recoverable = 1

// commit ends the call with a *wavespb.Success or a *wavespb.Failure.
func (c *call) commit(stream grpc.ServerStream, result proto.Message) error {
	if id := result.(interface{ GetTransactionId() string }).GetTransactionId(); id != c.id {
		cause := fmt.Errorf("its tx_id is %.100q, but its token is of %s", id, c.id)
		return c.reject(c.in.Malformed(c.hostToken, cause))
	}
	outcome := &contract.Outcome{}
	var rejection *protocol.Rejection
	switch result := result.(type) {
	case *wavespb.Success:
		rejection = c.read(func(v view) error {
			return (&settlement{view: v, Effects: &outcome.Effects}).add(result)
		})
	case *wavespb.Failure:
		message := protocol.Storable(result.GetMessage(), ledger.MaxMessageBytes)
		if result.GetCode() == recoverable {
			outcome.Failure = &contract.Failure{Code: "recoverable_error", Message: message}
		} else {
			// SDKs report a business rule with the same code as a bug. A refusal leaves the circuit breaker alone.
			outcome.Refusal = &ledger.Error{Code: "refused", Message: message}
		}
	}
	if rejection == nil {
		rejection = c.in.Finish(c.hostToken, outcome)
	}
	// As on the node, a result is acknowledged whatever becomes of its transaction. Simple contracts
	// exit on an error here, and would take other calls with them.
	if rejection == nil {
		c.end(0)
	} else {
		c.end(excusedMessages)
	}
	return stream.SendMsg(&emptypb.Empty{})
}

// settlement turns a call's result into effects. Asset operations become inline actions of the token contract,
// which the contract sends, so it can spend only its own.
type settlement struct {
	view
	*contract.Effects
	// issued holds the assets that the result has issued or reissued so far, by id.
	issued map[string]*asset
	// minted holds what it has added to supplies so far, less what it has burnt, by id.
	minted map[string]*big.Int
}

func (s *settlement) add(result *wavespb.Success) error {
	s.Writes, s.issued = make(map[string]jsonx.Raw, len(result.GetWrites())), map[string]*asset{}
	s.minted = map[string]*big.Int{}
	for _, entry := range result.GetWrites() {
		key, value := entry.GetKey(), encodeValue(entry)
		switch {
		case !isWritable(key):
			return ledger.Refuse("invalid_effect/waves_key", key)
		case value == nil:
			return ledger.Refuse("invalid_effect/waves_value", key)
		case s.Writes[key] != nil:
			return ledger.Refuse("invalid_effect/waves_repeated_key", key)
		}
		s.Writes[key] = value
	}
	if len(result.GetOperations()) > ledger.MaxActions {
		return ledger.Refuse("limit_exceeded/actions", ledger.MaxActions)
	}
	for _, operation := range result.GetOperations() {
		if err := s.operate(operation); err != nil {
			return err
		}
	}
	return nil
}

func (s *settlement) operate(operation *wavespb.Operation) error {
	switch kind := operation.GetKind().(type) {
	case *wavespb.Operation_Issue_:
		return s.issue(kind.Issue)
	case *wavespb.Operation_Reissue_:
		return s.reissue(kind.Reissue)
	case *wavespb.Operation_Burn:
		return s.move("burn", kind.Burn.GetAsset().GetValue(), "", kind.Burn.GetAmount())
	case *wavespb.Operation_Transfer_:
		to, ok := recipientOf(kind.Transfer.GetRecipient())
		if !ok {
			return ledger.Refuse("unknown_address", kind.Transfer.GetRecipient())
		}
		return s.move("transfer", kind.Transfer.GetAsset().GetValue(), to, kind.Transfer.GetAmount())
	case *wavespb.Operation_Lease_, *wavespb.Operation_CancelLease:
		return ledger.Refuse("unsupported_operation/lease")
	}
	return ledger.Refuse("invalid_effect/waves_operation")
}

func (s *settlement) issue(order *wavespb.Operation_Issue) error {
	id := wavesid.NewAsset(wavesid.Decode(s.id), order.GetNonce())
	if order.GetAsset() != id {
		return ledger.Refuse("invalid_effect/waves_asset_id", order.GetAsset(), id)
	}
	if order.GetDecimals() < 0 || order.GetDecimals() > maxDecimals {
		return ledger.Refuse("invalid_effect/waves_decimals", order.GetDecimals(), maxDecimals)
	}
	a := &asset{Creator: s.Receiver, Decimals: int(order.GetDecimals()), id: id, issue: &issue{
		ID: id, Name: order.GetName(), Description: order.GetDescription(), Reissuable: order.GetReissuable(),
	}}
	a.symbol, _ = wavesid.Symbol(id)
	s.send("create", struct {
		Symbol   string `json:"symbol"`
		Decimals int    `json:"decimals"`
	}{a.symbol, a.Decimals})
	return s.mint(a, order.GetQuantity())
}

func (s *settlement) reissue(order *wavespb.Operation_Reissue) error {
	a, err := s.find(order.GetAsset())
	if err != nil {
		return err
	}
	if a.Creator != s.Receiver || a.issue == nil || !a.issue.Reissuable {
		return ledger.Refuse("not_reissuable", order.GetAsset(), s.Receiver)
	}
	supply, err := s.unitsAt(a, system.SupplyKey(a.symbol))
	if err != nil {
		return err
	}
	supply.Add(supply, s.mintedOf(a)).Add(supply, big.NewInt(order.GetQuantity()))
	if !supply.IsInt64() {
		return ledger.Refuse("amount_too_large", a.amount(supply), a.symbol)
	}
	a.issue.Reissuable = order.GetReissuable()
	return s.mint(a, order.GetQuantity())
}

func (s *settlement) mint(a *asset, units int64) error {
	s.issued[a.id], s.Writes[issuePrefix+a.symbol] = a, jsonx.MustMarshal(a.issue)
	return s.move("issue", a.id, s.Receiver, units)
}

func (s *settlement) mintedOf(a *asset) *big.Int {
	if s.minted[a.id] == nil {
		s.minted[a.id] = new(big.Int)
	}
	return s.minted[a.id]
}

func (s *settlement) find(id string) (*asset, error) {
	if a := s.issued[id]; a != nil {
		return a, nil
	}
	return s.findAsset(id)
}

func (s *settlement) move(action, id, to string, units int64) error {
	if units <= 0 {
		return ledger.Refuse("invalid_amount/operation", units)
	}
	a, err := s.find(id)
	if err != nil {
		return err
	}
	switch minted := s.mintedOf(a); action {
	case "issue":
		minted.Add(minted, big.NewInt(units))
	case "burn":
		minted.Sub(minted, big.NewInt(units))
	}
	s.send(action, struct {
		To string `json:"to,omitzero"`
		system.Payment
	}{to, system.Payment{Symbol: a.symbol, Amount: a.amount(big.NewInt(units))}})
	return nil
}

func (s *settlement) send(action string, args any) {
	s.Inline = append(s.Inline,
		ledger.Action{Contract: system.TokenContract, Action: action, Args: jsonx.MustMarshal(args)})
}
