package fabricgateway

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"github.com/hyperledger/fabric-protos-go-apiv2/orderer"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAnApplicationRunsUnchanged(t *testing.T) {
	n := start(t, stacktest.Dev)
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"submits and evaluates", n.submitsAndEvaluates}, {"has no conflict on a hot key", n.hasNoConflictOnAHotKey},
		{"commits only the response it was shown", n.commitsOnlyWhatWasShown}, {"gets a peer's errors", n.getsErrors},
		{"may repeat a submission", n.mayRepeat}, {"follows events", n.followsEvents},
		{"keeps transient data off the ledger", n.keepsTransientData}, {"must be a member", n.mustBeAMember},
	} {
		t.Run(part.name, part.run)
	}
	n.Dev.AwaitLog("Applications connect to " + n.address)
}

func (n *network) submitsAndEvaluates(t *testing.T) {
	app := n.connect(t, n.org1.Issue("User1", fabricca.Options{Attributes: map[string]string{"desk": "fx"}}))
	app.want("1", "count", "kept")
	transaction := app.endorse("count", client.WithArguments("kept"))
	app.want("", "get", "kept") // neither an evaluation nor an endorsement writes
	if committed := app.commit(transaction); !committed.Successful || string(transaction.Result()) != "1" {
		t.Errorf("%v, with %q", committed.Code, transaction.Result())
	}
	app.want("1", "get", "kept")
	app.want("fx", "attribute", "desk")
	app.want("\x00\xff", "echo", "\x00\xff")
	named := app.endorse("txID", client.WithEndorsingOrganizations("Org2MSP", "Org1MSP"))
	if string(named.Result()) != named.TransactionID() || !app.commit(named).Successful {
		t.Errorf("the chaincode saw the id %s of %s", named.Result(), named.TransactionID())
	}
}

func (n *network) hasNoConflictOnAHotKey(t *testing.T) {
	const count = 300
	app := n.member(t, n.org1)
	var sending sync.WaitGroup
	for range count {
		sending.Go(func() {
			if _, err := app.SubmitTransaction("add", "hot"); err != nil {
				t.Error(describe(err))
			}
		})
	}
	sending.Wait()
	app.want(fmt.Sprint(count), "get", "hot")
}

func (n *network) commitsOnlyWhatWasShown(t *testing.T) {
	app := n.member(t, n.org1)
	first, second := app.endorse("count", client.WithArguments("n")), app.endorse("count", client.WithArguments("n"))
	won, lost := app.commit(first), app.commit(second)
	if !won.Successful || lost.Code != peer.TxValidationCode_MVCC_READ_CONFLICT || lost.BlockNumber <= won.BlockNumber {
		t.Errorf("the first is %+v, and the second %+v", won, lost)
	}
	app.want("1", "get", "n")
}

func (n *network) getsErrors(t *testing.T) {
	app := n.member(t, n.org1)
	detail := " [" + peerName + " Org1MSP chaincode response 500, no such asset]"
	_, err := app.EvaluateTransaction("refuse", "no such asset")
	wantError(t, err, codes.Unknown,
		"evaluate call to endorser returned error: chaincode response 500, no such asset"+detail)
	_, err = app.SubmitTransaction("refuse", "no such asset")
	wantError(t, err, codes.Aborted, "failed to endorse transaction, see attached details for more info"+detail)
	_, err = app.Submit("end", client.WithArguments("404", "gone"), client.WithEndorsingOrganizations("Org1MSP"))
	wantError(t, err, codes.Aborted, "failed to collect enough transaction endorsements")
	wantError(t, err, codes.Aborted, "chaincode response 404, gone")

	_, err = app.network.GetContract("absent").EvaluateTransaction("get")
	wantError(t, err, codes.FailedPrecondition, "no peers available to evaluate chaincode absent in channel mychannel")
	_, err = app.network.GetContract("token").SubmitTransaction("transfer")
	wantError(t, err, codes.FailedPrecondition, "No metadata was found for chaincode token in channel mychannel")
	_, err = app.network.GetContract("qscc").EvaluateTransaction("GetChainInfo", channel)
	wantError(t, err, codes.FailedPrecondition, "no system chaincode")
	_, err = app.Submit("echo", client.WithEndorsingOrganizations("Org1MSP", "Org9MSP"))
	wantError(t, err, codes.Unavailable, "failed to find any endorsing peers for org(s): Org9MSP")
	_, err = app.Evaluate("peerMSP", client.WithEndorsingOrganizations("Org2MSP"))
	wantError(t, err, codes.FailedPrecondition, "must include Org1MSP")
	_, err = gateway.NewGatewayClient(n.connection).Endorse(t.Context(),
		&gateway.EndorseRequest{ProposedTransaction: &peer.SignedProposal{ProposalBytes: []byte("\xff")}})
	wantError(t, err, codes.InvalidArgument, "")
}

func (n *network) mayRepeat(t *testing.T) {
	app, other := n.member(t, n.org1), n.org2.Issue("User1", fabricca.Options{})
	proposal := must(app.NewProposal("add", client.WithArguments("once")))
	transaction := must(proposal.Endorse())

	// Another organisation may ask for the status, and before there is one.
	request := must(proto.Marshal(&gateway.CommitStatusRequest{
		ChannelId: channel, TransactionId: transaction.TransactionID(), Identity: other.Fabric().Serialize(),
	}))
	ask := func(ctx context.Context) (*gateway.CommitStatusResponse, error) {
		return gateway.NewGatewayClient(n.connection).CommitStatus(ctx,
			&gateway.SignedCommitStatusRequest{Request: request, Signature: other.Sign(request)})
	}
	early := make(chan *gateway.CommitStatusResponse, 1)
	go func() {
		answer, _ := ask(t.Context())
		early <- answer
	}()
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := ask(impatient)
	wantError(t, err, codes.DeadlineExceeded, "")

	first, second := app.commit(transaction), app.commit(transaction)
	if seen := <-early; *first != *second || !first.Successful || seen.GetBlockNumber() != first.BlockNumber {
		t.Errorf("first %+v, repeated %+v, as another sees it %v", first, second, seen)
	}
	app.want("1", "get", "once")
	_, err = proposal.Endorse()
	wantError(t, err, codes.Aborted, "duplicate transaction found ["+transaction.TransactionID()+"]")
}

func (n *network) followsEvents(t *testing.T) {
	app := n.member(t, n.org1)
	next := func(events <-chan *client.ChaincodeEvent, want string) *client.ChaincodeEvent {
		t.Helper()
		event := <-events
		if event == nil || event.EventName+"="+string(event.Payload) != want || event.ChaincodeName != chaincode {
			t.Fatalf("got %+v, want %s", event, want)
		}
		return event
	}
	first := app.send("event", "first", "\x00\xff")
	live := app.events()
	stale := app.endorse("do", client.WithArguments(
		fabriccontract.Step("count", "e"), fabriccontract.Step("event", "invalid", "")))
	silent := app.send("add", "e")
	if app.commit(stale).Successful {
		t.Fatal("a changed response was committed")
	}
	n.Admin.Call(chaincode, "event", `["curl","2"]`).Want(200)
	last := app.send("event", "last", "3")

	byCurl := next(live, "curl=2")
	next(live, "last=3")
	replayed := n.member(t, n.org2).events(client.WithStartBlock(0))
	if event := next(replayed, "first=\x00\xff"); event.TransactionID != first.TransactionID ||
		event.BlockNumber != first.BlockNumber {
		t.Errorf("%+v is of %+v", event, first)
	}
	next(app.events(client.WithStartBlock(last.BlockNumber)), "last=3")
	for id, want := range map[string]string{
		first.TransactionID: "curl=2", silent.TransactionID: "curl=2", byCurl.TransactionID: "last=3",
	} {
		var checkpoint client.InMemoryCheckpointer
		checkpoint.CheckpointTransaction(first.BlockNumber, id)
		next(app.events(client.WithCheckpoint(&checkpoint)), want)
	}

	user := n.org1.Issue("User1", fabricca.Options{})
	wantError(t, n.eventsError(t, user, &gateway.ChaincodeEventsRequest{ChannelId: "other"}),
		codes.PermissionDenied, `channel "other"`)
	wantError(t, n.eventsError(t, user, &gateway.ChaincodeEventsRequest{
		ChannelId: channel, AfterTransactionId: strings.Repeat("ab", 32),
	}), codes.NotFound, "checkpoint")
	wantError(t, n.eventsError(t, user, &gateway.ChaincodeEventsRequest{
		ChannelId: channel, StartPosition: &orderer.SeekPosition{Type: &orderer.SeekPosition_Oldest{}},
	}), codes.InvalidArgument, "invalid start position type")
}

// follow makes the request itself, since the client library hides why a stream has ended.
func (n *network) follow(
	t *testing.T, user *fabricca.Identity, request *gateway.ChaincodeEventsRequest,
) gateway.Gateway_ChaincodeEventsClient {
	request.ChaincodeId, request.Identity = chaincode, user.Fabric().Serialize()
	signed := must(proto.Marshal(request))
	ctx, cancel := context.WithTimeout(t.Context(), stacktest.Patience)
	t.Cleanup(cancel)
	return must(gateway.NewGatewayClient(n.connection).ChaincodeEvents(ctx,
		&gateway.SignedChaincodeEventsRequest{Request: signed, Signature: user.Sign(signed)}))
}

func (n *network) eventsError(t *testing.T, user *fabricca.Identity, request *gateway.ChaincodeEventsRequest) error {
	_, err := n.follow(t, user, request).Recv()
	return err
}

func (n *network) keepsTransientData(t *testing.T) {
	const secret = "the price is 4711"
	app := n.member(t, n.org1)
	transaction := app.endorse("do", client.WithTransient(map[string][]byte{"price": []byte(secret)}),
		client.WithArguments(fabriccontract.Step("putTransient", "_implicit_org_Org1MSP", "deal", "price"),
			fabriccontract.Step("event", "sealed", "open")))
	if bytes.Contains(must(transaction.Bytes()), []byte(secret)) {
		t.Error("the envelope shows the transient data")
	}
	committed := app.commit(transaction)
	app.want(secret, "getPrivate", "_implicit_org_Org1MSP", "deal")
	event := <-n.member(t, n.org2).events(client.WithStartBlock(committed.BlockNumber))
	if !committed.Successful || event == nil || event.TransactionID != committed.TransactionID {
		t.Errorf("%+v has the event %+v", committed, event)
	}
}

func (n *network) mustBeAMember(t *testing.T) {
	user := n.org1.Issue("Leaver", fabricca.Options{})
	impostor := fabricca.New("Org1MSP").Issue("User1", fabricca.Options{})
	const denied = "access denied: channel [mychannel] creator org [Org1MSP]"
	thief := *user
	thief.Key = impostor.Key
	for _, stranger := range []*fabricca.Identity{impostor, &thief} {
		app := n.connect(t, stranger)
		_, err := app.EvaluateTransaction("get", "kept")
		wantError(t, err, codes.FailedPrecondition, denied)
		_, err = app.network.GetContract("absent").SubmitTransaction("add", "kept")
		wantError(t, err, codes.Aborted, denied)
		wantError(t, n.eventsError(t, stranger, &gateway.ChaincodeEventsRequest{ChannelId: channel}),
			codes.PermissionDenied, "")
	}

	app := n.connect(t, user)
	waiting := app.endorse("add", client.WithArguments("late"))
	_, err := must(app.gateway.NewSignedTransaction(must(waiting.Bytes()), impostor.Sign(waiting.Digest()))).Submit()
	wantError(t, err, codes.Aborted, "received unsuccessful response from orderer: status=FORBIDDEN")
	submitted := must(app.endorse("event", client.WithArguments("bye", "")).Submit())
	from := &orderer.SeekSpecified{Number: must(submitted.Status()).BlockNumber}
	stream := n.follow(t, user, &gateway.ChaincodeEventsRequest{
		ChannelId:     channel,
		StartPosition: &orderer.SeekPosition{Type: &orderer.SeekPosition_Specified{Specified: from}},
	})
	must(stream.Recv())

	n.org1.Revoke(user)
	n.setMSP(t, n.org1)
	_, err = stream.Recv()
	wantError(t, err, codes.PermissionDenied, "revoked")
	_, err = waiting.Submit()
	wantError(t, err, codes.Aborted, "status=FORBIDDEN")
	_, err = submitted.Status()
	wantError(t, err, codes.PermissionDenied, "revoked")
	n.member(t, n.org1).want("", "get", "late")
}
