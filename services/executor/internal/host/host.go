// Package host keeps pools of running contracts, gives them calls, and supervises them.
//
// A pool holds the instances of one image under one contract's name. An instance is one running copy of
// the contract: a container, which a runtime starts, and its connection, which a protocol serves. A delivery
// is the calls that go to an instance in one message. The host reports what went wrong. Retries and the
// circuit breaker are its caller's job.
package host

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// ErrClosed is Run's error once Supervise's context has ended. It is no call's failure.
var ErrClosed = fmt.Errorf("the executor is stopping its contracts: %w", context.Canceled)

// Parts are what a host is made of.
type Parts struct {
	Protocols map[ledger.Protocol]protocol.Protocol
	// Runtimes are in order of preference: an image runs on the first that can run it.
	Runtimes []runtime.Runtime
	// Ledger is the issuer of connection tokens, and TokenKey signs them.
	Ledger   string
	TokenKey *rsa.PrivateKey
}

// Host runs contracts for one term of an executor.
type Host struct {
	config  Config
	parts   Parts
	log     *slog.Logger
	now     func() time.Time
	metrics *metrics
	logs    *logs

	ctx       context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup // counts the goroutines of instances; add to it only under mu
	instances atomic.Int64
	incidents atomic.Uint64

	mu        sync.RWMutex
	pools     map[poolKey]*pool
	debuggers map[string]*debugger
}

// New starts nothing. The caller must run Supervise, which also cleans up.
func New(config Config, env service.Env, parts Parts) (*Host, error) {
	if err := config.Complete(); err != nil {
		return nil, err
	}
	if parts.TokenKey == nil {
		return nil, errors.New("the host needs a key for connection tokens")
	}
	h := &Host{
		config: config, parts: parts, log: env.Log, now: env.Now, metrics: newMetrics(env.Metrics),
		logs:  newLogs(int(config.ContractLogKB << 10)),
		pools: map[poolKey]*pool{}, debuggers: map[string]*debugger{},
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h, nil
}

// Run implements contract.Runner.
func (h *Host) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	return h.run(ctx, keyOf(target, false), target, run)
}

// ForReplays returns a runner with containers of its own, so that a replay cannot crash a live call.
// Those containers are removed soon after their last use.
func (h *Host) ForReplays() contract.Runner { return replayRunner{h} }

type replayRunner struct{ host *Host }

func (r replayRunner) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	return r.host.run(ctx, keyOf(target, true), target, run)
}

// ForQueries returns a runner with containers of its own, so that a query or a dry run can neither
// take a transaction's place in a container nor crash it.
func (h *Host) ForQueries() contract.Runner { return queryRunner{h} }

type queryRunner struct{ host *Host }

func (r queryRunner) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	key := keyOf(target, false)
	key.query = true
	return r.host.run(ctx, key, target, run)
}

func (h *Host) run(ctx context.Context, key poolKey, target *ledger.Contract, run contract.Run) error {
	for len(run.Calls) > 0 {
		d := newDelivery(ctx, run)
		d.Target = target
		if key.protocol == ledger.ProtocolFabric {
			key.peer, d.Calls = forOnePeer(d.Calls)
		}
		if err := h.place(key, target, d); err != nil {
			return err
		}
		if err := d.execute(); err != nil {
			return err
		}
		// The prefetched values are now out of date, so the remaining calls read through the executor.
		run.Calls, run.Values = run.Calls[len(d.Calls):], nil
	}
	return nil
}

// place finds an instance for a delivery, and waits if it must.
func (h *Host) place(key poolKey, target *ledger.Contract, d *delivery) error {
	for {
		if err := d.ctx.Err(); err != nil {
			return err
		}
		if h.ctx.Err() != nil {
			return ErrClosed
		}
		if isClosed(d.recall) {
			return contract.ErrRecalled
		}
		if h.config.Debug {
			h.checkDebugger(d.ctx, target.Name)
		}
		err := h.pool(key, target).place(target, d)
		if !errors.Is(err, errPoolClosed) {
			return err
		}
	}
}

func (h *Host) pool(key poolKey, target *ledger.Contract) *pool {
	h.mu.RLock()
	p := h.pools[key]
	// A replay's candidate has no version number, and is not for the debugger. Nor is another protocol.
	debuggable := target.Version != 0 && key.protocol == ledger.ProtocolNative
	if debug := h.debuggers[target.Name]; debug != nil && debug.pool != nil && debuggable {
		p = debug.pool
	}
	h.mu.RUnlock()
	if p != nil {
		return p
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pools[key] == nil {
		h.pools[key] = &pool{host: h, poolKey: key}
	}
	return h.pools[key]
}

func (h *Host) allPools() []*pool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return slices.Collect(maps.Values(h.pools))
}

// trackInstance makes shutDown wait for one more instance. It fails once the host is closed.
func (h *Host) trackInstance() error {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.ctx.Err() != nil {
		return ErrClosed
	}
	h.running.Add(1)
	return nil
}

func (h *Host) startContainer(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	for _, candidate := range h.parts.Runtimes {
		if candidate.CanRun(spec.ImageHash) {
			return candidate.Start(ctx, spec)
		}
	}
	return nil, fmt.Errorf("no runtime can run the image %s", spec.ImageHash)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
