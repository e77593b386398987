package host

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/services/executor/internal/contract"
)

const (
	// exitGrace is how long a program that has hung up may take to show its exit code.
	exitGrace = 5 * time.Second
	// maxVoidMessages is how many messages for no call an instance may send. Each costs the executor time.
	maxVoidMessages = 10_000
)

// instance is one running program of a contract.
type instance struct {
	pool *pool
	// incident is in every failure that the instance causes.
	incident uint64
	demoted  bool
	// ctx ends when the instance is no longer wanted.
	ctx  context.Context
	stop context.CancelFunc

	// These are set before connected is closed.
	connected chan struct{}
	claimed   atomic.Bool
	stream    *stream
	features

	voidMessages atomic.Int64

	// The pool's mutex guards these.
	exchanges map[string]*exchange
	reserved  bool // for a call that runs alone
	retired   bool
	shared    bool
	idleSince time.Time

	// lost is closed when the calls under way can no longer end, and cause says why.
	lost     chan struct{}
	loseOnce sync.Once
	cause    error
}

// features are what a contract asked for when it connected.
type features struct {
	prefetch, runs bool
	concurrency    int
}

func (p *pool) newInstance() *instance {
	in := &instance{
		pool: p, incident: p.host.incidents.Add(1), exchanges: map[string]*exchange{},
		connected: make(chan struct{}), lost: make(chan struct{}),
	}
	in.ctx, in.stop = context.WithCancel(p.host.ctx)
	return in
}

// grow starts an instance and stays with it until it has been removed.
func (p *pool) grow(image string, demoted bool) {
	h := p.host
	if !h.enter() {
		p.failStart(ErrClosed)
		return
	}
	defer h.lives.Done()
	defer h.instances.Add(-1)
	in := p.newInstance()
	in.demoted = demoted
	defer in.stop()
	if h.instances.Add(1) > int64(h.config.MaxContainers) && !h.evict() {
		p.failStart(in.report(failure(codeTooManyContainers, "all %d containers that the executor may have are busy", h.config.MaxContainers)))
		return
	}
	gate, err := h.newEndpoint(p.name)
	if err != nil {
		p.failStart(in.report(startFailure(err)))
		return
	}
	defer gate.close()
	gate.instance.Store(in)
	output := h.logs.open(p.name, gate.token, h.now)
	began := time.Now()
	running, err := h.runtime(p.imageHash).start(in.ctx, launch{poolKey: p.poolKey, image: image, endpoint: gate, output: output, demoted: demoted})
	if err != nil {
		p.failStart(in.report(startFailure(err)))
		return
	}
	h.metrics.containers.Inc()
	defer h.metrics.containers.Dec()
	defer running.remove()
	if err := in.awaitConnection(running); err != nil {
		p.failStart(err)
		return
	}
	h.metrics.starts.Observe(time.Since(began).Seconds())
	h.log.Debug("contract started", "contract", p.name, "took", time.Since(began))
	if !p.admit(in) {
		<-in.lost
		p.failStart(in.cause)
		return
	}
	in.watch(running, output)
}

func (in *instance) awaitConnection(running *program) error {
	timer := time.NewTimer(time.Until(running.connectBy))
	defer timer.Stop()
	select {
	case <-in.connected:
		return nil
	case <-running.exited:
		return in.report(in.crash(running, "at its start"))
	case <-in.lost:
		return in.cause
	case <-timer.C:
		return in.report(failure(codeStartupTimeout, "%s did not connect within %s", in.pool.name, in.pool.host.config.StartupTimeout))
	case <-in.ctx.Done():
		return ErrClosed
	}
}

// watch returns when the instance has ended or should.
func (in *instance) watch(running *program, output *output) {
	defer in.lose(ErrClosed)
	select {
	case <-in.ctx.Done():
		return
	case <-running.exited:
	case <-in.stream.broken:
	}
	if in.ctx.Err() != nil {
		return
	}
	in.pool.retire(in)
	output.hurry()
	select {
	case <-running.exited:
		in.lose(in.report(in.crash(running, "during the call")))
	case <-time.After(exitGrace):
		in.lose(in.report(failure(codeConnectionLost, "%s closed or stopped reading its stream of calls", in.pool.name)))
	case <-in.ctx.Done():
		if in.pool.host.ctx.Err() == nil {
			in.pool.host.log.Info("contract ended with no call under way", "contract", in.pool.name)
		}
	}
}

func (in *instance) crash(running *program, when string) *contract.Failure {
	code, cause := codeCrashed, ""
	if running.exit.OutOfMemory {
		code, cause = codeOutOfMemory, fmt.Sprintf(", out of memory at its limit of %d MB", in.pool.host.config.ContractMemoryMB)
	}
	return failure(code, "%s ended %s with exit code %d%s; `indenture logs %[1]s` shows its owner what it printed",
		in.pool.name, when, running.exit.Code, cause)
}

// report records one of the instance's failures, and returns it as an error.
func (in *instance) report(failed *contract.Failure) error {
	h := in.pool.host
	if h.ctx.Err() != nil {
		return ErrClosed
	}
	failed.Incident = in.incident
	if !in.pool.aside {
		h.metrics.failures.WithLabelValues(failed.Code).Inc()
		h.log.Warn("contract failed", "contract", in.pool.name, "code", failed.Code, "message", failed.Message)
	}
	h.logs.note(in.pool.name, h.now(), failed)
	return failed
}

// lose ends the instance and all calls in it. The first cause counts.
func (in *instance) lose(cause error) {
	in.loseOnce.Do(func() {
		in.pool.retire(in)
		in.cause = cause
		close(in.lost)
		in.stop()
	})
}

func (in *instance) isLost() bool { return isClosed(in.lost) }

// violate ends the instance for a breach of the protocol that belongs to no single call.
func (in *instance) violate(format string, args ...any) {
	if in.ctx.Err() == nil {
		in.lose(in.report(failure(codeViolation, format, args...)))
	}
}

func (in *instance) countVoid() {
	if in.voidMessages.Add(1) == maxVoidMessages {
		in.violate("%s sent %d messages that belong to no call", in.pool.name, maxVoidMessages)
	}
}
