package kubernetes

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/container/launch"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

const (
	// backlog is how many connections of one pod may wait for its endpoint. Further ones are closed.
	backlog = 512
	// maxReports is how many connections to the port of reports one address may have.
	maxReports     = 4
	maxReportBytes = 1 << 10
	reportTimeout  = 30 * time.Second
	acceptPause    = 50 * time.Millisecond
)

// network is the executor's side of the pods' network: three ports, the same for all pods.
//
// A pod's first container reports what it can reach, with a secret that the contract never sees. That ties the
// pod's address to its listener. From then on a connection belongs to the contract that it comes from, before
// anything has been said on it, so a protocol needs no token of its own. A pod has no capability with which to
// forge its address.
type network struct {
	// The pods' policy allows calls and reports, and not closed.
	calls, reports, closed net.Listener

	mu        sync.Mutex
	bySecret  map[string]*podListener
	byAddress map[netip.Addr]*podListener
	reporting map[netip.Addr]int
}

// openNetwork listens on three ports from first, or on any three if first is 0.
func openNetwork(host string, first int) (*network, error) {
	var listeners [3]net.Listener
	for i := range listeners {
		port := first
		if first != 0 {
			port += i
		}
		var err error
		listeners[i], err = net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			for _, opened := range listeners[:i] {
				_ = opened.Close()
			}
			return nil, fmt.Errorf("listen for contracts' pods at --pod-ip and --contract-port: %w", err)
		}
	}
	n := &network{
		calls: listeners[0], reports: listeners[1], closed: listeners[2], bySecret: map[string]*podListener{},
		byAddress: map[netip.Addr]*podListener{}, reporting: map[netip.Addr]int{},
	}
	go acceptAll(n.calls, n.takeCall)
	go acceptAll(n.reports, n.takeReport)
	go acceptAll(n.closed, func(net.Conn) bool { return false })
	return n, nil
}

// close shuts the port closed last, so that no report is accepted that found it silent for that reason.
func (n *network) close() {
	n.mu.Lock()
	clear(n.bySecret)
	n.mu.Unlock()
	_, _, _ = n.calls.Close(), n.reports.Close(), n.closed.Close()
}

// acceptAll closes the connections that take does not keep.
func acceptAll(listener net.Listener, take func(net.Conn) (kept bool)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause) // the process is out of file descriptors
		case !take(conn):
			_ = conn.Close()
		}
	}
}

func source(conn net.Conn) netip.Addr {
	return conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
}

func (n *network) takeCall(conn net.Conn) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	pod := n.byAddress[source(conn)]
	if pod == nil {
		return false
	}
	select {
	case pod.waiting <- conn:
		return true
	default:
		return false
	}
}

func (n *network) takeReport(conn net.Conn) bool {
	from := source(conn)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.reporting[from] >= maxReports {
		return false
	}
	n.reporting[from]++
	go func() {
		defer func() { _ = conn.Close() }()
		_ = conn.SetDeadline(time.Now().Add(reportTimeout)) // it fails only where the read does
		var report launch.Report
		if json.NewDecoder(io.LimitReader(conn, maxReportBytes)).Decode(&report) == nil && n.admit(from, report) {
			_, _ = io.WriteString(conn, launch.Accepted) // without it the pod fails, which its watch shows
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.reporting[from]--
		if n.reporting[from] == 0 {
			delete(n.reporting, from)
		}
	}()
	return true
}

// admit lets a pod's contract start, if the pod has found itself isolated.
func (n *network) admit(from netip.Addr, report launch.Report) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	pod := n.bySecret[report.Secret]
	if pod == nil {
		return false
	}
	delete(n.bySecret, report.Secret)
	var fault string
	switch {
	case !report.Isolated:
		fault = "a contract's pod reached a port that its NetworkPolicy must close; " +
			"the policy is missing, another allows more, or the cluster's network plugin does not enforce it"
	case report.Address != from.String():
		fault = "a contract's pod reached the executor under another address than its own; " +
			"no proxy, service mesh or address translation may lie between them"
	default:
		// An earlier pod with this address has ended, though its watch may not show that yet.
		pod.address, n.byAddress[from] = from, pod
		return true
	}
	pod.refused <- &runtime.StartError{Code: codeNotIsolated, Err: errors.New("no contract is run, since " + fault)}
	return false
}

// podListener gets the connections of one pod.
type podListener struct {
	network *network
	secret  string
	// address is set once the pod is admitted. The network's mutex guards it.
	address netip.Addr
	// refused says why the pod's report was not accepted.
	refused chan error
	waiting chan net.Conn
	closing sync.Once
}

// listen returns the listener of a new pod, and the check that opens it.
func (n *network) listen(patience time.Duration) (*podListener, launch.Check) {
	pod := &podListener{
		network: n, secret: rand.Text(), refused: make(chan error, 1), waiting: make(chan net.Conn, backlog),
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.bySecret[pod.secret] = pod
	return pod, launch.Check{
		Report: n.reports.Addr().String(), Closed: n.closed.Addr().String(), Secret: pod.secret, Patience: patience,
	}
}

func (l *podListener) Addr() net.Addr { return l.network.calls.Addr() }

func (l *podListener) Accept() (net.Conn, error) {
	if conn, open := <-l.waiting; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *podListener) Close() error {
	l.closing.Do(func() {
		n := l.network
		n.mu.Lock()
		delete(n.bySecret, l.secret)
		if n.byAddress[l.address] == l {
			delete(n.byAddress, l.address)
		}
		n.mu.Unlock()
		close(l.waiting)
		for conn := range l.waiting {
			_ = conn.Close()
		}
	})
	return nil
}
