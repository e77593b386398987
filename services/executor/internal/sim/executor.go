package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// executor is one process, which serves one term.
type executor struct {
	*process
	world *world
	ctx   context.Context
	stop  context.CancelFunc
	// crashed cuts it off from the store and from its callers, while its goroutines wind down.
	crashed bool

	chain      *chain.Chain
	votes      *quorum.VoteCollector
	engine     *engine.Engine
	containers *containers
	admitter   *admit.Admitter // nil until it serves
}

func (w *world) startExecutor() {
	x := &executor{process: w.newProcess(), world: w}
	x.ctx, x.stop = context.WithCancel(w.ctx)
	w.active = x
	x.Go(func() {
		x.sleep(0, 100*time.Millisecond)
		err := x.serve()
		stopped := x.ctx.Err() != nil
		x.stop()
		w.tell("a term has ended: %v", err)
		refused := errors.Is(err, chain.ErrFenced) || errors.Is(err, chain.ErrWrongParent)
		if expected := stopped || errors.Is(err, chain.ErrUnavailable) || refused && x != w.active; !expected {
			w.fail(Soundness, "a term ended by itself: %v", err)
		}
		if x == w.active && w.ctx.Err() == nil {
			w.startExecutor()
		}
	})
}

func (x *executor) serve() (err error) {
	w := x.world
	x.chain, err = chain.Open(x.ctx, connection{w.database, x}, ledgerID, w.cacheBytes)
	if err != nil {
		return err
	}
	x.chain.Machine = x
	x.votes = quorum.NewVoteCollector(x.chain, x)
	x.containers = newContainers(w, x.process)
	x.engine, err = engine.New(x.ctx, w.config, engine.Parts{
		Chain: x.chain, Interpreter: w.interpreter, Containers: x.containers, Votes: x.votes,
		Machine: x, Key: executorKey, ExecutionTimeout: w.executionTimeout, CheckInvariants: true,
	}, service.Env{Log: slog.New(executorLog{x}), Metrics: noMetrics{}, Now: x.wallClock})
	if err != nil {
		return err
	}
	x.admitter = &admit.Admitter{Chain: x.chain, Interpreter: w.interpreter, Engine: x.engine, NewNonce: w.newNonce}
	w.tell("an executor serves from block %d", x.chain.Tip().Head.Num)
	return x.engine.Run(x.ctx)
}

func (x *executor) isServing() bool { return x.admitter != nil && x.ctx.Err() == nil }

func (x *executor) crash() {
	x.crashed, x.frozenUntil = true, 0
	x.stop()
}

// failOver starts another executor. The old one is not told, and goes on for a while.
func (w *world) failOver() {
	old := w.active
	if w.deposed != nil {
		w.deposed.crash()
	}
	w.deposed = old
	if w.chance(0.5) {
		old.frozenUntil = w.elapsed + w.between(0, time.Second)
	}
	w.startExecutor()
	w.outside.Go(func() {
		w.outside.Wait(w.between(0, 3*time.Second), old.ctx.Done())
		old.stop()
	})
}

// anyExecutor is where a request goes. Some still reach a deposed one.
func (w *world) anyExecutor() *executor {
	if w.deposed != nil && w.deposed.isServing() && w.chance(0.5) {
		return w.deposed
	}
	return w.active
}

func (x *executor) describePending() string {
	if !x.isServing() {
		return "; no executor serves"
	}
	return fmt.Sprintf("; pending: %+v", x.engine.ListPending("", 0, 3))
}

// executorLog tells the executor's log to the world's story. An error in it must have a cause in the world.
type executorLog struct{ *executor }

func (l executorLog) Enabled(_ context.Context, level slog.Level) bool {
	return l.world.trace != nil || level >= slog.LevelError
}

func (l executorLog) Handle(_ context.Context, record slog.Record) error {
	line, hasError := record.Message, false
	for attr := range record.Attrs {
		line += " " + attr.String()
		hasError = hasError || attr.Key == "error"
	}
	l.world.tell("log: %s", line)
	if record.Level >= slog.LevelError && hasError && l.executor == l.world.active {
		l.world.fail(Soundness, "the executor logged: %s", line)
	}
	return nil
}

func (l executorLog) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l executorLog) WithGroup(string) slog.Handler      { return l }

// noMetrics spares each term a registry, which starts goroutines.
type noMetrics struct{}

func (noMetrics) Register(prometheus.Collector) error  { return nil }
func (noMetrics) MustRegister(...prometheus.Collector) {}
func (noMetrics) Unregister(prometheus.Collector) bool { return true }
