package fabricgateway

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/services/executor/internal/node"
)

const dialTimeout = 2 * time.Second

// relay copies a connection's bytes to and from the active executor, until either side ends or another executor takes
// over. TLS runs through it, so the active executor sees the client's certificate. An error is worth a retry.
func (p *Ports) relay(ctx context.Context, c *connection, route node.Route) error {
	if len(route.Ports) == 0 {
		return errors.New("the active executor was started without --fabric-listen")
	}
	// A connection that says nothing goes no further. So one that this process made to itself makes no next one.
	if !c.awaitFirstByte(ctx, daemon.HeaderTimeout) {
		return nil
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	active, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(route.Host, route.Ports[c.port%len(route.Ports)]))
	if err != nil {
		return err
	}
	defer func() { _ = active.Close() }()
	if p.leadsHere(active) {
		return errors.New("the lease is still that of this executor's last run")
	}
	end := func() { _, _ = c.Close(), active.Close() }
	defer context.AfterFunc(ctx, end)()
	defer context.AfterFunc(route.Lasts, end)()
	// The active executor knows who is at the other end, and keeps the limits.
	p.connections.markProven(c)
	if _, err := active.Write(c.first); err != nil {
		return nil
	}
	go func() {
		_, _ = io.Copy(active, c.Conn)
		end()
	}()
	_, _ = io.Copy(c.Conn, active)
	return nil
}

// leadsHere reports whether a connection has reached one of this process's own ports.
func (p *Ports) leadsHere(dialled net.Conn) bool {
	from, to := dialled.LocalAddr().(*net.TCPAddr), dialled.RemoteAddr().(*net.TCPAddr)
	for _, listener := range p.listeners {
		own := listener.Addr().(*net.TCPAddr)
		local := own.IP.IsUnspecified() && (to.IP.IsLoopback() || to.IP.Equal(from.IP))
		if own.Port == to.Port && (local || own.IP.Equal(to.IP)) {
			return true
		}
	}
	return false
}

// awaitFirstByte reports false if the client has sent nothing in time. Read still returns that byte.
func (c *connection) awaitFirstByte(ctx context.Context, timeout time.Duration) bool {
	if len(c.first) == 0 {
		defer context.AfterFunc(ctx, func() { _ = c.Close() })()
		first := make([]byte, 1)
		_ = c.SetReadDeadline(time.Now().Add(timeout))
		n, _ := c.Conn.Read(first)
		_ = c.SetReadDeadline(time.Time{})
		c.first = first[:n]
	}
	return len(c.first) > 0
}
