package fabric

import (
	"cmp"
	"errors"
	"strings"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// invoke calls another chaincode, and answers with the message that ended that call.
func (v view) invoke(payload []byte) ([]byte, error) {
	if len(payload) > ledger.MaxTransactionBytes {
		return nil, ledger.Refuse("limit_exceeded/shim_invoke", ledger.MaxTransactionBytes)
	}
	var spec peer.ChaincodeSpec
	if err := decode(payload, &spec); err != nil {
		return nil, err
	}
	// The form is NAME:VERSION/CHANNEL. A peer ignores the version too.
	name, channel, _ := strings.Cut(spec.GetChaincodeId().GetName(), "/")
	name, _, _ = strings.Cut(name, ":")
	channel = cmp.Or(channel, v.id.channel)
	ending, err := v.reader.(contract.Invoker).Invoke(v.ctx, channel, name, spec.GetInput().GetArgs())
	if told, ok := errors.AsType[rules.Unreachable](err); ok {
		return nil, tell("%v", told)
	}
	if err != nil {
		return nil, err
	}
	last := &peer.ChaincodeMessage{
		Type: peer.ChaincodeMessage_ERROR, Payload: []byte(ending.Response.Message), Txid: v.id.tx, ChannelId: channel,
	}
	if !ending.Failed {
		last.Type = peer.ChaincodeMessage_COMPLETED
		last.Payload, err = proto.Marshal(&peer.Response{
			Status: ending.Response.Status, Message: ending.Response.Message, Payload: ending.Response.Payload,
		})
		if err != nil {
			return nil, err
		}
	}
	return proto.Marshal(last)
}
