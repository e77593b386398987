package host

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const (
	maxDebuggers = 64
	// recheckInterval is how often to check that the accounts with a debugger's token may still use it.
	recheckInterval = time.Second
)

// debugger lets a process that the contract's author runs stand in for the container. The process can be
// restarted with the same environment. While none is connected, the container gets the calls.
type debugger struct {
	endpoint *endpoint
	settings *DebugSettings
	// pool is set while a process is connected. The host's mutex guards it.
	pool *pool
	// holders has, for each account that was given the token, a check that it may still debug. The
	// host's mutex guards it.
	holders map[string]func(context.Context) error
}

// DebugSettings are what a process needs to connect as a contract's debugger.
type DebugSettings struct {
	Address  string `json:"address"`
	Contract string `json:"contract"`
	Token    string `json:"token"`
}

// CanDebug reports whether the host's settings allow debuggers.
func (h *Host) CanDebug() bool { return h.config.Debug }

// StartDebugging opens the contract's debugger, unless it is open. The debugger is stopped as soon as allowed
// returns a problem, because the account has its token. The caller checks CanDebug first.
func (h *Host) StartDebugging(
	ctx context.Context, target *ledger.Contract, account string, allowed func(context.Context) error,
) (*DebugSettings, error) {
	name := target.Name
	h.checkDebugger(ctx, name)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ctx.Err() != nil:
		return nil, problem.Unavailable("%v", ErrClosed)
	case h.debuggers[name] != nil:
		h.debuggers[name].holders[account] = allowed
		return h.debuggers[name].settings, nil
	case len(h.debuggers) == maxDebuggers:
		return nil, problem.New(http.StatusTooManyRequests, "too_many_debuggers",
			"at most %d contracts can be debugged at a time", maxDebuggers)
	}
	server, err := h.openEndpoint(poolKey{name: name, protocol: ledger.ProtocolNative}, 0)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	settings := &DebugSettings{Contract: name, Address: "http://" + listener.Addr().String(), Token: server.token}
	d := &debugger{endpoint: server, settings: settings}
	d.holders = map[string]func(context.Context) error{account: allowed}
	server.newInstance = func() *instance {
		key := poolKey{name: name, owner: target.Owner, confidential: target.Confidential}
		in := (&pool{host: h, poolKey: key, debugged: true}).newInstance()
		earlier := server.current.Swap(in)
		if earlier != nil {
			earlier.stop()
		}
		go h.serveDebugger(d, in)
		return in
	}
	server.Serve(listener, settings.Address)
	h.debuggers[name] = d
	go func() {
		for sleep.For(h.ctx, recheckInterval) {
			remaining := h.checkDebugger(h.ctx, name)
			if remaining != d {
				return
			}
		}
	}()
	return settings, nil
}

// checkDebugger stops a contract's debugger if anyone who has its token may no longer use it. It
// returns the debugger that stays, if any.
func (h *Host) checkDebugger(ctx context.Context, name string) *debugger {
	h.mu.RLock()
	d := h.debuggers[name]
	var checks []func(context.Context) error
	if d != nil {
		checks = slices.Collect(maps.Values(d.holders))
	}
	h.mu.RUnlock()
	for _, allowed := range checks {
		if err := allowed(ctx); problem.StatusOf(err) != 0 {
			h.log.Info("a debugger's token is void", "contract", name, "reason", err)
			h.StopDebugging(name)
			return nil
		}
	}
	return d
}

// serveDebugger sends the contract's calls to a process for as long as it stays connected.
func (h *Host) serveDebugger(d *debugger, in *instance) {
	select {
	case <-in.connected:
	case <-in.ctx.Done():
		return
	}
	p := in.pool
	admitted := p.admit(in)
	if !admitted {
		return
	}
	h.mu.Lock()
	if d.endpoint.current.Load() == in {
		d.pool = p
	}
	h.mu.Unlock()
	h.log.Info("a debugger has the contract's calls", "contract", p.name)

	<-in.conn.Broken()
	h.mu.Lock()
	if d.pool == p {
		d.pool = nil
	}
	h.mu.Unlock()
	p.mu.Lock()
	p.closed = true
	p.failWaiting(errPoolClosed)
	p.mu.Unlock()
	lost := failure(codeConnectionLost, "the program that stood in for %s has stopped", p.name)
	lost.Incident = in.incident
	in.lose(lost)
}

// StopDebugging invalidates the debugger's token, and disconnects its process.
func (h *Host) StopDebugging(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d := h.debuggers[name]; d != nil {
		delete(h.debuggers, name)
		d.endpoint.Close()
		if in := d.endpoint.current.Load(); in != nil {
			in.stop()
		}
	}
}
