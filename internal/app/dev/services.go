package dev

import (
	"cmp"
	"context"
	"net/http"
	_ "net/http/pprof" // on the default mux, which only a hidden flag serves
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/gateway"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/copier"
	"github.com/indenture/indenture/services/events"
	"github.com/indenture/indenture/services/executor"
	"github.com/indenture/indenture/services/registry"
)

// front hands each request to its service within the process.
type front struct {
	*gateway.Gateway
	metrics   http.Handler
	profiling bool
}

func (f front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/metrics":
		f.metrics.ServeHTTP(w, r)
	case f.profiling && strings.HasPrefix(r.URL.Path, "/debug/pprof/"):
		http.DefaultServeMux.ServeHTTP(w, r)
	default:
		f.Gateway.ServeHTTP(w, r)
	}
}

func (s *stack) startServices(ctx context.Context, guardMetrics bool) (daemon.Backend, error) {
	ledger, err := s.startExecutor(ctx)
	if err != nil {
		return nil, err
	}
	gatewayMetrics := prometheus.NewRegistry()
	gatherers := []prometheus.Gatherer{gatewayMetrics, ledger.Metrics}
	services := gateway.Services{Executor: ledger}
	s.Events.NATSDir = cmp.Or(s.Events.NATSDir, filepath.Join(s.dev.Dir, "nats"))
	for _, follower := range []struct {
		name    string
		open    daemon.Opener
		backend *daemon.Backend
	}{
		{"registry", daemon.Configured(registry.Open, registry.Config{
			DatabaseURL: s.Database, ExecutorURL: s.executorURL, ServiceToken: s.serviceToken,
			Options: registry.Options{ImageHostAllow: append([]string{"localhost"}, s.Registry.ImageHostAllow...)},
		}), &services.Registry},
		{"events", daemon.Configured(events.Open, events.Config{
			DatabaseURL: s.Database, ExecutorURL: s.executorURL, ServiceToken: s.serviceToken, Options: s.Events,
		}), &services.Events},
		{"copier", daemon.Configured(copier.Open, copier.Config{
			DatabaseURL: s.Database, ExecutorURL: s.executorURL, ServiceToken: s.serviceToken, KeysDir: s.dev.Dir,
			Options:      s.Copier,
			WebhookAllow: s.Events.WebhookAllow,
		}), &services.Copier},
	} {
		instance, err := daemon.Start(ctx, follower.name, follower.open, s.log, s.fail)
		if err != nil {
			return nil, err
		}
		s.onStop(instance.Stop)
		*follower.backend, gatherers = instance, append(gatherers, instance.Metrics)
	}
	metrics := daemon.MetricsHandler(s.log, gatherers...)
	if guardMetrics {
		metrics = auth.Require(client.New(s.executorURL, s.serviceToken))(metrics)
	}
	return front{gateway.New(services, s.log, gatewayMetrics), metrics, s.Profiling}, nil
}

// startExecutor returns once it is ready, so that the other services never find it missing.
func (s *stack) startExecutor(ctx context.Context) (*daemon.Instance, error) {
	private, err := daemon.Endpoint{Listen: "127.0.0.1:0"}.Bind()
	if err != nil {
		return nil, err
	}
	s.executorURL = private.URL()
	var entry daemon.Front
	defer s.onStop(private.Serve(&entry, s.log, s.fail).Stop)

	config := s.Executor
	config.DatabaseURL, config.ServiceToken, config.KeysDir, config.AdvertiseURL = s.Database, s.serviceToken,
		s.dev.Dir, s.executorURL
	config.Host.Processes, config.Host.Debug = s.contracts.Commands, true
	config.KeepsOwnerKeys = true
	open := func(ctx context.Context, env service.Env) (service.Service, error) {
		opened, err := executor.Open(ctx, config, env)
		if err == nil {
			s.fabricAddresses = opened.FabricAddresses()
		}
		return opened, err
	}
	instance, err := daemon.Start(ctx, "executor", open, s.log, s.fail)
	if err != nil {
		return nil, err
	}
	s.onStop(instance.Stop)
	entry.Open(instance)
	return instance, await(ctx, instance)
}
