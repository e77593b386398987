// Package engine turns admitted transactions into blocks.
//
// A job is one transaction on its way. It queues in the lane of the first contract that it calls.
// The lane packs jobs into runs, which execute in parallel, each on a snapshot. An attempt whose
// reads still hold is settled, which gives it its place in the ledger; any other goes back to its
// lane. One goroutine commits whatever has settled, as soon as its last commit has ended.
package engine

import (
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/breaker"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/quorum"
	"github.com/indenture/indenture/services/executor/internal/state"
	"github.com/indenture/indenture/services/executor/internal/store"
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
	Box         *quorum.Box
	// Key signs the blocks.
	Key ed25519.PrivateKey
	// ExecutionTimeout is the longest that a writer gives way to a starving job.
	ExecutionTimeout time.Duration
}

// Engine serves one term of the executor. It is safe for concurrent use.
type Engine struct {
	config  Config
	parts   Parts
	log     *slog.Logger
	clock   clock
	metrics *metrics

	ctx        context.Context
	stop       context.CancelCauseFunc
	goroutines sync.WaitGroup // added to under mu, or by one of them
	wakeCommit chan struct{}

	mu          sync.Mutex
	jobs        map[ledger.Hash]*Job // all that are not yet durable
	marks       map[store.Mark]*Job
	load        load
	lanes       map[laneKey]*lane
	runs        map[*run]struct{}
	dryRuns     map[*run]struct{}
	waiting     map[*Job]struct{}
	reserving   []*run
	gates       map[string]*gate
	uncommitted uncommitted
	parking     parking
	accepted    uint64
	// settledBytes counts the receipts of this term.
	settledBytes int64
	// rules are those of the settled state.
	rules ledger.Rules
	// guarding is set while the settled state has validators.
	guarding bool
	// redefined and rescheduled tell the periodic work that a contract or a schedule has changed.
	redefined, rescheduled bool
	// contractChanges counts the changes to contracts in this term.
	contractChanges int
	// holding and oldestDue are what the scheduler last found: the held actions by due key, and the
	// time of the earliest action that is due.
	holding   map[string]*Hold
	oldestDue time.Time
}

// ErrStopped means that the term has ended. What became of a job is then known to the next one.
var ErrStopped = errors.New("the executor has stopped")

// New returns an engine that has taken up the stored pending transactions. Run must be called.
func New(ctx context.Context, config Config, parts Parts, env service.Env) (*Engine, error) {
	parked, err := parts.Chain.Store.Parked(ctx)
	if err != nil {
		return nil, err
	}
	tip := parts.Chain.Tip()
	e := &Engine{
		config: config, parts: parts, log: env.Log, dryRuns: map[*run]struct{}{}, wakeCommit: make(chan struct{}, 1),
		jobs: map[ledger.Hash]*Job{}, marks: map[store.Mark]*Job{}, load: load{byContract: map[string]int{}, bytesByContract: map[string]int{}},
		lanes: map[laneKey]*lane{}, runs: map[*run]struct{}{}, waiting: map[*Job]struct{}{}, gates: map[string]*gate{},
		rules: tip.Rules, guarding: len(tip.Validators) > 0, rescheduled: true,
	}
	e.clock.start(env.Now, tip.Head.Time)
	e.ctx, e.stop = context.WithCancelCause(context.Background())
	e.metrics = newMetrics(env.Metrics, e)
	parts.Chain.Writer.OnOutage = func(err error) { e.log.Warn("Postgres is unavailable; the commit will be tried again", "error", err) }
	e.restore(ctx, parked)
	return e, nil
}

// Run works until ctx ends or a commit fails. All that was not durable by then is forgotten.
func (e *Engine) Run(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { e.stop(ctx.Err()) })()
	e.goroutines.Go(e.tendAlways)
	e.goroutines.Go(e.scheduleAlways)
	e.stop(e.commitAlways())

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
	return e.parts.Chain.State.Latest(), e.rules
}

// spawn starts a goroutine that Run waits for, unless the term has ended. The caller holds mu.
func (e *Engine) spawn(work func()) {
	if e.ctx.Err() == nil {
		e.goroutines.Go(work)
	}
}
