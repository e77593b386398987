// Package events is the service that turns blocks into messages and delivers them: over SSE, in
// pages, and through durable subscriptions to NATS, files and webhooks.
package events

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/natsserver"
	"github.com/indenture/indenture/services/events/internal/notifier"
	"github.com/indenture/indenture/services/events/internal/rest"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/sse"
	"github.com/indenture/indenture/services/events/internal/store"
)

// Service implements service.Service.
type Service struct {
	server     *rest.Server
	nats       *natsserver.Server // nil unless it is embedded
	log        *slog.Logger
	endStreams context.CancelFunc
}

// Open connects to Postgres and migrates the service's schema.
func Open(ctx context.Context, config Config, env service.Env) (*Service, error) {
	scope, scopeErr := message.NewScope(config.FeedContracts, config.FeedTypes)
	if refusal, ok := errors.AsType[*problem.Problem](scopeErr); ok {
		scopeErr = fmt.Errorf("--feed-contracts or --feed-types: %s", refusal.Detail)
	}
	guard, guardErr := netguard.New("--webhook-allow", config.WebhookAllow)
	if err := errors.Join(config.settle(), scopeErr, guardErr); err != nil {
		return nil, err
	}
	pool, err := postgres.OpenPool(ctx, config.DatabaseURL, "events")
	if err != nil {
		return nil, err
	}
	source := client.New(config.ExecutorURL, config.ServiceToken)
	shares := share.New(pool.ReadConnections(), env.Metrics)
	streams := access.NewStreams(source, config.MaxStreams, shares.Usage, env.Metrics)
	owners := access.NewOwners(source)
	inspect := func(block *ledger.Block) {
		streams.Inspect(block)
		owners.Inspect(block)
	}
	messages, err := feed.Open(ctx, source, store.New(pool), feed.Options{
		Scope: scope, Inspect: inspect,
		Retention: store.Retention{Age: time.Duration(config.FeedMaxAge), Bytes: int64(config.FeedMaxSize)},
	}, env)
	s := &Service{log: env.Log}
	if err == nil && config.NATSListen != "" {
		s.nats, err = natsserver.Start(config.NATSListen, config.NATSDir, env.Log)
		if err == nil {
			config.NATSURL = s.nats.URL
		}
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	sinks := &sink.Sinks{
		Files: config.FeedFiles, NATSURL: config.NATSURL, NATSPrefix: config.NATSPrefix, Guard: guard, Now: env.Now,
		Log: env.Log,
	}
	s.server = &rest.Server{
		Ledger: source, Feed: messages, Streams: streams, Tickets: access.NewTickets(pool.Pool, env.Now),
		Writes: idempotency.New(pool.Pool, env.Now), Shares: shares,
		Pool: pool, Sinks: sinks, Notifier: notifier.New(pool.Pool, messages, sinks, owners, config.DeliveryLease,
			env), Now: env.Now,
		Owners: owners, SSE: sse.NewServer(messages, config.StallTimeout, env.Metrics),
		StallTimeout: config.StallTimeout,
	}
	s.server.Running, s.endStreams = context.WithCancel(context.Background())
	return s, nil
}

// Routes implements service.Service.
func (s *Service) Routes(router chi.Router) { s.server.Routes(router) }

// Run implements service.Service.
func (s *Service) Run(ctx context.Context) error {
	defer s.server.Pool.Close()
	defer s.server.Ledger.Close()
	var group sync.WaitGroup
	group.Go(func() { s.server.Feed.Run(ctx) })
	group.Go(func() { s.server.Notifier.Run(ctx) })
	group.Go(func() { s.renewTickets(ctx) })
	<-ctx.Done()
	s.endStreams()
	s.server.Links.Wait()
	group.Wait()
	if s.nats != nil {
		s.nats.Stop()
	}
	return nil
}

// Ready implements service.Service.
func (s *Service) Ready(ctx context.Context) error {
	if err := s.server.Feed.Ready(); err != nil {
		return err
	}
	return s.server.Pool.Ping(ctx)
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
