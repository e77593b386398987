package probe

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/msp"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/indenture/indenture/internal/chaincode"
)

const (
	mspID, channel, txID = "ProbeMSP", "probe", "probe"
	// getMetadata is a function that the contract API adds to every chaincode.
	getMetadata = "org.hyperledger.fabric:GetMetadata"
	// maxMessageBytes keeps a report within the output that is read of a probe.
	maxMessageBytes = 700 << 10
	statusOK        = 200
)

// stream is the same whichever side has dialled.
type stream interface {
	Send(*peer.ChaincodeMessage) error
	Recv() (*peer.ChaincodeMessage, error)
}

type support struct {
	peer.UnimplementedChaincodeSupportServer
	streams chan<- stream
}

func (s support) Register(dialled peer.ChaincodeSupport_RegisterServer) error {
	offer(dialled.Context(), s.streams, dialled)
	return nil
}

// offer keeps the stream open until ctx ends.
func offer(ctx context.Context, streams chan<- stream, opened stream) {
	select {
	case streams <- opened:
		<-ctx.Done()
	case <-ctx.Done():
	}
}

// servePeer does not block. It ends with ctx, and so do its streams.
func servePeer(ctx context.Context, listener net.Listener, streams chan<- stream) {
	server := grpc.NewServer(grpc.MaxRecvMsgSize(maxMessageBytes))
	peer.RegisterChaincodeSupportServer(server, support{streams: streams})
	go func() { _ = server.Serve(listener) }() // it fails only once it is stopped
	context.AfterFunc(ctx, server.Stop)
}

// dialServer offers no stream if it fails, which its caller sees as a time-out.
func dialServer(ctx context.Context, streams chan<- stream) {
	client, err := grpc.NewClient("passthrough:///"+chaincode.ServerAddress,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return chaincode.DialServer(ctx)
		}))
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	opened, err := peer.NewChaincodeClient(client).Connect(ctx, grpc.MaxCallRecvMsgSize(maxMessageBytes))
	if err == nil {
		offer(ctx, streams, opened)
	}
}

// askForMetadata returns nil unless the chaincode answers as the contract API does: at once, and with success.
func askForMetadata(s stream) []byte {
	if _, err := s.Recv(); err != nil { // REGISTER
		return nil
	}
	for _, message := range []*peer.ChaincodeMessage{
		{Type: peer.ChaincodeMessage_REGISTERED}, {Type: peer.ChaincodeMessage_READY},
		{
			Type: peer.ChaincodeMessage_TRANSACTION, Txid: txID, ChannelId: channel, Proposal: proposal(),
			Payload: marshal(&peer.ChaincodeInput{Args: [][]byte{[]byte(getMetadata)}}),
		},
	} {
		if s.Send(message) != nil {
			return nil
		}
	}
	var response peer.Response
	answer, _ := s.Recv() // without one it has no type
	if answer.GetType() != peer.ChaincodeMessage_COMPLETED || proto.Unmarshal(answer.GetPayload(), &response) != nil ||
		response.GetStatus() != statusOK {
		return nil
	}
	return response.GetPayload()
}

// proposal has a made-up client, since the contract APIs for Node and Java read its certificate before any call.
func proposal() *peer.SignedProposal {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // it never fails
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "probe"}, NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key) // nor does this
	creator := marshal(&msp.SerializedIdentity{
		Mspid: mspID, IdBytes: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
	})
	header := marshal(&common.Header{
		ChannelHeader: marshal(&common.ChannelHeader{
			Type: int32(common.HeaderType_ENDORSER_TRANSACTION), ChannelId: channel, TxId: txID,
			Timestamp: timestamppb.Now(),
		}),
		SignatureHeader: marshal(&common.SignatureHeader{Creator: creator, Nonce: []byte(txID)}),
	})
	payload := marshal(&peer.ChaincodeProposalPayload{Input: marshal(&peer.ChaincodeInvocationSpec{
		ChaincodeSpec: &peer.ChaincodeSpec{Input: &peer.ChaincodeInput{Args: [][]byte{[]byte(getMetadata)}}},
	})})
	return &peer.SignedProposal{ProposalBytes: marshal(&peer.Proposal{Header: header, Payload: payload})}
}

func marshal(message proto.Message) []byte {
	encoded, _ := proto.Marshal(message) // its text is all ASCII
	return encoded
}
