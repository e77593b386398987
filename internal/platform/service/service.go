// Package service is what the four services have in common as programs.
package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
)

// Env is what a service is given instead of reaching for globals.
type Env struct {
	Log *slog.Logger
	// Metrics adds the label service to all that is registered.
	Metrics prometheus.Registerer
	// Now is the product's clock. Fault tests step it.
	Now func() time.Time
}

// Service is returned by each service's Open, which connects and migrates but needs no other
// service to be up.
type Service interface {
	// Routes adds the service's API, authentication included, to a router from routing.NewRouter.
	Routes(router chi.Router)
	// Run does the background work until ctx ends, then releases all that Open took. It rides out
	// outages of Postgres and other services, and returns an error only where going on is wrong.
	Run(ctx context.Context) error
	// Ready says why the service cannot take requests yet.
	Ready(ctx context.Context) error
}

// Leaver is a service that gets requests from its own replicas, past any load balancer.
type Leaver interface {
	// Leave returns once they have stopped sending, so that the listener can close without cutting one off.
	Leave()
}
