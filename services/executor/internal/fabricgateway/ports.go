package fabricgateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/executor/internal/node"
)

// Listening is the message under which each address is logged.
const Listening = "serving the Fabric Gateway"

const (
	// routeWait outlasts a change of executor, so that a client that connects meanwhile is served.
	routeWait  = 10 * time.Second
	retryPause = 100 * time.Millisecond
)

// RouteFunc says who serves the ledger now. It waits a while if nobody does.
type RouteFunc func(context.Context) (node.Route, error)

// Ports takes connections for as long as the process runs. It gives each to the term that is being served or, on a
// standby, relays it to the active executor. A connection ends with its term, so its client finds the next one.
type Ports struct {
	log         *slog.Logger
	route       RouteFunc
	tls         *tls.Config
	listeners   []net.Listener
	connections *connections
	metrics     *metrics
	server      atomic.Pointer[server]
}

// Listen binds the addresses, of which there may be none. The caller must call Run.
func Listen(config Config, route RouteFunc, env service.Env) (*Ports, error) {
	secure, err := config.loadTLS(env.Now())
	if err != nil {
		return nil, err
	}
	p := &Ports{log: env.Log, route: route, tls: secure}
	p.connections = newConnections(env.Log, maxUnproven, maxPartialBytes)
	for _, address := range config.Listen {
		listener, err := daemon.Endpoint{Listen: address}.Bind()
		if err != nil {
			p.close()
			return nil, fmt.Errorf("--fabric-listen: %w", err)
		}
		p.listeners = append(p.listeners, listener)
	}
	if p.IsOn() {
		p.metrics = newMetrics(env.Metrics, p.connections)
	}
	return p, nil
}

// IsOn reports whether the operator has asked for the Fabric Gateway.
func (p *Ports) IsOn() bool { return len(p.listeners) > 0 }

// Addresses returns those that are bound.
func (p *Ports) Addresses() (addresses []string) {
	for _, listener := range p.listeners {
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Numbers returns the ports that are bound, for standbys to relay to.
func (p *Ports) Numbers() (numbers []string) {
	for _, listener := range p.listeners {
		numbers = append(numbers, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return numbers
}

// Run takes connections until ctx ends. It then ends the streams, and returns once the other requests under way
// have their answers. So the term should outlast it.
func (p *Ports) Run(ctx context.Context) {
	var running sync.WaitGroup
	for port, listener := range p.listeners {
		p.log.Info(Listening, "address", listener.Addr().String())
		running.Go(func() {
			for {
				accepted, err := listener.Accept()
				if errors.Is(err, net.ErrClosed) {
					return
				} else if err != nil {
					p.log.Warn("the Fabric Gateway cannot take a connection", "error", err)
					sleep.For(ctx, retryPause)
					continue
				}
				c := p.connections.add(accepted, port)
				running.Go(func() { p.dispatch(ctx, c) })
			}
		})
	}
	<-ctx.Done()
	p.close()
	running.Wait()
	if s := p.server.Load(); s != nil {
		s.drain()
	}
}

func (p *Ports) close() {
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
}

// dispatch closes the connection, unless a term takes it.
func (p *Ports) dispatch(ctx context.Context, c *connection) {
	for deadline := time.Now().Add(routeWait); ; {
		route, err := p.route(ctx)
		if s := p.server.Load(); err == nil && route.Host == "" && s != nil && s.take(c) {
			return
		}
		if err == nil && route.Host != "" {
			err = p.relay(ctx, c, route)
			if err == nil {
				break
			}
		}
		if time.Now().After(deadline) {
			p.log.Warn("no executor takes a Fabric application's connection", "error", err)
			break
		}
		if !sleep.For(ctx, retryPause) {
			break
		}
	}
	_ = c.Close()
}
