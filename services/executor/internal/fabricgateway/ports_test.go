package fabricgateway

import (
	"context"
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/node"
)

var (
	testEnv = service.Env{Log: slog.New(slog.DiscardHandler), Now: time.Now}
	testCA  = fabricca.New("Org1MSP")
)

func isActive(ctx context.Context) (node.Route, error) { return node.Route{Lasts: ctx}, nil }

// run has no ledger behind it, so it answers only what is refused before anybody is authenticated.
func run(t *testing.T, config Config, route RouteFunc) *Ports {
	t.Helper()
	p, err := Listen(config, route, testEnv)
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { p.Run(t.Context()) })
	return p
}

func openTerm(t *testing.T, p *Ports) (end func()) {
	ctx, cancel := context.WithCancel(t.Context())
	serve := p.Open(ctx, Parts{Admitter: &admit.Admitter{}, Shares: share.New(1, nil)})
	var serving sync.WaitGroup
	serving.Go(func() { _ = serve() })
	t.Cleanup(serving.Wait)
	return func() {
		cancel()
		serving.Wait()
	}
}

func onePort(t *testing.T) Config {
	return Config{Listen: []string{"0"}, TLS: []string{testCA.IssueTLS("peer0").TLSFolder(t)}}
}

// probe returns the code for an empty Submit, which is InvalidArgument if a term has answered.
func probe(t *testing.T, connection *grpc.ClientConn, options ...grpc.CallOption) codes.Code {
	_, err := gateway.NewGatewayClient(connection).Submit(t.Context(), &gateway.SubmitRequest{}, options...)
	return status.Code(err)
}

func TestWrongSettingsNameTheirCause(t *testing.T) {
	good, mixed := onePort(t).TLS, onePort(t).TLS
	otherKey := filepath.Join(onePort(t).TLS[0], "server.key")
	if err := os.Rename(otherKey, filepath.Join(mixed[0], "server.key")); err != nil {
		t.Fatal(err)
	}
	expired := testCA.Issue("old", fabricca.Options{NotAfter: time.Date(2021, 2, 3, 0, 0, 0, 0, time.UTC)}).TLSFolder(t)
	taken, free := run(t, onePort(t), isActive).Addresses(), []string{"0"}
	for want, config := range map[string]Config{
		"needs --fabric-tls":                {Listen: free},
		"no effect without --fabric-listen": {TLS: good},
		"no server.crt":                     {Listen: free, TLS: []string{t.TempDir()}},
		"give a folder":                     {Listen: free, TLS: []string{filepath.Join(good[0], "server.crt")}},
		"does not match":                    {Listen: free, TLS: mixed},
		"expired on 2021-02-03":             {Listen: free, TLS: []string{expired}},
		"holds no PEM certificate":          {Listen: free, TLS: good, ClientCAs: filepath.Join(good[0], "server.key")},
		"is in use":                         {Listen: taken, TLS: good},
	} {
		if _, err := Listen(config, isActive, testEnv); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if run(t, Config{}, isActive).IsOn() {
		t.Error("it is on by default")
	}
}

func TestAClientGetsTheCertificateOfItsNameOrElseOfItsPort(t *testing.T) {
	p := run(t, Config{Listen: []string{"0", " 0"}, TLS: []string{
		testCA.IssueTLS("peer1", "localhost").TLSFolder(t), testCA.IssueTLS("peer2", "localhost").TLSFolder(t),
	}}, isActive)
	openTerm(t, p)
	for _, c := range []struct {
		port       int
		asks, gets string
	}{{0, "peer1", "peer1"}, {0, "peer2", "peer2"}, {1, "peer1", "peer1"}, {0, "localhost", "peer1"},
		{1, "localhost", "peer2"}} {
		config := testCA.Trust(c.asks)
		config.NextProtos = []string{"h2"}
		connection, err := tls.Dial("tcp", p.Addresses()[c.port], config)
		if err != nil {
			t.Fatal(c, err)
		}
		if got := connection.ConnectionState().PeerCertificates[0].Subject.CommonName; got != c.gets {
			t.Errorf("%v: got %s", c, got)
		}
		_ = connection.Close()
	}
}

func TestClientCAsKeepOtherClientsOut(t *testing.T) {
	config := onePort(t)
	config.ClientCAs = filepath.Join(testCA.TLSFolder(t), "server.crt")
	p := run(t, config, isActive)
	openTerm(t, p)
	for shown, want := range map[*fabricca.Identity]codes.Code{
		nil: codes.Unavailable, fabricca.New("Other").IssueTLS("app"): codes.Unavailable,
		testCA.IssueTLS("app"): codes.InvalidArgument,
	} {
		trust := testCA.Trust("peer0")
		if shown != nil {
			chain := [][]byte{shown.Certificate.Raw}
			trust.Certificates = []tls.Certificate{{Certificate: chain, PrivateKey: shown.Key}}
		}
		if got := probe(t, fabricca.Dial(t, p.Addresses()[0], trust)); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOtherServicesAreRefusedByName(t *testing.T) {
	p := run(t, onePort(t), isActive)
	openTerm(t, p)
	connection := fabricca.Dial(t, p.Addresses()[0], testCA.Trust("peer0"))
	for method, want := range map[string]string{
		"/protos.Deliver/Deliver": "no block events", "/protos.Endorser/ProcessProposal": "protos.Endorser",
		"/discovery.Discovery/Discover": "discovery.Discovery", "/gateway.Gateway/Other": "/gateway.Gateway/Other",
	} {
		err := connection.Invoke(t.Context(), method, &gateway.SubmitRequest{}, &gateway.SubmitResponse{})
		if status.Code(err) != codes.Unimplemented || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", method, err)
		}
	}
	large := &gateway.SubmitRequest{ChannelId: strings.Repeat("x", maxMessageBytes)}
	_, err := gateway.NewGatewayClient(connection).Submit(t.Context(), large)
	if status.Code(err) != codes.ResourceExhausted {
		t.Errorf("a message past the limit gave %v", err)
	}
}

func TestAConnectionEndsWithItsTermAndFindsTheNext(t *testing.T) {
	p := run(t, onePort(t), isActive)
	end := openTerm(t, p)
	connection := fabricca.Dial(t, p.Addresses()[0], testCA.Trust("peer0"))
	first := probe(t, connection)
	end()
	connection.WaitForStateChange(t.Context(), connectivity.Ready)
	second := make(chan codes.Code)
	go func() { second <- probe(t, connection) }()
	openTerm(t, p)
	if second := <-second; first != codes.InvalidArgument || second != first {
		t.Errorf("the first term gave %v, and the second %v", first, second)
	}
}

func TestAStandbyRelaysUntilAnotherExecutorTakesOver(t *testing.T) {
	active := run(t, onePort(t), isActive)
	openTerm(t, active)
	lasts, takeOver := context.WithCancel(t.Context())
	defer takeOver()
	// It has a certificate that the client would not take, and never shows it.
	config := Config{Listen: []string{"0"}, TLS: []string{testCA.IssueTLS("standby").TLSFolder(t)}}
	standby := run(t, config, func(context.Context) (node.Route, error) {
		return node.Route{Lasts: lasts, Host: "127.0.0.1", Ports: active.Numbers()}, nil
	})
	connection := fabricca.Dial(t, standby.Addresses()[0], testCA.Trust("peer0"))
	if got := probe(t, connection); got != codes.InvalidArgument {
		t.Fatalf("through the standby: %v", got)
	}
	takeOver()
	connection.WaitForStateChange(t.Context(), connectivity.Ready)
}

func TestARestartedExecutorDoesNotRelayToItself(t *testing.T) {
	own, asked := make(chan []string, 1), make(chan struct{}, 1000)
	restarted, over := context.WithCancel(t.Context())
	defer over()
	p := run(t, onePort(t), func(ctx context.Context) (node.Route, error) {
		asked <- struct{}{}
		if restarted.Err() != nil {
			return isActive(ctx)
		}
		ports := <-own
		own <- ports
		return node.Route{Lasts: restarted, Host: "127.0.0.1", Ports: ports}, nil
	})
	own <- p.Numbers()
	answer := make(chan codes.Code)
	connection := fabricca.Dial(t, p.Addresses()[0], testCA.Trust("peer0"))
	go func() { answer <- probe(t, connection) }()
	for range 4 {
		<-asked
	}
	if open := p.connections.count(); open > 3 {
		t.Errorf("one client has made %d connections", open)
	}
	openTerm(t, p)
	over()
	if got := <-answer; got != codes.InvalidArgument {
		t.Errorf("once the lease was its own: %v", got)
	}
}

func TestStrangersLoseTheirConnectionsFirst(t *testing.T) {
	all := newConnections(testEnv.Log, 2, 1<<20)
	add := func() *connection {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(far, strings.NewReader(strings.Repeat("x", 2<<20))) }()
		c := all.add(near, 0)
		t.Cleanup(func() { _ = c.Close() })
		return c
	}
	member := add()
	all.markProven(member)
	oldest, greedy, newest := add(), add(), add()
	if member.closed || !oldest.closed || greedy.closed || all.count() != 3 {
		t.Fatalf("closed: member %v, oldest %v, next %v", member.closed, oldest.closed, greedy.closed)
	}

	for range 20 { // whole requests leave nothing behind
		member.beginReceiving()
		_, _ = io.CopyN(io.Discard, member, 100_000)
		member.endReceiving(90_000)
	}
	greedy.beginReceiving()
	_, _ = io.CopyN(io.Discard, greedy, 900_000)
	newest.beginReceiving()
	_, _ = io.CopyN(io.Discard, newest, 200_000)
	if member.closed || newest.closed || !greedy.closed || all.partialBytes.Load() != 200_000+requestBytes {
		t.Errorf("closed: member %v, newest %v, greedy %v; %d bytes are charged", member.closed, newest.closed,
			greedy.closed, all.partialBytes.Load())
	}
}
