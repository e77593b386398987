package executor

import (
	"context"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// A standby takes over within leaseDuration and one leaseInterval of the holder's last renewal.
const (
	leaseInterval = 500 * time.Millisecond
	leaseDuration = 2500 * time.Millisecond
)

// node is what an executor and a validator have in common: a database that only the holder of its
// lease may write.
type node struct {
	env          service.Env
	store        *pgstore.Store
	advertiseURL string
	router       router
	// serve does one term's work, and gives the router its routes once it can take requests.
	serve func(ctx context.Context, env service.Env, t *term) error
}

// Routes implements service.Service.
func (n *node) Routes(routes chi.Router) { routes.Handle("/*", &n.router) }

// Ready implements service.Service.
func (n *node) Ready(context.Context) error { return n.router.ready() }

// Run implements service.Service. It keeps asking for the lease, and serves a term while it has it.
func (n *node) Run(ctx context.Context) error {
	defer n.store.Close()
	ticker := time.NewTicker(leaseInterval)
	defer ticker.Stop()
	var current *term
	fatal := make(chan error, 1)
	defer func() {
		current.end()
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseInterval)
		defer cancel()
		_ = n.store.ReleaseLease(releasing) // it runs out anyway
	}()
	for {
		asked := time.Now()
		lease, err := n.holdLease(ctx)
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

func (n *node) holdLease(ctx context.Context) (pgstore.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*leaseDuration)
	defer cancel()
	return n.store.HoldLease(ctx, n.advertiseURL, leaseDuration)
}
