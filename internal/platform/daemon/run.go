package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/sleep"
)

// Listening is the message under which a program logs its url and metrics_url.
const Listening = "listening"

const databaseRetry = time.Second

// Config holds the settings that every `indenture serve` has.
type Config struct {
	Endpoint      `embed:""`
	MetricsListen string        `env:"INDENTURE_METRICS_LISTEN" default:"127.0.0.1:942${port_digit}" help:"Address of /metrics and of the health routes, over plain HTTP and without a key."`
	Drain         time.Duration `env:"INDENTURE_DRAIN" default:"0s" help:"How long to go on serving after SIGTERM, while a load balancer moves the callers to other replicas."`
	Logging       `embed:""`
}

// Program is what a process runs. Stop is called once its listener has drained.
type Program struct {
	Backend
	Metrics prometheus.Gatherer
	Stop    func()
	// Leave, if set, is called at the end of Drain, while the listener still takes requests.
	Leave func()
}

// Run runs one service until ctx ends. It waits for Postgres, which often starts at the same time.
func (c Config) Run(ctx context.Context, name string, open Opener) error {
	return c.RunProgram(ctx, name, func(ctx context.Context, log *slog.Logger, fail func(error)) (*Program, error) {
		for {
			instance, err := Start(ctx, name, open, log, fail)
			if err == nil {
				return &Program{
					Backend: instance, Metrics: instance.Metrics, Stop: instance.Stop, Leave: instance.Leave,
				}, nil
			}
			if !pgerror.IsUnavailable(err) || ctx.Err() != nil {
				return nil, err
			}
			log.Warn("waiting for Postgres", "service", name, "error", err)
			if !sleep.For(ctx, databaseRetry) {
				return nil, ctx.Err()
			}
		}
	})
}

// RunProgram listens, starts a program, and when ctx ends or the program fails stops both in order.
func (c Config) RunProgram(
	ctx context.Context, name string, start func(context.Context, *slog.Logger, func(error)) (*Program, error),
) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go PaceCollector(ctx)
	root := c.Logger(os.Stderr)
	slog.SetDefault(root)
	log := root.With("service", name)

	public, err := c.Bind()
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer func() { _ = public.Close() }()
	private, err := Endpoint{Listen: c.MetricsListen}.Bind()
	if err != nil {
		return fmt.Errorf("--metrics-listen: %w", err)
	}
	var front Front
	operations := http.NewServeMux()
	operations.Handle("/healthz", &front)
	operations.Handle("/readyz", &front)
	defer private.Serve(operations, log, fail).Stop()
	server := public.Serve(&front, log, fail)

	program, err := start(ctx, root, fail)
	if err != nil {
		server.Stop()
		return Outcome(ctx, err)
	}
	operations.Handle("/metrics", MetricsHandler(log, program.Metrics))
	front.Open(program)
	log.Info(Listening, "url", public.URL(), "metrics_url", private.URL()+"/metrics")

	<-ctx.Done()
	log.Info("stopping")
	if asked := Outcome(ctx, nil) == nil; asked && c.Drain > 0 {
		front.Drain()
		time.Sleep(c.Drain)
		if program.Leave != nil {
			program.Leave()
		}
	}
	server.Stop()
	program.Stop()
	return Outcome(ctx, nil)
}

// Outcome is what a program ends with: the failure that cancelled ctx, nothing if it was asked to
// stop, and otherwise err.
func Outcome(ctx context.Context, err error) error {
	switch cause := context.Cause(ctx); {
	case cause == nil:
		return err
	case errors.Is(cause, context.Canceled):
		return nil
	default:
		return cause
	}
}
