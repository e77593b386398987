package host

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// exitGrace is how long to wait for a container's exit code after its connection has ended.
const exitGrace = 5 * time.Second

// instance is one running copy of a contract.
type instance struct {
	pool *pool
	// incident is in every failure that the instance causes.
	incident    uint64
	lowPriority bool
	// ctx ends when the instance is no longer wanted.
	ctx  context.Context
	stop context.CancelFunc

	accepted atomic.Bool
	// conn and features are set before connected is closed.
	connected chan struct{}
	conn      protocol.Conn
	features  protocol.Features

	strayMessages atomic.Int64

	// The pool's mutex guards these.
	deliveries map[string]*delivery
	reserved   bool // for a call that runs alone
	retired    bool
	shared     bool // it had several deliveries when it was retired
	idleSince  time.Time

	// lost is closed when the calls under way can no longer end, and cause says why.
	lost     chan struct{}
	loseOnce sync.Once
	cause    error
}

func (p *pool) newInstance() *instance {
	in := &instance{
		pool: p, incident: p.host.incidents.Add(1), deliveries: map[string]*delivery{},
		connected: make(chan struct{}), lost: make(chan struct{}),
	}
	in.ctx, in.stop = context.WithCancel(p.host.ctx)
	return in
}

// grow starts an instance, and returns once that instance has been removed.
func (p *pool) grow(image string, lowPriority bool) {
	h := p.host
	if err := h.trackInstance(); err != nil {
		p.failStart(err)
		return
	}
	defer h.running.Done()
	count := h.instances.Add(1)
	defer h.instances.Add(-1)
	in := p.newInstance()
	in.lowPriority = lowPriority
	defer in.stop()
	if limit := h.config.MaxContainers; count > int64(limit) {
		idle := h.longestIdle()
		if idle == nil {
			busy := failure(codeTooManyContainers, "all %d containers that the executor may have are busy", limit)
			p.failStart(in.report(busy))
			return
		}
		idle.pool.retire(idle)
	}
	// A write may take longer than a call, so that the call's time-out comes first and names the cause.
	server, err := h.openEndpoint(p.poolKey, 2*h.config.ExecutionTimeout)
	if err != nil {
		p.failStart(in.report(startFailure(err)))
		return
	}
	defer server.Close()
	server.current.Store(in)
	output := h.logs.open(logName{p.name, p.owner}, server.token, h.now)
	began := time.Now()
	running, err := h.startContainer(in.ctx, runtime.Spec{
		Contract: p.name, Image: image, ImageHash: p.imageHash, Limits: h.config.limits(), LowPriority: lowPriority,
		StartupTimeout: h.config.StartupTimeout, Serve: server.Serve, Output: output,
		DialsTCP: server.dialsTCP, Chaincode: p.peer.mode, Scratch: p.scratch,
	})
	if err != nil {
		p.failStart(in.report(startFailure(err)))
		return
	}
	h.metrics.containers.Inc()
	defer h.metrics.containers.Dec()
	defer running.Remove()
	if err := in.awaitConnection(running); err != nil {
		p.failStart(err)
		return
	}
	h.metrics.starts.Observe(time.Since(began).Seconds())
	h.log.Debug("contract started", "contract", p.name, "took", time.Since(began))
	admitted := p.admit(in)
	if !admitted {
		<-in.lost
		p.failStart(in.cause)
		return
	}
	in.watch(running, output)
}

func (in *instance) awaitConnection(running *runtime.Container) error {
	timer := time.NewTimer(time.Until(running.ConnectBy))
	defer timer.Stop()
	select {
	case <-in.connected:
		return nil
	case <-running.Exited:
		failed := in.crash(running, "at its start")
		// An image that was made for another system may never have met a read-only root.
		if in.pool.protocol != ledger.ProtocolNative && !in.pool.scratch && !running.Exit.OutOfMemory {
			failed.Message += "; if it writes to its working folder, it needs --scratch"
		}
		return in.report(failed)
	case <-in.lost:
		return in.cause
	case <-timer.C:
		return in.report(failure(runtime.CodeStartupTimeout,
			"%s did not connect within %s", in.pool.name, in.pool.host.config.StartupTimeout))
	case <-in.pool.host.ctx.Done(): // the instance's own also ends when it is lost, which has a cause
		return ErrClosed
	}
}

// watch returns when the instance has ended, or is no longer wanted.
func (in *instance) watch(running *runtime.Container, output *output) {
	defer in.lose(ErrClosed)
	select {
	case <-in.ctx.Done():
		return
	case <-running.Exited:
	case <-in.conn.Broken():
	}
	if in.ctx.Err() != nil {
		return
	}
	in.pool.retire(in)
	output.Unthrottle()
	select {
	case <-running.Exited:
		in.lose(in.report(in.crash(running, "during the call")))
	case <-time.After(exitGrace):
		lost := failure(codeConnectionLost, "%s closed or stopped reading its stream of calls", in.pool.name)
		in.lose(in.report(lost))
	case <-in.ctx.Done():
		if in.pool.host.ctx.Err() == nil {
			in.pool.host.log.Info("contract ended with no call under way", "contract", in.pool.name)
		}
	}
}

func (in *instance) crash(running *runtime.Container, when string) *contract.Failure {
	code, cause := codeCrashed, ""
	if running.Exit.OutOfMemory {
		code = codeOutOfMemory
		cause = fmt.Sprintf(", out of memory at its limit of %d MB", in.pool.host.config.ContractMemoryMB)
	}
	return failure(code, "%s ended %s with exit code %d%s; `indenture logs %[1]s` shows its owner what it printed",
		in.pool.name, when, running.Exit.Code, cause)
}

// report records one of the instance's failures, and returns it as an error.
func (in *instance) report(failed *contract.Failure) error {
	h := in.pool.host
	if h.ctx.Err() != nil {
		return ErrClosed
	}
	failed.Incident = in.incident
	h.logs.note(logName{in.pool.name, in.pool.owner}, h.now(), failed)
	if in.pool.confidential && failed.Code == protocol.CodeViolation { // it may quote what the contract sent
		failed = in.pool.withoutDetail(failed, failed.Code)
	}
	if !in.pool.replay {
		h.metrics.failures.WithLabelValues(failed.Code).Inc()
		h.log.Warn("contract failed", "contract", in.pool.name, "code", failed.Code, "message", failed.Message)
	}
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
