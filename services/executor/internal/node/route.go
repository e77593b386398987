package node

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/platform/problem"
)

// Route says who serves the ledger, for work that does not come by HTTP.
type Route struct {
	// Lasts ends when another does.
	Lasts context.Context
	// Host is empty if this node does. Otherwise it and Ports are the active executor's.
	Host  string
	Ports []string
}

// AdvertisePorts tells standbys of the ports that this node has besides its API's. Call it before Run.
func (n *Node) AdvertisePorts(ports []string) { n.ports = ports }

// AwaitRoute waits for a route as long as an HTTP request would.
func (n *Node) AwaitRoute(ctx context.Context) (Route, error) {
	var timeout <-chan time.Time
	for {
		via, changed, _ := n.router.current()
		if via.handler != nil {
			return Route{Lasts: via.ctx}, nil
		}
		if via.holder != nil && !via.paused {
			return Route{Lasts: via.ctx, Host: via.holder.Hostname(), Ports: via.ports}, nil
		}
		if timeout == nil {
			timeout = time.After(n.router.patience())
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-ctx.Done():
		}
		return Route{}, problem.Unavailable("no executor is active right now; try again")
	}
}
