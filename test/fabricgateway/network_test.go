// Package fabricgateway tests the Fabric Gateway with Fabric's own client, against chaincode in Docker.
package fabricgateway

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hyperledger/fabric-gateway/pkg/client"
	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	peerName  = "peer0.org1.example.com"
	channel   = "mychannel"
	chaincode = "probe"
)

// network is a ledger with two organisations and the test chaincode.
type network struct {
	*stacktest.Stack
	org1, org2, tls *fabricca.CA
	// flags switch the Fabric Gateway on.
	flags      []string
	address    string
	connection *grpc.ClientConn
}

func start(t testing.TB, launch func(testing.TB, ...stacktest.Option) *stacktest.Stack) *network {
	needs.Docker(t)
	n := &network{org1: fabricca.New("Org1MSP"), org2: fabricca.New("Org2MSP"), tls: fabricca.New("TLS")}
	n.flags = []string{"--fabric-listen", "0", "--fabric-tls", n.tls.IssueTLS(peerName).TLSFolder(t)}
	n.Stack = launch(t, stacktest.WithArgs(n.flags...))
	n.setMSP(t, n.org1)
	n.setMSP(t, n.org2)
	n.Deploy("internal/testkit/fabriccontract/cmd", "--name", chaincode, "--protocol", "fabric")
	if n.Dev != nil {
		n.dial(t, n.Dev)
	} else {
		n.dial(t, n.Executor)
	}
	return n
}

func (n *network) setMSP(t testing.TB, ca *fabricca.CA) {
	dir := t.TempDir()
	if err := ca.WriteFolder(dir); err != nil {
		t.Fatal(err)
	}
	n.MustRun("fabric", "msp", "add", dir, "--id", ca.MSP)
}

var listening = regexp.MustCompile(`serving the Fabric Gateway.*address\W+([\d.]+:\d+)`)

// dial connects to the port that a process has bound since its last start.
func (n *network) dial(t testing.TB, process *stacktest.Process) {
	process.AwaitLog("serving the Fabric Gateway")
	found := listening.FindAllStringSubmatch(process.Log(), -1)
	n.address = found[len(found)-1][1]
	n.connection = fabricca.Dial(t, n.address, n.tls.Trust(peerName))
}

// application is one client of the channel.
type application struct {
	*client.Contract
	gateway *client.Gateway
	network *client.Network
	t       testing.TB
}

func (n *network) connect(t testing.TB, identity *fabricca.Identity) application {
	connected := identity.Connect(n.connection, client.WithEvaluateTimeout(stacktest.Patience),
		client.WithEndorseTimeout(stacktest.Patience), client.WithSubmitTimeout(stacktest.Patience),
		client.WithCommitStatusTimeout(stacktest.Patience))
	network := connected.GetNetwork(channel)
	return application{network.GetContract(chaincode), connected, network, t}
}

func (n *network) member(t testing.TB, ca *fabricca.CA) application {
	return n.connect(t, ca.Issue("User1", fabricca.Options{}))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (a application) want(want, function string, args ...string) {
	a.t.Helper()
	if got, err := a.EvaluateTransaction(function, args...); err != nil || string(got) != want {
		a.t.Errorf("%s%q gives %q, want %q: %s", function, args, got, want, describe(err))
	}
}

func (a application) endorse(function string, options ...client.ProposalOption) *client.Transaction {
	a.t.Helper()
	transaction, err := must(a.NewProposal(function, options...)).Endorse()
	if err != nil {
		a.t.Fatalf("endorsing %s: %s", function, describe(err))
	}
	return transaction
}

func (a application) commit(transaction *client.Transaction) *client.Status {
	a.t.Helper()
	submitted, err := transaction.Submit()
	if err != nil {
		a.t.Fatal(describe(err))
	}
	return must(submitted.Status())
}

func (a application) send(function string, args ...string) *client.Status {
	a.t.Helper()
	committed := a.commit(a.endorse(function, client.WithArguments(args...)))
	if !committed.Successful {
		a.t.Fatalf("%s%q: %v", function, args, committed.Code)
	}
	return committed
}

func (a application) events(options ...client.ChaincodeEventsOption) <-chan *client.ChaincodeEvent {
	ctx, cancel := context.WithTimeout(a.t.Context(), stacktest.Patience)
	a.t.Cleanup(cancel)
	return must(a.network.ChaincodeEvents(ctx, chaincode, options...))
}

// describe gives all that an application can print of an error.
func describe(err error) string {
	s := status.Convert(err)
	text := fmt.Sprintf("%v: %s", s.Code(), s.Message())
	for _, detail := range s.Details() {
		d := detail.(*gateway.ErrorDetail)
		host, _, _ := strings.Cut(d.GetAddress(), ":")
		text += fmt.Sprintf(" [%s %s %s]", host, d.GetMspId(), d.GetMessage())
	}
	return text
}

func wantError(t testing.TB, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(describe(err), text) {
		t.Errorf("got %s\nwant %v with %q", describe(err), code, text)
	}
}
