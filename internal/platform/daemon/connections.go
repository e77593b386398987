package daemon

import (
	"container/list"
	"net"
	"net/http"
	"sync"
	"syscall"
)

// maxConnections is how many a server holds before it closes idle ones.
const maxConnections = 32_768

// connectionLimit leaves half of the process's files to its own connections, such as a gateway's to its services.
func connectionLimit() int {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		return maxConnections
	}
	return int(min(files.Cur/2, maxConnections))
}

// connections keeps those that carry no request from taking the place of those that will. An idle
// connection belongs to no account, so it cannot be given a share: at the limit, the one that has been
// idle longest is closed for each new one.
type connections struct {
	limit int

	mutex sync.Mutex
	// open has the element of each connection that is idle, and nil for the others.
	open map[net.Conn]*list.Element
	idle list.List
}

type idleConn struct {
	net.Conn
	// unused is set until the first request.
	unused bool
}

func newConnections(limit int) *connections {
	return &connections{limit: limit, open: map[net.Conn]*list.Element{}}
}

// track is an http.Server's ConnState.
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element, known := c.open[conn]
	if element != nil {
		c.idle.Remove(element)
	}
	switch {
	case state == http.StateNew:
		if len(c.open) >= c.limit && c.idle.Len() > 0 {
			oldest := c.idle.Remove(c.idle.Front()).(idleConn).Conn
			delete(c.open, oldest)
			go func() { _ = oldest.Close() }() // under TLS that writes, and may wait
		}
		c.open[conn] = c.idle.PushBack(idleConn{conn, true})
	case !known: // it was closed for another
	case state == http.StateIdle:
		c.open[conn] = c.idle.PushBack(idleConn{conn, false})
	case state == http.StateActive:
		c.open[conn] = nil
	default:
		delete(c.open, conn)
	}
}

// closeUnused closes the connections that have sent no request yet.
func (c *connections) closeUnused() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for element := c.idle.Front(); element != nil; element = element.Next() {
		if conn := element.Value.(idleConn); conn.unused {
			go func() { _ = conn.Close() }()
		}
	}
}
