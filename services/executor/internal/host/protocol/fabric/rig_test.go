package fabric

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hyperledger/fabric-chaincode-go/v2/shim"
	"github.com/hyperledger/fabric-protos-go-apiv2/common"
	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/chaincode"
	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabriccontract"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/process"
)

// The test program also serves as the chaincode. Its argument says how that connects.
const (
	asClient = "as-client"
	asServer = "as-server"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 {
		switch os.Args[1] {
		case asClient:
			log.Fatal(dialOut())
		case asServer:
			log.Fatal(listen())
		}
	}
	os.Exit(m.Run())
}

// dialOut runs the real shim on a stream that the chaincode can also use behind the shim's back.
func dialOut() error {
	conn, err := grpc.NewClient("passthrough:///"+os.Getenv(chaincode.PeerVariable), grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))
	if err != nil {
		return err
	}
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	stream, err := peer.NewChaincodeSupportClient(conn).Register(ctx)
	if err != nil {
		return err
	}
	err = shim.StartInProc("test", padding{stream}, &breaching{stream: stream, hangUp: hangUp})
	if ctx.Err() != nil {
		time.Sleep(time.Hour) // it hung up on purpose, and must not be seen to exit
	}
	return err
}

// padding fills an unused field of each request that has the word "padded".
type padding struct {
	peer.ChaincodeSupport_RegisterClient
}

func (p padding) Send(message *peer.ChaincodeMessage) error {
	if bytes.Contains(message.GetPayload(), []byte("padded")) {
		message.Proposal = &peer.SignedProposal{Signature: make([]byte, maxTranscriptBytes)}
	}
	return p.ChaincodeSupport_RegisterClient.Send(message)
}

// listen runs the real shim as a server, and joins it to the executor as the launcher does.
func listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	peer.RegisterChaincodeServer(server, &shim.ChaincodeServer{CCID: "test", CC: fabriccontract.Chaincode{}})
	go func() { log.Fatal(server.Serve(listener)) }()
	own, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	executor, err := net.Dial("tcp", os.Getenv(chaincode.PeerVariable))
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(executor, io.MultiReader(strings.NewReader(string(chaincode.ServerMark)), own)) }()
	_, err = io.Copy(own, executor)
	return errors.Join(err, io.EOF)
}

// breaching is the test chaincode, with further functions that no real one has.
type breaching struct {
	fabriccontract.Chaincode
	stream  peer.ChaincodeSupport_RegisterClient
	hangUp  func()
	running sync.Map
}

var meeting = make(chan struct{})

func (b *breaching) Invoke(stub shim.ChaincodeStubInterface) *peer.Response {
	send := func(kind peer.ChaincodeMessage_Type, txID string, payload []byte) {
		_ = b.stream.Send(&peer.ChaincodeMessage{Type: kind, Txid: txID, ChannelId: "mychannel", Payload: payload})
	}
	switch function, _ := stub.GetFunctionAndParameters(); function {
	case "hang_up":
		b.hangUp()
	case "register":
		send(peer.ChaincodeMessage_REGISTER, "", nil)
	case "garble":
		send(peer.ChaincodeMessage_COMPLETED, stub.GetTxID(), []byte{0xff})
	case "flood":
		for range 10_000 {
			send(peer.ChaincodeMessage_COMPLETED, "other", nil)
		}
	case "keep_alive":
		send(peer.ChaincodeMessage_KEEPALIVE, "", nil)
		return shim.Success(nil)
	case "meet": // it adds to a value, but if that is not empty, only once another call has come this far
		key := string(stub.GetArgs()[1])
		value, _ := stub.GetState(key)
		if len(value) > 0 {
			select {
			case meeting <- struct{}{}:
			case <-meeting:
			}
		}
		_ = stub.PutState(key, append(value, '+'))
		return shim.Success(nil)
	case "alone": // it fails if another call with its id is under way
		if _, overlaps := b.running.Swap(stub.GetTxID(), true); overlaps {
			return shim.Error("two attempts overlap")
		}
		defer b.running.Delete(stub.GetTxID())
		for range 5 {
			_, _ = stub.GetState("n")
		}
		return shim.Success(nil)
	default:
		return b.Chaincode.Invoke(stub)
	}
	select {}
}

func processes(t testing.TB, mode string) runtime.Runtime {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return running(program, mode)
}

func running(command ...string) runtime.Runtime {
	return process.Runtime{
		Sockets:  runtime.NewSockets("", hosttest.NewOwner()),
		Commands: map[string][]string{unruly.SDK: command, unruly.Plain: command},
	}
}

func mustMarshal(message proto.Message) []byte {
	encoded, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	return encoded
}

// callOf returns an account's call, with an id of its own.
func callOf(args ...string) contract.Call {
	invocation := &rules.Invocation{
		Definition: &rules.Definition{Channel: "mychannel", Chaincode: "unruly"},
		TxID:       rand.Text(), Channel: "mychannel", PeerMSP: "Org1MSP",
	}
	for _, arg := range args {
		invocation.Args = append(invocation.Args, []byte(arg))
	}
	header := &common.ChannelHeader{Type: int32(common.HeaderType_ENDORSER_TRANSACTION), TxId: invocation.TxID}
	invocation.Proposal = mustMarshal(&peer.Proposal{
		Header: mustMarshal(&common.Header{ChannelHeader: mustMarshal(header)}),
	})
	call := hosttest.Call("call", "[]")
	call.Fabric = invocation
	return call
}

var step = fabriccontract.Step

// bench is one chaincode in a real host, with its state. It is its calls' session and view.
type bench struct {
	*hosttest.Session
	t      testing.TB
	rig    *hosttest.Rig
	target *ledger.Contract
	// read lists the keys that calls have asked for, and rangeItems counts what their ranges have given.
	read       []string
	rangeItems int
	// dry drops the calls' writes.
	dry bool
	// callee runs the calls to the chaincode "other".
	callee *bench
}

func newBench(t testing.TB) *bench { return benchOn(t, host.Config{}, processes(t, asClient)) }

func benchOn(t testing.TB, config host.Config, runs runtime.Runtime) *bench {
	config.ContractContainers = 1
	target := hosttest.Child(unruly.SDK)
	target.Protocol = ledger.ProtocolFabric
	protocols := map[ledger.Protocol]protocol.Protocol{ledger.ProtocolFabric: New()}
	rig := hosttest.NewServing(t, config, protocols, runs)
	return &bench{Session: hosttest.NewSession(), t: t, rig: rig, target: target}
}

// fresh returns a bench with the same container and an empty state.
func (b *bench) fresh(t testing.TB) *bench {
	return &bench{Session: hosttest.NewSession(), t: t, rig: b.rig, target: b.target}
}

func (b *bench) Reader() contract.Reader { return b }

func (b *bench) Finish(outcome *contract.Outcome) {
	b.Outcomes = append(b.Outcomes, outcome)
	if b.dry || outcome.Refusal != nil || outcome.Fabric.Refusal() != nil {
		return
	}
	for key, value := range outcome.Writes {
		if b.State[key] = value; value == nil {
			delete(b.State, key)
		}
	}
}

func (b *bench) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	for _, key := range keys {
		if strings.HasPrefix(key.Key, rules.StatePrefix) {
			b.read = append(b.read, rules.KeyOf(rules.StatePrefix, key.Key))
		}
	}
	return b.Session.Get(ctx, keys...)
}

func (b *bench) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	items, err := b.Session.Range(ctx, keys, limit)
	b.rangeItems += len(items)
	return items, err
}

func (b *bench) Invoke(ctx context.Context, channel, name string, args [][]byte) (*rules.Ending, error) {
	if name != "other" {
		return nil, rules.Unreachable("there is no " + name + " on " + channel)
	}
	call := callOf()
	call.Fabric.Args, call.Fabric.Channel = args, channel
	outcome, err := b.callee.try(ctx, call)
	if err != nil {
		return nil, err
	}
	return outcome.Fabric, nil
}

func (b *bench) try(ctx context.Context, call contract.Call) (*contract.Outcome, error) {
	b.Outcomes = nil
	if err := b.rig.Run(ctx, b.target, contract.Run{Calls: []contract.Call{call}, Session: b}); err != nil {
		return nil, err
	}
	return b.Outcomes[0], nil
}

func (b *bench) outcome(call contract.Call) *contract.Outcome {
	b.t.Helper()
	outcome, err := b.try(b.t.Context(), call)
	if err != nil {
		b.t.Fatal(err)
	}
	return outcome
}

// payload returns that of a call which must succeed.
func (b *bench) payload(args ...string) string {
	b.t.Helper()
	outcome := b.outcome(callOf(args...))
	if outcome.Refusal != nil || outcome.Fabric.Refusal() != nil {
		b.t.Fatalf("%.200q: %v, %+v", args, outcome.Refusal, outcome.Fabric)
	}
	return string(outcome.Fabric.Response.Payload)
}

// answers makes the steps in one call. In an error, the transaction's id becomes TX.
func (b *bench) answers(steps ...string) (answers []string) {
	b.t.Helper()
	call := callOf(append([]string{"do"}, steps...)...)
	outcome := b.outcome(call)
	if outcome.Refusal != nil {
		b.t.Fatal(outcome.Refusal)
	}
	text := strings.ReplaceAll(string(outcome.Fabric.Response.Payload), call.Fabric.TxID, "TX")
	if err := json.Unmarshal([]byte(text), &answers); err != nil {
		b.t.Fatalf("%+v: %v", outcome.Fabric, err)
	}
	return answers
}

func (b *bench) expect(want string, args ...string) {
	b.t.Helper()
	if got := b.payload(args...); got != want {
		b.t.Errorf("%.200q gave %.300q, want %.300q", args, got, want)
	}
}
