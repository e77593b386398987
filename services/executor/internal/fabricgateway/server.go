package fabricgateway

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/daemon"
)

const (
	// maxMessageBytes takes the envelope of any transaction that the ledger does.
	maxMessageBytes = 2 * ledger.MaxTransactionBytes
	// maxStreams is for one connection. Its client holds further requests back.
	maxStreams = 4096
	// Fixed windows spare the pings by which gRPC would size them. A large message widens its own stream's.
	streamWindowBytes     = 64 << 10
	connectionWindowBytes = 8 << 20
	// workers keep their grown stacks between requests. A request that finds none free gets a new goroutine.
	workers = 1024
	// minPingInterval is well below a peer's, so that no setting that suits a peer gets a client cut off.
	minPingInterval = 5 * time.Second
)

// server is the gRPC server of one term. It is also the listener from which that takes its connections.
type server struct {
	grpc     *grpc.Server
	endWaits context.CancelFunc
	address  net.Addr
	incoming chan net.Conn
	closed   chan struct{}
	closing  sync.Once
}

// Open gives the connections to a term. The caller runs serve, which returns once ctx has ended.
func (p *Ports) Open(ctx context.Context, parts Parts) (serve func() error) {
	if !p.IsOn() {
		return func() error { return nil }
	}
	waits, endWaits := context.WithCancel(ctx)
	s := &server{
		endWaits: endWaits, address: p.listeners[0].Addr(), incoming: make(chan net.Conn), closed: make(chan struct{}),
	}
	s.grpc = grpc.NewServer(
		// One handler takes every method, and runs before the message has arrived.
		grpc.UnknownServiceHandler(newService(waits, p, parts).handle),
		grpc.Creds(credentials.NewTLS(p.tls)), grpc.ConnectionTimeout(daemon.HeaderTimeout),
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.MaxHeaderListSize(daemon.MaxHeaderBytes),
		grpc.MaxConcurrentStreams(maxStreams), grpc.NumStreamWorkers(workers), grpc.WaitForHandlers(true),
		grpc.StaticStreamWindowSize(streamWindowBytes), grpc.StaticConnWindowSize(connectionWindowBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: daemon.IdleTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{
			MinTime: minPingInterval, PermitWithoutStream: true,
		}),
	)
	p.server.Store(s)
	return func() error {
		go func() { _ = s.grpc.Serve(s) }() // it fails only once it is stopped
		<-ctx.Done()
		s.grpc.Stop()
		p.server.CompareAndSwap(s, nil)
		return s.Close()
	}
}

// drain ends the requests that only wait, and lets the others finish.
func (s *server) drain() {
	s.endWaits()
	defer time.AfterFunc(daemon.WriteGrace, s.grpc.Stop).Stop()
	s.grpc.GracefulStop()
}

// take reports false if the server has stopped.
func (s *server) take(c net.Conn) bool {
	select {
	case s.incoming <- c:
		return true
	case <-s.closed:
		return false
	}
}

// Accept implements net.Listener.
func (s *server) Accept() (net.Conn, error) {
	select {
	case c := <-s.incoming:
		return c, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (s *server) Close() error {
	s.closing.Do(func() { close(s.closed) })
	return nil
}

// Addr implements net.Listener.
func (s *server) Addr() net.Addr { return s.address }
