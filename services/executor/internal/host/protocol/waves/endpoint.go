// Package waves is the contract protocol of Waves Enterprise 1.14: gRPC, with one stream that carries calls
// to the contract, and unary methods for its reads and results.
// docs/guides/waves.md lists how it differs from that node.
//
// Contracts put the text of an error into their own refusals, which are hashed. So the answers here,
// with their wording, are part of the rules.
package waves

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/netutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/wavespb"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	// concurrency is small because simple contracts work on one call at a time, while the time-out of
	// the others runs. The pool starts more containers under load.
	concurrency = 4

	// These three bound the memory of requests that wait: 64 MiB.
	maxConnections = 64
	maxStreams     = 16
	windowBytes    = 64 << 10

	maxHeaderBytes = 16 << 10
	// maxMessageBytes lets the ledger's own limit on effects be the one that a contract meets.
	maxMessageBytes = ledger.MaxEffectBytes + 1<<20
)

// Protocol implements protocol.Protocol.
type Protocol struct{}

// DialsTCP implements protocol.Protocol.
func (Protocol) DialsTCP() bool { return true }

// Open implements protocol.Protocol.
func (Protocol) Open(spec protocol.Spec) protocol.Endpoint {
	e := &endpoint{Spec: spec, connectionID: rand.Text(), secret: []byte(rand.Text()), calls: map[string]*call{}}
	e.server = grpc.NewServer(
		// One handler takes all methods, so that it sees a token before gRPC reads the message.
		grpc.UnknownServiceHandler(e.handle), grpc.ForceServerCodecV2(&e.codec),
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(maxStreams), grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(maxStreams*windowBytes), grpc.ConnectionTimeout(10*time.Second),
		// Some contracts open a channel for each call and never close it.
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: time.Second}),
		// By default gRPC hangs up on a client that pings more than once in five minutes.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{
			MinTime: time.Millisecond, PermitWithoutStream: true,
		}),
	)
	return e
}

type endpoint struct {
	protocol.Spec
	server       *grpc.Server
	codec        codec
	connectionID string
	secret       []byte // marks the tokens of its calls
	greeting     sync.Mutex

	mu    sync.Mutex
	calls map[string]*call // those under way, by token
	// excused is how many more messages for ended calls do not count as stray.
	excused int
}

func (e *endpoint) Serve(listener net.Listener, address string) []string {
	go func() { _ = e.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // Close ends it
	node, _ := url.Parse(address)                                                       // a runtime made it
	return []string{
		"NODE=" + node.Hostname(), "NODE_PORT=" + node.Port(),
		"CONNECTION_ID=" + e.connectionID, "CONNECTION_TOKEN=" + e.Token,
		"PYTHONUNBUFFERED=1", // or what a contract in Python prints would reach its log late, or never
	}
}

func (e *endpoint) Close() { e.server.Stop() }

func (e *endpoint) handle(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	var token string
	if tokens := metadata.ValueFromIncomingContext(stream.Context(), "authorization"); len(tokens) > 0 {
		token = tokens[0]
	}
	if name == wavespb.ContractService_Connect_FullMethodName {
		return e.connect(stream, token)
	}
	method, known := methods[name]
	if !known {
		return e.stray(status.Errorf(codes.Unimplemented,
			"%.200q is no method of the contract API of release 1.14", name))
	}
	c := e.find(token)
	if c == nil {
		return e.refuseToken(token, method.ends)
	}
	return c.serve(stream, method)
}

// stray counts a message that belongs to no call, and returns its error.
func (e *endpoint) stray(err error) error {
	if in := e.Host.Instance(); in != nil {
		in.CountStray()
	}
	return err
}

// connect returns when the stream of calls has ended.
func (e *endpoint) connect(stream grpc.ServerStream, token string) error {
	// Comparing the token is stricter than checking its signature, and much cheaper.
	if subtle.ConstantTimeCompare([]byte(token), []byte(e.Token)) != 1 {
		return e.stray(status.Error(codes.Unauthenticated,
			"Connect takes this container's own CONNECTION_TOKEN, with no Bearer, in the metadata authorization"))
	}
	var hello wavespb.Hello
	if err := e.receiveHello(stream, &hello); err != nil {
		return e.stray(err)
	}
	if hello.GetConnectionId() != e.connectionID {
		return e.stray(status.Error(codes.InvalidArgument, "connection_id is not this container's CONNECTION_ID"))
	}
	in := e.Host.Accept()
	if in == nil {
		return e.stray(errConnected)
	}
	conn := &connection{
		endpoint: e, in: in, queue: make(chan *wavespb.Call, protocol.MaxConcurrency), broken: make(chan struct{}),
	}
	defer close(conn.broken)
	in.Connected(conn, protocol.Features{Concurrency: concurrency})
	return conn.forward(stream)
}

var errConnected = status.Error(codes.AlreadyExists, "a container connects once; when its stream ends it should exit")

// receiveHello reads one greeting at a time, so that a flood of large ones takes little memory.
func (e *endpoint) receiveHello(stream grpc.ServerStream, hello *wavespb.Hello) error {
	if !e.greeting.TryLock() {
		return errConnected
	}
	defer e.greeting.Unlock()
	return stream.RecvMsg(hello)
}

// connection implements protocol.Conn.
type connection struct {
	endpoint *endpoint
	in       protocol.Instance
	queue    chan *wavespb.Call
	broken   chan struct{}
}

func (c *connection) Broken() <-chan struct{} { return c.broken }

func (c *connection) Send(delivery *protocol.Delivery) {
	message := c.endpoint.begin(c.in, delivery)
	if message == nil {
		return
	}
	select {
	case c.queue <- message:
	default: // the host sends no more calls than the queue holds, unless the contract ends calls that it never read
		c.in.Violate("%s does not read its stream of calls", c.endpoint.Contract)
	}
}

func (c *connection) forward(stream grpc.ServerStream) error {
	// Some clients wait for the headers before they count as connected.
	for err := stream.SendHeader(nil); err == nil; {
		select {
		case message := <-c.queue:
			err = stream.SendMsg(message)
		case <-stream.Context().Done():
			return nil
		case <-c.in.Context().Done():
			return nil
		}
	}
	return nil
}
