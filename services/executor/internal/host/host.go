// Package host is the executor's side of the contract protocol, and looks after the containers.
//
// A pool holds the instances of one image under one contract's name. An instance is a running
// program with an endpoint of its own. An exchange is one line of calls that an instance has yet
// to end. The host says what went wrong; retries and the circuit breaker are its caller's.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// ErrClosed is Run's error once Supervise's context has ended. It is no call's failure.
var ErrClosed = fmt.Errorf("the executor is stopping its contracts: %w", context.Canceled)

// Host runs contracts for one term of an executor.
type Host struct {
	config  Config
	owner   Owner
	log     *slog.Logger
	now     func() time.Time
	metrics *metrics

	sockets    *sockets
	containers *containers
	logs       *logs

	ctx       context.Context
	stop      context.CancelFunc
	lives     sync.WaitGroup // of instances; added to under mu
	instances atomic.Int64
	incidents atomic.Uint64

	mu        sync.RWMutex
	pools     map[poolKey]*pool
	debuggers map[string]*debugger
}

// New touches neither Docker nor the disk. Supervise must be called, since it also cleans up.
func New(config Config, env service.Env, owner Owner) (*Host, error) {
	if err := config.Complete(); err != nil {
		return nil, err
	}
	if owner.TokenKey == nil {
		return nil, errors.New("the host needs a key for connection tokens")
	}
	h := &Host{
		config: config, owner: owner, log: env.Log, now: env.Now, metrics: newMetrics(env.Metrics),
		sockets: newSockets(config.SocketDir, owner), logs: newLogs(int(config.ContractLogKB << 10)),
		pools: map[poolKey]*pool{}, debuggers: map[string]*debugger{},
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	var err error
	h.containers, err = newContainers(&h.config, owner, h.sockets, h.log)
	return h, err
}

// Run implements contract.Runner.
func (h *Host) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	return h.run(ctx, poolKey{name: target.Name, imageHash: target.ImageHash}, target, run)
}

// Aside returns a runner for replays. Its containers take no live call, so it cannot cost one its
// attempt, and they go soon after their last use.
func (h *Host) Aside() contract.Runner { return aside{h} }

type aside struct{ host *Host }

func (a aside) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	return a.host.run(ctx, poolKey{name: target.Name, imageHash: target.ImageHash, aside: true}, target, run)
}

func (h *Host) run(ctx context.Context, key poolKey, target *ledger.Contract, run contract.Run) error {
	for len(run.Calls) > 0 {
		x := newExchange(ctx, run)
		if err := h.place(key, target, x); err != nil {
			return err
		}
		if err := x.execute(); err != nil {
			return err
		}
		// The values are out of date for the calls that remain, which read through the executor.
		run.Calls, run.Values = run.Calls[len(x.calls):], nil
	}
	return nil
}

// place finds an instance for an exchange, and waits if it must.
func (h *Host) place(key poolKey, target *ledger.Contract, x *exchange) error {
	for {
		if err := x.ctx.Err(); err != nil {
			return err
		}
		if h.ctx.Err() != nil {
			return ErrClosed
		}
		if isClosed(x.recall) {
			return contract.ErrRecalled
		}
		if h.config.Debug {
			h.checkDebugger(x.ctx, target.Name)
		}
		if err := h.pool(key, target).place(target, x); !errors.Is(err, errPoolClosed) {
			return err
		}
	}
}

func (h *Host) pool(key poolKey, target *ledger.Contract) *pool {
	h.mu.RLock()
	p := h.pools[key]
	// A replay's candidate has no version number, and is not for the debugger.
	if d := h.debuggers[target.Name]; d != nil && d.pool != nil && target.Version != 0 {
		p = d.pool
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

// enter counts one more life to wait for at the end, unless that has come.
func (h *Host) enter() bool {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.ctx.Err() != nil {
		return false
	}
	h.lives.Add(1)
	return true
}

// shortID is unique enough for the names of containers and folders.
func shortID() string { return strings.ToLower(rand.Text()[:10]) }
