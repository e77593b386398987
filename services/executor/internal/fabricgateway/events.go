package fabricgateway

import (
	"bytes"
	"cmp"
	"context"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"github.com/hyperledger/fabric-protos-go-apiv2/orderer"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// maxEventsBytes is where a block's events go on in another message. Clients take 4 MiB by default.
const maxEventsBytes = 1 << 20

// eventMark is in every leaf that has a chaincode's event, so the others need no decoding.
var eventMark = []byte(`"event":"` + fabric.EventName + `"`)

// subscription is a stream of one chaincode's events.
type subscription struct {
	client             fabric.Client
	channel, chaincode string
	// Events are sent from this block on, and of it from this position on.
	blockNum, position int64
}

func (s *gatewayService) chaincodeEvents(r *request) error {
	var signed gateway.SignedChaincodeEventsRequest
	if err := s.receive(r, &signed); err != nil {
		return err
	}
	// Checking the request takes a moment, in which its client may already submit.
	next := s.chain.Tip().Head.Num + 1
	if len(signed.GetRequest()) == 0 {
		return status.Error(codes.InvalidArgument, "a chaincode events request is required")
	}
	var in gateway.ChaincodeEventsRequest
	if err := proto.Unmarshal(signed.GetRequest(), &in); err != nil {
		return status.Errorf(codes.InvalidArgument, "invalid chaincode events request: %v", err)
	}
	client, err := s.authenticate(r, in.GetIdentity(), signed.GetRequest(), signed.GetSignature())
	if err != nil {
		return err
	}
	ctx, leave, err := s.streamPlaces.Take(r.ctx, client.Organisation)
	if err != nil {
		return err
	}
	defer leave()
	ctx, release := s.whileServing(s.Shares.Streaming(ctx, client.Organisation))
	defer release()
	sub := subscription{client: client, channel: in.GetChannelId(), chaincode: in.GetChaincodeId(), blockNum: next}
	err = s.checkChannel(ctx, sub)
	if err == nil {
		err = s.seek(ctx, &sub, &in)
	}
	for err == nil {
		err = s.sendEvents(ctx, r, &sub)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// checkChannel refuses a channel that has no chaincode, as a peer refuses one that it has not joined.
func (s *gatewayService) checkChannel(ctx context.Context, sub subscription) error {
	key := fabric.NameKey(sub.channel, sub.chaincode)
	if err := ledger.CheckKey(key.Key); err != nil {
		return status.Errorf(codes.InvalidArgument, "invalid chaincode events request: channel and chaincode: %v", err)
	}
	view := s.chain.State.Durable()
	defer view.Close()
	names, err := view.Range(ctx, ledger.PrefixRange(key.Contract, fabric.NamePrefix(sub.channel)), 1)
	if err == nil && len(names) == 0 {
		return status.Errorf(codes.PermissionDenied, "no chaincode is deployed in channel %q", sub.channel)
	}
	return err
}

// seek moves a subscription to where its request begins.
func (s *gatewayService) seek(ctx context.Context, sub *subscription, in *gateway.ChaincodeEventsRequest) error {
	if after := in.GetAfterTransactionId(); after != "" {
		committed, _, err := s.find(ctx, after)
		if err != nil {
			return err
		}
		if committed == nil { // a peer would wait for it, and never send anything
			return status.Errorf(codes.NotFound, "transaction %.80q is not on this ledger, so no events follow it; "+
				"a checkpoint from a Fabric peer must be removed", after)
		}
		sub.blockNum, sub.position = committed.blockNum, committed.position+1
		return nil
	}
	switch start := in.GetStartPosition().GetType().(type) {
	case nil, *orderer.SeekPosition_NextCommit:
	case *orderer.SeekPosition_Specified:
		sub.blockNum = int64(min(max(start.Specified.GetNumber(), 1), 1<<62))
	default:
		return status.Errorf(codes.InvalidArgument, "invalid start position type: %T", start)
	}
	return nil
}

// sendEvents waits for the subscription's next block, and sends the events of that and perhaps of some more.
func (s *gatewayService) sendEvents(ctx context.Context, r *request, sub *subscription) error {
	s.chain.Await(ctx, func(tip chain.Tip) bool { return tip.Head.Num >= sub.blockNum })
	if err := ctx.Err(); err != nil {
		return err
	}
	blocks, err := s.chain.Blocks(ctx, sub.blockNum)
	if err != nil {
		return err
	}
	// These are read after the blocks, so that they know of a deployment or a revocation in them.
	var name string
	view := s.chain.State.Durable()
	_, err = chain.Read(ctx, view, fabric.NameKey(sub.channel, sub.chaincode), &name)
	view.Close()
	if err != nil {
		return err
	}
	if _, err := s.Admitter.Identify(ctx, sub.client.Identity); err != nil {
		return denied(err)
	}
	for _, block := range blocks {
		messages, err := sub.messages(block, name)
		if err != nil {
			return err
		}
		for _, message := range messages {
			if err := r.SendMsg(message); err != nil {
				return err
			}
		}
		sub.blockNum = block.Num + 1
	}
	return nil
}

// messages returns the events of a contract in a block. It reads only the leaves, which hold nothing sealed.
func (sub *subscription) messages(block *ledger.Block, contract string) ([]*gateway.ChaincodeEventsResponse, error) {
	var messages []*gateway.ChaincodeEventsResponse
	room, receiver := 0, []byte(`"receiver":"`+contract+`"`)
	for i, entry := range block.Entries {
		if block.First+int64(i) < sub.position ||
			!bytes.Contains(entry.Receipt, eventMark) || !bytes.Contains(entry.Receipt, receiver) {
			continue
		}
		receipt, err := ledger.DecodeReceipt(entry.Receipt)
		if err != nil {
			return nil, err
		}
		txID, _ := fabric.Stamp(receipt)
		for _, action := range receipt.Actions {
			for _, emitted := range action.Events {
				event := fabric.EventOf(emitted)
				if event == nil || action.Receiver != contract {
					continue
				}
				if room <= 0 {
					messages = append(messages, &gateway.ChaincodeEventsResponse{BlockNumber: uint64(block.Num)})
					room = maxEventsBytes
				}
				last := messages[len(messages)-1]
				last.Events = append(last.Events, &peer.ChaincodeEvent{
					ChaincodeId: sub.chaincode, TxId: txID, EventName: event.Name, Payload: event.Payload,
				})
				room -= proto.Size(last.Events[len(last.Events)-1])
			}
		}
	}
	return messages, nil
}
