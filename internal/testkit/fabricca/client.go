package fabricca

import (
	"crypto/ed25519"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-gateway/pkg/hash"
	"github.com/hyperledger/fabric-gateway/pkg/identity"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

func (i *Identity) hash(message []byte) []byte {
	if _, whole := i.Key.(ed25519.PrivateKey); whole {
		return hash.NONE(message)
	}
	return hash.SHA256(message)
}

// Sign signs a message with Fabric's client library.
func (i *Identity) Sign(message []byte) []byte {
	return must(must(identity.NewPrivateKeySign(i.Key))(i.hash(message)))
}

// Connect returns Fabric's client for the identity.
func (i *Identity) Connect(connection grpc.ClientConnInterface, options ...client.ConnectOption) *client.Gateway {
	return must(client.Connect(must(identity.NewX509Identity(i.MSP, i.Certificate)), append(options,
		client.WithSign(must(identity.NewPrivateKeySign(i.Key))), client.WithHash(i.hash),
		client.WithClientConnection(connection))...))
}

// Propose has Fabric's client make a proposal, which is dated now, and signs it.
func (i *Identity) Propose(
	channel, chaincode, function string, options ...client.ProposalOption,
) (proposal, signature []byte) {
	unused := &grpc.ClientConn{}
	made := must(i.Connect(unused).GetNetwork(channel).GetContract(chaincode).NewProposal(function, options...))
	var proposed gateway.ProposedTransaction
	must(0, proto.Unmarshal(must(made.Bytes()), &proposed))
	proposal = proposed.GetProposal().GetProposalBytes()
	return proposal, i.Sign(proposal)
}
