// Package line carries connections through a proxy that a test owns, so that it can cut them and
// leave both ends alone.
package line

import (
	"bytes"
	"cmp"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
)

// Line is safe for concurrent use.
type Line struct {
	// Address is where clients connect.
	Address string

	network string
	trap    atomic.Pointer[Trap]

	mu      sync.Mutex
	target  string
	isCut   bool
	stalled chan struct{}
	conns   map[net.Conn]bool
}

// To opens a line to a host and port.
func To(t testing.TB, target string) *Line { return open(t, "tcp", "127.0.0.1:0", target) }

// ToEngine opens a line, on a Unix socket, to the Docker engine.
func ToEngine(t testing.TB) *Line {
	needs.Docker(t)
	socket, local := strings.CutPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock"), "unix://")
	if !local {
		t.Skip("needs an engine on this machine")
	}
	// A test's own folder can be too long for a socket. Only this user can enter either.
	folder, err := os.MkdirTemp("", "engine-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return open(t, "unix", folder+"/socket", socket)
}

func open(t testing.TB, network, address, target string) *Line {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	l := &Line{Address: listener.Addr().String(), network: network, target: target, conns: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		l.Mend()
		l.Cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go l.carry(conn)
		}
	}()
	return l
}

// Cut ends every connection, and each new one until Mend.
func (l *Line) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = true
	for conn := range l.conns {
		_ = conn.Close()
	}
}

// Stall keeps connections open and lets nothing through until Mend, as a partition does.
func (l *Line) Stall() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalled = make(chan struct{})
}

// Mend undoes Cut and Stall.
func (l *Line) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isCut = false
	if l.stalled != nil {
		close(l.stalled)
		l.stalled = nil
	}
}

// Lead sends new connections to another target.
func (l *Line) Lead(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

// Moment is how far an exchange gets.
type Moment int

// The moments at which a Trap cuts.
const (
	// BeforeRequest loses the request.
	BeforeRequest Moment = iota
	// AfterRequest delivers it, and cuts while the server works.
	AfterRequest
	// BeforeAnswer waits for the answer, and loses that.
	BeforeAnswer
)

// Trap cuts the first connection on which a client sends Pattern.
type Trap struct {
	Pattern string
	At      Moment
	// Spring is called just before the cut, or when the connection ends earlier.
	Spring func()
}

// Set arms a trap.
func (l *Line) Set(trap *Trap) { l.trap.Store(trap) }

// Disarm reports false if the trap has caught a connection, so that Spring is or will be called.
func (l *Line) Disarm(trap *Trap) bool { return l.trap.CompareAndSwap(trap, nil) }

func (l *Line) carry(client net.Conn) {
	l.mu.Lock()
	isCut, target := l.isCut, l.target
	l.conns[client] = true
	l.mu.Unlock()
	defer func() {
		_ = client.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, client)
	}()
	if isCut {
		return
	}
	server, err := net.Dial(l.network, target)
	if err != nil {
		return
	}
	var caught atomic.Pointer[Trap]
	var requests sync.WaitGroup
	requests.Go(func() {
		defer func() { _ = server.Close() }()
		l.pump(server, client, func(sent []byte) (deliver, goOn bool) {
			trap := l.trap.Load()
			if trap == nil || !bytes.Contains(sent, []byte(trap.Pattern)) || !l.Disarm(trap) {
				return true, true
			}
			caught.Store(trap)
			return trap.At != BeforeRequest, trap.At == BeforeAnswer
		})
	})
	l.pump(client, server, func([]byte) (deliver, goOn bool) {
		free := caught.Load() == nil
		return free, free
	})
	spring := func() {
		if trap := caught.Swap(nil); trap != nil {
			trap.Spring()
		}
	}
	spring()
	_ = client.Close()
	requests.Wait()
	spring()
}

func (l *Line) pump(to, from net.Conn, judge func([]byte) (deliver, goOn bool)) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		l.mu.Lock()
		stalled := l.stalled
		l.mu.Unlock()
		if stalled != nil {
			<-stalled
		}
		if err != nil {
			return
		}
		deliver, goOn := judge(buffer[:n])
		if deliver {
			_, err = to.Write(buffer[:n])
		}
		if err != nil || !goOn {
			return
		}
	}
}
