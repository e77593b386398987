package host

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"

	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/internal/sleep"
)

const maxDebuggers = 64

// debugger lets a program that the contract's author runs stand in for its container. The program
// can be restarted with the same environment; while none is connected, the container has the calls.
type debugger struct {
	endpoint *endpoint
	address  string
	// pool is set while a program is connected. The host's mutex guards it.
	pool *pool
	// holders has, for each account that was given the token, a check that it may still debug. The
	// host's mutex guards it.
	holders map[string]func(context.Context) error
}

// debug returns the contract's debugger, which it opens unless it is open.
func (h *Host) debug(
	ctx context.Context, name, account string, allowed func(context.Context) error,
) (*debugger, error) {
	h.checkDebugger(ctx, name)
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ctx.Err() != nil:
		return nil, problem.Unavailable("%v", ErrClosed)
	case h.debuggers[name] != nil:
		h.debuggers[name].holders[account] = allowed
		return h.debuggers[name], nil
	case len(h.debuggers) == maxDebuggers:
		return nil, problem.New(http.StatusTooManyRequests, "too_many_debuggers", "at most %d contracts can be debugged at a time", maxDebuggers)
	}
	gate, err := h.newEndpoint(name)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &debugger{endpoint: gate, address: "http://" + listener.Addr().String()}
	d.holders = map[string]func(context.Context) error{account: allowed}
	gate.renew = func() *instance {
		in := (&pool{host: h, poolKey: poolKey{name: name}, debugged: true}).newInstance()
		if earlier := gate.instance.Swap(in); earlier != nil {
			earlier.stop()
		}
		go h.attend(d, in)
		return in
	}
	gate.serve(listener, d.address)
	h.debuggers[name] = d
	go func() {
		for sleep.For(h.ctx, recheckInterval) {
			if h.checkDebugger(h.ctx, name) != d {
				return
			}
		}
	}()
	return d, nil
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
			h.stopDebugging(name)
			return nil
		}
	}
	return d
}

// attend sends the contract's calls to a connected program for as long as it stays.
func (h *Host) attend(d *debugger, in *instance) {
	select {
	case <-in.connected:
	case <-in.ctx.Done():
		return
	}
	p := in.pool
	if !p.admit(in) {
		return
	}
	h.mu.Lock()
	if d.endpoint.instance.Load() == in {
		d.pool = p
	}
	h.mu.Unlock()
	h.log.Info("a debugger has the contract's calls", "contract", p.name)

	<-in.stream.broken
	h.mu.Lock()
	if d.pool == p {
		d.pool = nil
	}
	h.mu.Unlock()
	p.mu.Lock()
	p.closed = true
	p.turnAway(errPoolClosed)
	p.mu.Unlock()
	lost := failure(codeConnectionLost, "the program that stood in for %s has stopped", p.name)
	lost.Incident = in.incident
	in.lose(lost)
}

// stopDebugging voids the debugger's token, and hangs up on its program.
func (h *Host) stopDebugging(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if d := h.debuggers[name]; d != nil {
		delete(h.debuggers, name)
		d.endpoint.close()
		if in := d.endpoint.instance.Load(); in != nil {
			in.stop()
		}
	}
}
