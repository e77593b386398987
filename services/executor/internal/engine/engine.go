// Package engine turns admitted transactions into blocks. It decides nothing itself: it tells the
// scheduler in package sched what has happened, and does what the scheduler answers. That package
// explains the words: job, lane, batch, attempt, settle.
//
// One goroutine ticks, and one writes to the store. Each batch, abort and scan has its own.
package engine

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/machine"
	"github.com/indenture/indenture/services/executor/internal/sched"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// Config holds the settings for contracts that fail.
type Config struct {
	MaxAttempts int            `env:"INDENTURE_MAX_ATTEMPTS" default:"3" help:"Attempts at a transaction that meets recoverable failures."`
	Breaker     breaker.Config `embed:""`
}

// Check says which setting is out of range.
func (c Config) Check() error {
	if c.MaxAttempts < 1 {
		return errors.New("--max-attempts must be at least 1")
	}
	return c.Breaker.Check()
}

// Parts are what an engine works with.
type Parts struct {
	Chain       *chain.Chain
	Interpreter *interpret.Interpreter
	Containers  contract.Runner
	Votes       *quorum.VoteCollector
	Machine     machine.Machine
	// Quotas may be nil.
	Quotas Quotas
	// Key signs the blocks.
	Key ed25519.PrivateKey
	// Entropy goes into every seed, and is never stored. So once a seed is erased, not even Key gives its salts.
	Entropy [32]byte
	// NextKey, if set, returns the newest of the executor's keys once a transaction has replaced Key.
	NextKey func(ledger.ExecutorKeys) (ed25519.PrivateKey, error)
	// ExecutionTimeout is how long one call of a contract may take.
	ExecutionTimeout time.Duration
	// CheckInvariants makes the scheduler check its whole state at every step. It is for tests.
	CheckInvariants bool
}

// Engine serves one term of the executor. It is safe for concurrent use.
type Engine struct {
	parts   Parts
	log     *slog.Logger
	clock   ledgerClock
	metrics *metrics
	key     atomic.Pointer[ed25519.PrivateKey]

	ctx        context.Context
	stop       context.CancelCauseFunc
	goroutines *machine.Group
	wakeWriter chan struct{}

	// mu guards the fields below. It also makes checking an attempt's reads and applying its writes one step.
	mu        sync.Mutex
	scheduler *sched.Scheduler
	jobs      jobIndex
	// recalls holds for each contract a channel that is closed to take back the calls that wait for it.
	recalls map[string]chan struct{}
	// nextStore is closed once the writer has stored the jobs asked for so far. It is nil if there are none.
	nextStore chan struct{}
}

// ErrStopped means that the term has ended. What became of a job is then known to the next one.
var ErrStopped = errors.New("the executor has stopped")

// New returns an engine that has taken up the stored pending transactions. Run must be called.
func New(ctx context.Context, config Config, parts Parts, env service.Env) (*Engine, error) {
	pending, err := parts.Chain.Store.Pending(ctx)
	if err != nil {
		return nil, err
	}
	if parts.Quotas == nil {
		parts.Quotas = noQuotas{}
	}
	tip := parts.Chain.Tip()
	e := &Engine{
		parts: parts, log: env.Log, goroutines: machine.NewGroup(parts.Machine), wakeWriter: make(chan struct{}, 1),
		jobs: newJobIndex(), recalls: map[string]chan struct{}{},
	}
	e.scheduler = sched.New(sched.Config{
		MaxAttempts: config.MaxAttempts, Breaker: config.Breaker,
		ExecutionTimeout: parts.ExecutionTimeout, CheckInvariants: parts.CheckInvariants,
	}, tip.Rules, len(tip.Validators) > 0)
	e.key.Store(&parts.Key)
	e.clock.start(env.Now, tip.Head.Time)
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.metrics = newMetrics(env.Metrics, e)
	parts.Chain.OnOutage = func(err error) {
		e.log.Warn("Postgres is unavailable; the commit will be tried again", "error", err)
	}
	if err := e.restore(ctx, pending); err != nil {
		e.stop(err)
		return nil, err
	}
	return e, nil
}

// Run works until ctx ends or a commit fails. All that was not durable by then is forgotten.
func (e *Engine) Run(ctx context.Context) error {
	e.goroutines.Go(func() {
		e.parts.Machine.Wait(machine.Forever, ctx.Done(), e.ctx.Done())
		e.stop(ctx.Err()) // only the first cause counts
	})
	e.goroutines.Go(e.tickAlways)
	e.stop(e.writeAlways())

	e.mu.Lock()
	cause := context.Cause(e.ctx) // whoever takes the lock after this sees it, and starts nothing
	e.mu.Unlock()
	e.goroutines.Wait()
	return cause
}

// Now returns the ledger's time.
func (e *Engine) Now() time.Time { return e.clock.now() }

// latest opens a snapshot of all that is settled, and returns its rules.
func (e *Engine) latest() (*state.Snapshot, ledger.Rules) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.parts.Chain.State.Latest(), e.scheduler.Rules()
}
