// Package events is the service that turns blocks into messages and delivers them: over SSE, in
// pages, and through durable subscriptions to NATS, files and webhooks.
package events

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/idempotency"
	"github.com/indenture/indenture/internal/ledgerclient"
	"github.com/indenture/indenture/internal/postgres"
	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/rest"
	"github.com/indenture/indenture/services/events/internal/store"
)

// Service implements service.Service.
type Service struct {
	pool       *pgxpool.Pool
	server     *rest.Server
	log        *slog.Logger
	endStreams context.CancelFunc
}

// Open connects to Postgres and migrates the service's schema.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	scope, err := message.NewScope(config.FeedContracts, config.FeedTypes)
	if err != nil {
		return nil, fmt.Errorf("what the feed keeps: %w", err)
	}
	origins, err := rest.ParseOrigins(config.CORSOrigins)
	if err != nil {
		return nil, err
	}
	pool, err := postgres.Open(ctx, config.DatabaseURL, "events")
	if err != nil {
		return nil, err
	}
	source := ledgerclient.New(config.ExecutorURL, config.ServiceToken)
	streams := access.NewStreams(source, cmp.Or(config.MaxStreams, defaultMaxStreams))
	messages, err := feed.Open(ctx, source, store.New(pool), feed.Options{
		Scope: scope, Inspect: streams.Inspect,
		Retention: store.Retention{Age: time.Duration(config.FeedMaxAge), Bytes: int64(config.FeedMaxSize)},
	}, env)
	if err != nil {
		pool.Close()
		return nil, err
	}
	running, endStreams := context.WithCancel(context.Background())
	return &Service{pool: pool, log: env.Log, endStreams: endStreams, server: &rest.Server{
		Ledger: source, Feed: messages, Streams: streams, Tickets: access.NewTickets(pool, env.Now),
		Writes: idempotency.New(pool, env.Now), Origins: origins, Metrics: rest.NewMetrics(env.Metrics, streams),
		StallTimeout: cmp.Or(config.StallTimeout, defaultStallTimeout), Running: running,
	}}, nil
}

// Routes implements service.Service.
func (s *Service) Routes(router chi.Router) { s.server.Routes(router) }

// Run implements service.Service.
func (s *Service) Run(ctx context.Context) error {
	defer s.pool.Close()
	defer s.server.Ledger.Close()
	var group sync.WaitGroup
	group.Go(func() { s.server.Feed.Run(ctx) })
	group.Go(func() { s.renewTickets(ctx) })
	<-ctx.Done()
	s.endStreams()
	group.Wait()
	return nil
}

// Ready implements service.Service.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.server.Feed.Ready(); err != nil {
		return err
	}
	return s.pool.Ping(ctx)
}

func (s *Service) renewTickets(ctx context.Context) {
	ticker := time.NewTicker(access.RenewInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if err := s.server.Tickets.Renew(ctx, s.server.Streams); err != nil && ctx.Err() == nil {
				s.log.Warn("cannot renew tickets", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
