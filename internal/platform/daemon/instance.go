package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/reqcheck"
	"github.com/indenture/indenture/internal/platform/routing"
	"github.com/indenture/indenture/internal/platform/service"
)

// Opener is a service's Open with its settings filled in.
type Opener func(ctx context.Context, env service.Env) (service.Service, error)

// Configured makes an Opener of a service's Open.
func Configured[C any, S service.Service](open func(context.Context, C, service.Env) (S, error), config C) Opener {
	return func(ctx context.Context, env service.Env) (service.Service, error) { return open(ctx, config, env) }
}

// Instance is a running service, and a Backend.
type Instance struct {
	http.Handler
	Metrics prometheus.Gatherer

	name    string
	log     *slog.Logger
	service service.Service
	cancel  context.CancelFunc
	stopped chan struct{}
	reason  atomic.Value // why it was last not ready
}

// Start opens a service and runs it until Stop. It calls fail if the service gives up before that.
func Start(ctx context.Context, name string, open Opener, log *slog.Logger, fail func(error)) (*Instance, error) {
	metrics := prometheus.NewRegistry()
	env := service.Env{
		Log:     log.With("service", name),
		Metrics: prometheus.WrapRegistererWith(prometheus.Labels{"service": name}, metrics),
		Now:     time.Now,
	}
	opened, err := open(ctx, env)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	router := routing.NewRouter(env.Log, env.Metrics)
	router.Use(reqcheck.New())
	opened.Routes(router)

	// The service must outlive ctx, to answer the requests that are under way when it ends.
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	i := &Instance{Handler: router, Metrics: metrics, name: name, log: env.Log, service: opened, cancel: cancel,
		stopped: make(chan struct{})}
	go func() {
		defer close(i.stopped)
		switch err := opened.Run(running); {
		case err == nil || errors.Is(err, context.Canceled):
		case running.Err() == nil:
			fail(fmt.Errorf("%s: %w", name, err))
		default:
			i.log.Error("did not stop cleanly", "error", err)
		}
	}()
	return i, nil
}

// Ready keeps the reason for the log, because it may name hosts and databases.
func (i *Instance) Ready(ctx context.Context) error {
	err := i.service.Ready(ctx)
	if err == nil {
		i.reason.Store("")
		return nil
	}
	previous := i.reason.Swap(err.Error())
	if previous != err.Error() {
		i.log.Info("not ready", "reason", err)
	}
	return problem.Unavailable("the %s service is not ready; its log says why", i.name)
}

// Leave passes the word on to a service that is a service.Leaver.
func (i *Instance) Leave() {
	if leaver, prepares := i.service.(service.Leaver); prepares {
		leaver.Leave()
	}
}

// Stop ends the service and waits for it.
func (i *Instance) Stop() {
	i.cancel()
	<-i.stopped
}
