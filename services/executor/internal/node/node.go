// Package node is what an executor and a validator have in common: a database that only the holder of
// its lease may write, and the routing of requests to that holder.
package node

import (
	"context"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// A standby takes over within leaseDuration and one LeaseInterval of the holder's last renewal.
const (
	LeaseInterval = 500 * time.Millisecond
	leaseDuration = 2500 * time.Millisecond
)

const (
	// leavingMark follows the address in the lease of a holder that is about to stop.
	leavingMark = "#leaving"
	// portsMark comes before that, with the holder's further ports. An older standby takes it for a fragment.
	portsMark = "#ports="
	// leaveNotice covers the holder's next renewal, a standby's next look, and the requests then on their way.
	leaveNotice = 4 * LeaseInterval
)

// Node is one process that competes for a database's lease.
type Node struct {
	env          service.Env
	store        *pgstore.Store
	advertiseURL string
	ports        []string
	router       router
	serve        ServeFunc
	// holding is set while the node has the lease, and leaving once it is about to stop.
	holding, leaving atomic.Bool
}

// ServeFunc does one term's work. It calls Term.Open once it can take requests.
type ServeFunc func(ctx context.Context, env service.Env, t *Term) error

// New returns a node that standbys reach at advertiseURL, if it is not empty.
func New(env service.Env, store *pgstore.Store, advertiseURL string, serve ServeFunc) *Node {
	return &Node{env: env, store: store, advertiseURL: advertiseURL, serve: serve}
}

// Holder returns the active executor's address, and a context that ends when it loses the lease.
// The address is nil unless this node stands by.
func (n *Node) Holder() (context.Context, *url.URL) {
	current, _, _ := n.router.current()
	return current.ctx, current.holder
}

// Routes implements service.Service.
func (n *Node) Routes(routes chi.Router) { routes.Handle("/*", &n.router) }

// Ready implements service.Service.
func (n *Node) Ready(context.Context) error { return n.router.ready() }

// Run implements service.Service. It keeps asking for the lease, and serves a term while it has it.
func (n *Node) Run(ctx context.Context) error {
	defer n.store.Close()
	ticker := time.NewTicker(LeaseInterval)
	defer ticker.Stop()
	var current *Term
	fatal := make(chan error, 1)
	defer func() {
		current.end()
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), LeaseInterval)
		defer cancel()
		_ = n.store.ReleaseLease(releasing) // it runs out anyway
	}()
	for {
		asked := time.Now()
		lease, err := n.HoldLease(ctx)
		n.holding.Store(lease.Held)
		switch {
		case err != nil:
			n.router.setReason(err)
		case !lease.Held:
			if current != nil {
				n.env.Log.Warn("another executor has taken over; standing by", "url", lease.URL)
			}
			current.stop()
			n.router.forwardTo(lease.URL, asked.Add(leaseDuration))
			current = current.end()
		default:
			if current.isOver(lease.Epoch) {
				current.end()
				current = n.beginTerm(ctx, fatal)
			}
			n.router.extend(asked.Add(leaseDuration))
		}
		select {
		case <-ctx.Done():
			return nil
		case err := <-fatal:
			return err
		case <-ticker.C:
		}
	}
}

// HoldLease takes or renews the lease if it can, and says who has it.
func (n *Node) HoldLease(ctx context.Context) (pgstore.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*leaseDuration)
	defer cancel()
	address := n.advertiseURL
	if address != "" && len(n.ports) > 0 {
		address += portsMark + strings.Join(n.ports, ",")
	}
	if address != "" && n.leaving.Load() {
		address += leavingMark
	}
	return n.store.HoldLease(ctx, address, leaseDuration)
}

// Leave implements service.Leaver. The lease tells standbys to keep their requests for the next holder.
func (n *Node) Leave() {
	n.leaving.Store(true)
	if n.holding.Load() && n.advertiseURL != "" {
		time.Sleep(leaveNotice)
	}
}
