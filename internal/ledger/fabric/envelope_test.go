package fabric_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/testkit/fabricca"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decoded[M proto.Message](encoded []byte, into M) M {
	return must(into, proto.Unmarshal(encoded, into))
}

func keys(salt ledger.Hash) ledger.Hash { return ledger.SecretOf(ledger.Hash{1}, "test", salt[:]) }

func endorsed(proposal, signature []byte, response fabric.Response) []byte {
	p := must(fabric.ParseProposal(proposal, signature))
	var seal []byte
	if len(p.Transient) > 0 {
		seal = fabric.Seal(ledger.Hash{2}, keys)
	}
	return must(p.Endorse(must(p.Transaction("ledger", "org1", "basic")), response, seal))
}

func submitted(user *fabricca.Identity, payload []byte) *ledger.Transaction {
	tx, _, err := fabric.OpenEnvelope(payload, user.Sign(payload), keys)
	return must(tx, err)
}

// respelled changes a proposal as another client library, or a careless program, might.
func respelled(proposal []byte, edit func(*common.ChannelHeader, *peer.ChaincodeSpec)) []byte {
	whole := decoded(proposal, &peer.Proposal{})
	header, payload := decoded(whole.Header, &common.Header{}), decoded(whole.Payload, &peer.ChaincodeProposalPayload{})
	channel := decoded(header.ChannelHeader, &common.ChannelHeader{})
	spec := decoded(payload.Input, &peer.ChaincodeInvocationSpec{})
	edit(channel, spec.ChaincodeSpec)
	header.ChannelHeader, payload.Input = must(proto.Marshal(channel)), must(proto.Marshal(spec))
	whole.Header, whole.Payload = must(proto.Marshal(header)), must(proto.Marshal(payload))
	return must(proto.Marshal(whole))
}

func TestAStoredTransactionGivesBackWhatItsClientSigned(t *testing.T) {
	ca := fabricca.New("Org1MSP")
	_, ed, _ := ed25519.GenerateKey(rand.Reader)
	const secret = "the-secret-price"
	for name, test := range map[string]struct {
		function string
		option   client.ProposalOption
		edit     func(*common.ChannelHeader, *peer.ChaincodeSpec)
		whole    bool // the proposal must be stored as it is
	}{
		"text":        {function: "Transfer", option: client.WithArguments("a", "", "é\"")},
		"bytes":       {function: "\xff", option: client.WithBytesArguments([]byte{0, 0xff})},
		"no function": {option: client.WithArguments()},
		"transient":   {function: "Bid", option: client.WithTransient(map[string][]byte{"price": []byte(secret)})},
		"from Node": {function: "Init", option: client.WithArguments(),
			edit: func(_ *common.ChannelHeader, s *peer.ChaincodeSpec) {
				s.Type, s.Input.IsInit = peer.ChaincodeSpec_NODE, true
			}},
		"spelled otherwise": {function: "Bid", option: client.WithTransient(map[string][]byte{"price": []byte(secret)}),
			edit: func(h *common.ChannelHeader, _ *peer.ChaincodeSpec) { h.Version = 1 }, whole: true},
	} {
		for _, options := range []fabricca.Options{{}, {Key: ed}} {
			user, response := ca.Issue("User1", options), fabric.Response{Status: 200, Payload: []byte(test.function)}
			proposal, signature := user.Propose("mychannel", "basic", test.function, test.option)
			if test.edit != nil {
				proposal = respelled(proposal, test.edit)
				signature = user.Sign(proposal)
			}
			payload := endorsed(proposal, signature, response)
			prepared := must(proto.Marshal(&gateway.PreparedTransaction{Envelope: &common.Envelope{Payload: payload}}))
			shown := must(user.Connect(&grpc.ClientConn{}).NewTransaction(prepared)).Result()
			if !bytes.Equal(shown, response.Payload) || bytes.Contains(payload, []byte(secret)) ||
				test.function == "Bid" && bytes.Contains(payload, []byte(`"fabric"`)) {
				t.Errorf("%s: the client reads %q from %q", name, shown, payload)
			}
			tx := must(ledger.ParseTransaction(submitted(user, payload).Body))
			p, err := fabric.VerifyTransaction(tx)
			if err != nil || !bytes.Equal(p.Bytes, proposal) || p.Endorsed.Digest() != response.Digest() {
				t.Fatalf("%s: %+v, %v", name, p, err)
			}
			if (tx.Fabric.Proposal != nil) != test.whole {
				t.Errorf("%s is stored as %s", name, tx.Payload())
			}
		}
	}
}

func TestNoClaimCanBeChanged(t *testing.T) {
	user := fabricca.New("Org1MSP").Issue("User1", fabricca.Options{})
	proposal, signature := user.Propose("mychannel", "basic", "Transfer", client.WithArguments("alice", "10"))
	tx := submitted(user, endorsed(proposal, signature, fabric.Response{Status: 200, Payload: []byte("done")}))
	for old, changed := range map[string]string{
		`"10"`: `"99"`, `"Transfer"`: `"Burn"`, `"done"`: `"lost"`, `:"ledger"`: `:"other"`, `"org1"`: `"org2"`,
		`"contract":"basic"`: `"contract":"token"`, `"mychannel"`: `"other"`, `"exp":1`: `"exp":2`, `"v":1,`: ``,
	} {
		claims := strings.Replace(string(tx.Payload()), old, changed, 1)
		if _, err := fabric.VerifyTransaction(must(ledger.ParseFabric([]byte(claims), tx.Signature))); err == nil {
			t.Errorf("%s passed as %s", old, changed)
		}
	}
	if _, err := fabric.VerifyTransaction(must(ledger.ParseFabric(tx.Payload(), signature))); err == nil {
		t.Error("a proposal's signature passed for its envelope's")
	}

	// Clients sign an envelope unread, so it must be the proposal's signature that fixes the args.
	other := respelled(proposal, func(_ *common.ChannelHeader, s *peer.ChaincodeSpec) {
		s.Input.Args[2] = []byte("99")
	})
	_, err := fabric.VerifyTransaction(submitted(user, endorsed(other, signature, fabric.Response{Status: 200})))
	if err == nil || !strings.Contains(err.Error(), "the proposal") {
		t.Errorf("other args in a signed envelope: %v", err)
	}
}

func TestAMalformedProposalIsRefusedByName(t *testing.T) {
	user := fabricca.New("Org1MSP").Issue("User1", fabricca.Options{})
	proposal, signature := user.Propose("mychannel", "basic", "Read")
	for want, edit := range map[string]func(*common.ChannelHeader){
		"ENDORSER_TRANSACTION": func(h *common.ChannelHeader) { h.Type = int32(common.HeaderType_CONFIG) },
		"epoch 1":              func(h *common.ChannelHeader) { h.Epoch = 1 },
		"incorrectly computed": func(h *common.ChannelHeader) { h.TxId = strings.Repeat("0", 64) },
		"timestamp":            func(h *common.ChannelHeader) { h.Timestamp.Seconds = -1 },
		"a channel":            func(h *common.ChannelHeader) { h.ChannelId = "" },
	} {
		changed := respelled(proposal, func(h *common.ChannelHeader, _ *peer.ChaincodeSpec) { edit(h) })
		if _, err := fabric.ParseProposal(changed, signature); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := fabric.ParseProposal(append(proposal, proposal...), signature); err == nil {
		t.Error("fields that are given twice passed")
	}
}

// Stored transactions verify only as long as an envelope is spelled the same.
func TestTheSpellingOfAnEnvelopeIsFixed(t *testing.T) {
	creator, nonce := fabric.Identity{MSP: "Org1MSP", Certificate: []byte("certificate")}, make([]byte, 24)
	made := fabric.AccountProposal(creator, ledger.Hash{}, time.Unix(1_800_000_000, 5), "mychannel", "basic",
		[][]byte{[]byte("Put"), nil}, map[string][]byte{"a": nil, "b": {1}})
	id := sha256.Sum256(append(nonce, creator.Serialize()...))
	proposal := bytes.Replace(made.Bytes, []byte(made.TxID), []byte(hex.EncodeToString(id[:])), 1)
	response := fabric.Response{Status: 201, Message: "m", Payload: []byte{255}}
	sum := sha256.Sum256(endorsed(proposal, []byte{7}, response))
	if got := base64.StdEncoding.EncodeToString(sum[:9]); got != "s1fvYPXpLOnE" {
		t.Errorf("the envelope has changed, to the hash %s", got)
	}
}

func FuzzWhatClientsSend(f *testing.F) {
	user := fabricca.New("Org1MSP").Issue("User1", fabricca.Options{})
	proposal, signature := user.Propose("mychannel", "basic", "Put", client.WithArguments("k", "v"))
	f.Add(proposal)
	f.Add(endorsed(proposal, signature, fabric.Response{Status: 200}))
	f.Fuzz(func(t *testing.T, sent []byte) {
		_, _ = fabric.UnmarshalPolicy(sent)
		_, _, _ = fabric.OpenEnvelope(sent, signature, keys)
		p, err := fabric.ParseProposal(sent, signature)
		if err != nil {
			return
		}
		_, again, err := fabric.OpenEnvelope(endorsed(sent, signature, fabric.Response{Status: 200}), signature, keys)
		if err != nil || !bytes.Equal(again.Bytes, p.Bytes) {
			t.Fatalf("%q does not come back: %v", sent, err)
		}
	})
}

// BenchmarkAdmittingASubmission is the executor's work on one transaction's form and two signatures.
func BenchmarkAdmittingASubmission(b *testing.B) {
	ca := fabricca.New("Org1MSP")
	user, state := ca.Issue("User1", fabricca.Options{}), world{}.with(b, ca.MSPOf("org1"))
	proposal, signature := user.Propose("mychannel", "basic", "Transfer", client.WithArguments("alice", "bob", "10"))
	signed := user.Sign(endorsed(proposal, signature, fabric.Response{Status: 200}))
	var verifier fabric.Verifier
	for b.Loop() {
		p := must(fabric.ParseProposal(proposal, signature))
		caller := must(verifier.Identify(b.Context(), state.get, p.Creator, today))
		must(0, verifier.VerifyProposal(&caller, p))
		payload := must(p.Endorse(must(p.Transaction("ledger", "org1", "basic")), fabric.Response{Status: 200}, nil))
		_, p, err := fabric.OpenEnvelope(payload, signed, keys)
		caller = must(verifier.Identify(b.Context(), state.get, must(p, err).Creator, today))
		must(0, verifier.VerifySubmission(&caller, p, payload, signed))
	}
}
