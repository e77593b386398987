// Package gateway puts the services behind one address, beside the specification and the pages.
// In `indenture dev` the services are handlers in the same process; in `serve gateway`, proxies.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/routing"
)

// Services are what the gateway routes to.
type Services struct{ Executor, Registry, Events, Copier daemon.Backend }

// Gateway is a daemon.Backend. It checks no key: each service does.
type Gateway struct {
	services Services
	routes   []route
	site     http.Handler
}

type route struct {
	prefix  string
	service daemon.Backend
}

// New returns a gateway that adds its own metrics to a registry.
func New(services Services, log *slog.Logger, metrics prometheus.Registerer) *Gateway {
	site := routing.NewRouter(log.With("service", "gateway"),
		prometheus.WrapRegistererWith(prometheus.Labels{"service": "gateway"}, metrics))
	siteRoutes(site, &dashboard{executor: services.Executor})
	return &Gateway{services: services, site: site, routes: []route{
		{"/v1/accounts", services.Registry},
		{"/v1/contracts", services.Registry},
		{"/v1/groups", services.Registry},
		{"/v1/organisations", services.Registry},
		{"/v1/proposals", services.Registry},
		{"/v1/events", services.Events},
		{"/v1/subscriptions", services.Events},
		{"/v1/follows", services.Copier},
		{"/v1/venues", services.Copier},
		{"/v1/usage/registry", services.Registry},
		{"/v1/usage/events", services.Events},
		{"/v1/usage/copier", services.Copier},
		{"/v1/", services.Executor},
	}}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, route := range g.routes {
		if strings.HasPrefix(r.URL.Path, route.prefix) {
			route.service.ServeHTTP(w, r)
			return
		}
	}
	g.site.ServeHTTP(w, r)
}

// Ready names a service that is not: the executor first, since the others wait for it.
func (g *Gateway) Ready(ctx context.Context) error {
	for _, service := range []daemon.Backend{
		g.services.Executor, g.services.Registry, g.services.Events, g.services.Copier,
	} {
		if err := service.Ready(ctx); err != nil {
			return err
		}
	}
	return nil
}
