package fabricgateway

import (
	"container/list"
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/peer"
)

const (
	// maxUnproven bounds the connections on which no member has signed a request yet. Past it the oldest is closed.
	maxUnproven = 1024
	// maxPartialBytes bounds the requests that have not arrived in full, and so belong to nobody yet. Past it the
	// connection that has the most is closed.
	maxPartialBytes = 256 << 20
	// requestBytes is the memory that a request takes besides its message.
	requestBytes = 16 << 10
)

// connections keeps strangers from using up the process's files and memory.
type connections struct {
	log             *slog.Logger
	maxUnproven     int
	maxPartialBytes int64
	partialBytes    atomic.Int64

	mu       sync.Mutex
	open     map[*connection]*list.Element // nil for one that is proven
	unproven list.List
}

func newConnections(log *slog.Logger, maxUnproven int, maxPartialBytes int64) *connections {
	return &connections{
		log: log, maxUnproven: maxUnproven, maxPartialBytes: maxPartialBytes, open: map[*connection]*list.Element{},
	}
}

// connection is a client's, below TLS.
type connection struct {
	net.Conn
	all *connections
	// port is the index of the address that took it.
	port int
	// first has been read from Conn, and not yet from the connection.
	first []byte
	// placed is set once it counts toward an organisation's share.
	placed atomic.Bool

	mu sync.Mutex
	// receiving counts the requests whose messages are on their way, and partialBytes is what they may hold.
	receiving    int
	partialBytes int64
	closed       bool
	onClose      func()
}

func (all *connections) add(accepted net.Conn, port int) *connection {
	c := &connection{Conn: accepted, all: all, port: port}
	var oldest *connection
	all.mu.Lock()
	if all.unproven.Len() >= all.maxUnproven {
		oldest = all.unproven.Front().Value.(*connection)
	}
	all.open[c] = all.unproven.PushBack(c)
	all.mu.Unlock()
	if oldest != nil {
		_ = oldest.Close()
	}
	return c
}

func (all *connections) markProven(c *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if element := all.open[c]; element != nil {
		all.unproven.Remove(element)
		all.open[c] = nil
	}
}

func (all *connections) remove(c *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if element := all.open[c]; element != nil {
		all.unproven.Remove(element)
	}
	delete(all.open, c)
}

func (all *connections) count() int {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.open)
}

// closeLargest ends the connection that has the most partial bytes.
func (all *connections) closeLargest() {
	var largest *connection
	var most int64
	all.mu.Lock()
	for c := range all.open {
		c.mu.Lock()
		if c.partialBytes > most {
			largest, most = c, c.partialBytes
		}
		c.mu.Unlock()
	}
	all.mu.Unlock()
	if largest != nil && all.partialBytes.Load() > all.maxPartialBytes {
		all.log.Warn("closing a Fabric application's connection, whose unfinished requests hold too much memory",
			"client", largest.Conn.RemoteAddr().String(), "bytes", most)
		_ = largest.Close()
	}
}

// clientAddress carries a connection through gRPC to its requests.
type clientAddress struct {
	net.Addr
	connection *connection
}

func connectionOf(ctx context.Context) *connection {
	client, _ := peer.FromContext(ctx)
	return client.Addr.(clientAddress).connection
}

// RemoteAddr implements net.Conn.
func (c *connection) RemoteAddr() net.Addr { return clientAddress{c.Conn.RemoteAddr(), c} }

// Read implements net.Conn.
func (c *connection) Read(p []byte) (int, error) {
	if len(c.first) > 0 {
		n := copy(p, c.first)
		c.first = c.first[n:]
		return n, nil
	}
	n, err := c.Conn.Read(p)
	c.charge(0, n)
	return n, err
}

func (c *connection) beginReceiving()          { c.charge(1, requestBytes) }
func (c *connection) endReceiving(message int) { c.charge(-1, -requestBytes-message) }

// charge cannot tell a request's bytes from those of TLS and HTTP/2, so it forgets all once nothing is on its way.
func (c *connection) charge(requests, bytes int) {
	c.mu.Lock()
	before := c.partialBytes
	c.receiving += requests
	c.partialBytes = max(before+int64(bytes), 0)
	if c.receiving == 0 || c.closed {
		c.partialBytes = 0
	}
	grown := c.partialBytes - before
	total := c.all.partialBytes.Add(grown)
	c.mu.Unlock()
	if grown > 0 && total > c.all.maxPartialBytes {
		c.all.closeLargest()
	}
}

// afterClose has a function called when the connection is closed, or now if it is.
func (c *connection) afterClose(do func()) {
	c.mu.Lock()
	closed := c.closed
	if !closed {
		c.onClose = do
	}
	c.mu.Unlock()
	if closed {
		do()
	}
}

// Close implements net.Conn.
func (c *connection) Close() error {
	c.mu.Lock()
	onClose := c.onClose
	c.closed, c.onClose = true, nil
	c.mu.Unlock()
	c.charge(0, 0)
	c.all.remove(c)
	if onClose != nil {
		onClose()
	}
	return c.Conn.Close()
}
