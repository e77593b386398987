// Package fabric is the protocol between a Hyperledger Fabric peer and its chaincode: one gRPC stream, which carries
// the calls, their requests and the answers. It answers as a peer of release 3.1 on LevelDB does.
// docs/guides/fabric.md lists the differences.
//
// Chaincode puts the text of an error into its own responses, which are hashed. So the answers here, with their
// wording, are part of the rules.
package fabric

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"golang.org/x/net/netutil"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/indenture/indenture/internal/chaincode"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	// A container needs one of each. Only the first stream is ever read.
	maxConnections = 4
	maxStreams     = 4

	maxHeaderBytes = 16 << 10
	// A fixed window also spares the pings with which gRPC would measure the connection.
	windowBytes = 1 << 20
	// maxMessageBytes is the most that a shim sends. gRPC would end the stream, and all its calls, over a larger one.
	maxMessageBytes = 100 << 20

	greetingTimeout = 10 * time.Second
)

// Protocol implements protocol.Protocol.
type Protocol struct {
	// endorsed is shared by all endpoints, because dry runs and transactions have different containers.
	endorsed memory
}

// New returns the protocol for one host.
func New() *Protocol { return &Protocol{} }

// DialsTCP implements protocol.Protocol. The shims for Node and Java take only a host and a port.
func (*Protocol) DialsTCP() bool { return true }

// Open implements protocol.Protocol.
func (p *Protocol) Open(spec protocol.Spec) protocol.Endpoint {
	e := &endpoint{Spec: spec, endorsed: &p.endorsed}
	e.ctx, e.stop = context.WithCancel(context.Background())
	e.server = grpc.NewServer(
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(maxStreams), grpc.ConnectionTimeout(greetingTimeout),
		grpc.StaticStreamWindowSize(windowBytes), grpc.StaticConnWindowSize(windowBytes),
		// A shim pings once a minute, also when idle. By default gRPC would hang up on it.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
	)
	peer.RegisterChaincodeSupportServer(e.server, e)
	return e
}

type endpoint struct {
	protocol.Spec
	endorsed *memory
	server   *grpc.Server
	ctx      context.Context
	stop     context.CancelFunc
}

func (e *endpoint) Serve(listener net.Listener, address string) []string {
	clients := clientListener{netutil.LimitListener(listener, maxConnections), e}
	go func() { _ = e.server.Serve(clients) }() // Close ends it
	return chaincode.Env(e.Contract, e.PeerMSP, address)
}

func (e *endpoint) Close() {
	e.stop()
	e.server.Stop()
}

// Register serves chaincode that dials its peer.
func (e *endpoint) Register(stream peer.ChaincodeSupport_RegisterServer) error {
	in := e.accept()
	if in == nil {
		return status.Error(codes.AlreadyExists, "a container registers once; when its stream ends it should exit")
	}
	e.converse(in, stream)
	return nil
}

// accept returns nil if the container has connected before.
func (e *endpoint) accept() protocol.Instance {
	in := e.Host.Accept()
	if in == nil {
		e.Host.Instance().CountStray()
	}
	return in
}

// connect serves chaincode that is a server, on a connection that the launcher has joined to it.
func (e *endpoint) connect(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := e.accept()
	if in == nil {
		return
	}
	var dialled atomic.Bool
	client, err := grpc.NewClient("passthrough:///chaincode",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if dialled.Swap(true) {
				return nil, errors.New("the connection has ended")
			}
			return conn, nil
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDisableRetry(),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithMaxHeaderListSize(maxHeaderBytes),
	)
	var stream peer.Chaincode_ConnectClient
	if err == nil {
		defer func() { _ = client.Close() }()
		stream, err = peer.NewChaincodeClient(client).Connect(e.ctx, grpc.MaxCallRecvMsgSize(maxMessageBytes))
	}
	if err != nil {
		in.Violate("%s listens on %s, but not as chaincode without TLS: %v", e.Contract, chaincode.ServerAddress, err)
		return
	}
	e.converse(in, stream)
}

// clientListener accepts the connections of gRPC clients. It passes those that lead to a server to the endpoint.
type clientListener struct {
	net.Listener
	endpoint *endpoint
}

func (l clientListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		switch first, err := l.readFirst(conn); {
		case err != nil:
			_ = conn.Close()
		case first[0] == chaincode.ServerMark:
			go l.endpoint.connect(conn)
		default:
			return &peekedConn{conn, first}, nil
		}
	}
}

// readFirst holds up other connections, but all of them are the same container's.
func (l clientListener) readFirst(conn net.Conn) ([]byte, error) {
	ctx, cancel := context.WithTimeout(l.endpoint.ctx, greetingTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	first := make([]byte, 1)
	_, err := io.ReadFull(conn, first)
	return first, err
}

// peekedConn gives its reader the bytes that were read before.
type peekedConn struct {
	net.Conn
	peeked []byte
}

func (c *peekedConn) Read(b []byte) (int, error) {
	if len(c.peeked) == 0 {
		return c.Conn.Read(b)
	}
	n := copy(b, c.peeked)
	c.peeked = c.peeked[n:]
	return n, nil
}
