// Package registry is the service that admits and catalogues accounts, contracts and privacy
// groups. It turns requests into transactions, which the executor judges by the ledger's own
// rules, and it keeps the groups' payloads.
package registry

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/registry/internal/catalog"
	"github.com/indenture/indenture/services/registry/internal/payloads"
	"github.com/indenture/indenture/services/registry/internal/rest"
)

const (
	followPause   = 250 * time.Millisecond
	sweepInterval = time.Minute
)

// Config holds the registry's settings.
type Config struct {
	DatabaseURL     string `env:"INDENTURE_DATABASE_URL" required:"" help:"Postgres connection URL."`
	ExecutorURL     string `env:"INDENTURE_EXECUTOR_URL" required:"" help:"The executor's address."`
	ServiceToken    string `env:"INDENTURE_SERVICE_TOKEN" required:"" help:"The secret with which services read from the executor."`
	ImageRepository string `env:"INDENTURE_IMAGE_REPOSITORY" placeholder:"REPO" help:"On Kubernetes, the executor's own. An image that is neither there nor in a registry is then refused."`
	Options         `embed:""`
}

// Options are the settings that dev offers too.
type Options struct {
	ImageHostAllow []string `env:"INDENTURE_IMAGE_HOST_ALLOW" placeholder:"RANGE" help:"Loopback or link-local addresses at which images may be looked up, such as localhost. dev allows localhost."`
}

// Service is one replica of the registry.
type Service struct {
	env      service.Env
	pool     *postgres.Pool
	shares   *share.Shares
	ledger   *client.Client
	engine   *docker.Client
	guard    *netguard.Guard
	catalog  *catalog.Catalog
	payloads *payloads.Store

	imageRepository string
}

// Open connects to Postgres and migrates the registry's schema.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	guard, err := netguard.New("--image-host-allow", config.ImageHostAllow)
	if err != nil {
		return nil, err
	}
	guard.AllowPrivate = true // where a company's own image registry is
	if config.ImageRepository != "" {
		if err := image.CheckRepository(config.ImageRepository); err != nil {
			return nil, fmt.Errorf("--image-repository: %w", err)
		}
	}
	engine, err := docker.New()
	if err != nil {
		return nil, err
	}
	pool, err := postgres.OpenPool(ctx, config.DatabaseURL, "registry")
	if err != nil {
		return nil, err
	}
	s := &Service{env: env, pool: pool, engine: engine, guard: guard, imageRepository: config.ImageRepository,
		ledger: client.New(config.ExecutorURL, config.ServiceToken)}
	s.payloads = payloads.New(pool, s.ledger, env.Now)
	s.shares = share.New(pool.ReadConnections(), env.Metrics)
	s.shares.Usage.Watch(s.payloads.Largest)
	s.catalog = catalog.New(pool, s.ledger, s.payloads.Erase, env.Metrics)
	return s, nil
}

// Routes implements service.Service.
func (s *Service) Routes(router chi.Router) {
	rest.Mount(router, rest.Parts{
		Ledger: s.ledger, Engine: s.engine, ImageHosts: image.Guarded(s.guard, http.ProxyFromEnvironment),
		Catalog: s.catalog, Payloads: s.payloads, Shares: s.shares, Now: s.env.Now,
		ImageRepository: s.imageRepository,
	})
}

// Run implements service.Service.
func (s *Service) Run(ctx context.Context) error {
	var jobs errgroup.Group
	jobs.Go(func() error { return s.repeat(ctx, "follow the ledger", followPause, s.catalog.Follow) })
	jobs.Go(func() error { return s.repeat(ctx, "sweep payloads", sweepInterval, s.payloads.Sweep) })
	_ = jobs.Wait() // each ends only with ctx
	s.ledger.Close()
	s.pool.Close()
	return s.engine.Close()
}

// repeat logs an outage once, and not on every try.
func (s *Service) repeat(ctx context.Context, job string, pause time.Duration, run func(context.Context) error) error {
	for logged := ""; ; {
		if err := run(ctx); err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			s.env.Log.Warn("cannot "+job+"; trying again", "error", err)
		}
		if !sleep.For(ctx, pause) {
			return ctx.Err()
		}
	}
}

// Ready implements service.Service.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.pool.Ping(ctx); err != nil {
		return err
	}
	_, err := s.ledger.Info(ctx)
	return err
}
