// Package validator follows an executor's chain and checks every block on a state of its own. While
// its account has the role it also votes on guarded calls and cosigns checkpoints; without, it is a
// replica.
package validator

import (
	"context"
	"crypto/ed25519"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

const (
	// retryPause follows a request that the executor did not answer.
	retryPause      = 250 * time.Millisecond
	warningInterval = 30 * time.Second
)

// Parts are what a validator works with.
type Parts struct {
	Chain       *chain.Chain
	Interpreter *interpret.Interpreter
	Containers  contract.Runner
	Executor    *client.Client
	// Account and Key are empty on a replica that has none.
	Account string
	Key     ed25519.PrivateKey
	// MaySign is closed once the chain is known to hold all that this key has signed before.
	MaySign <-chan struct{}
	// Progress, if set, hears how far the first catching up has come.
	Progress func(block, head int64)
}

// Validator serves one term.
type Validator struct {
	Parts
	env service.Env

	caughtUp     chan struct{}
	catchUp      func()
	executorHead atomic.Int64
	// executorIrreversible is only the executor's word, and decides nothing but what to send it.
	executorIrreversible atomic.Int64
	cosigned             chan string // the newest that is yet to be checked
	ballots              ballots
	// awaitsPurge is set while parts have come erased, and their erasure has not.
	awaitsPurge atomic.Bool
	warnings    sync.Map // a *rate.Sometimes for each trouble
}

// New returns a validator whose chain was just opened.
func New(parts Parts, env service.Env) *Validator {
	v := &Validator{Parts: parts, env: env, caughtUp: make(chan struct{}), cosigned: make(chan string, 1)}
	v.catchUp = sync.OnceFunc(func() { close(v.caughtUp) })
	gauge := func(name, help string, value func() int64) {
		promauto.With(env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: "indenture_validator_" + name, Help: help},
			func() float64 { return float64(value()) })
	}
	gauge("head_block", "The newest block that this validator has checked and stored.", func() int64 {
		return v.Chain.Tip().Head.Num
	})
	gauge("lag_blocks", "How far this validator is behind the executor.", func() int64 {
		return max(0, v.executorHead.Load()-v.Chain.Tip().Head.Num)
	})
	return v
}

// CaughtUp is closed once the validator has every block that there was when it began.
func (v *Validator) CaughtUp() <-chan struct{} { return v.caughtUp }

// Run works until ctx ends, a block cannot be stored, or one is wrong, which gives a *check.Fault.
func (v *Validator) Run(ctx context.Context) error {
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return v.follow(ctx) })
	tasks.Go(func() error { return v.finalizeAlways(ctx) })
	if v.Key != nil {
		tasks.Go(func() error { return v.voteAlways(ctx) })
		tasks.Go(func() error { return v.cosignAlways(ctx) })
	}
	return tasks.Wait()
}

// awaitMembership returns a tip at which the validator has caught up and is in the set.
func (v *Validator) awaitMembership(ctx context.Context) (chain.Tip, bool) {
	for _, condition := range []<-chan struct{}{v.caughtUp, v.MaySign} {
		select {
		case <-condition:
		case <-ctx.Done():
		}
	}
	tip, isMember := v.Chain.Await(ctx, func(tip chain.Tip) bool {
		i := slices.IndexFunc(tip.Validators, func(member ledger.Validator) bool { return member.Name == v.Account })
		if i >= 0 && !tip.Validators[i].PublicKey.Equal(keyfile.Public(v.Key)) {
			v.warn("the account votes with another key than this validator's", nil)
			return false
		}
		return i >= 0
	})
	return tip, isMember && ctx.Err() == nil
}

// warn logs a trouble now and then, however often it repeats.
func (v *Validator) warn(trouble string, err error) {
	sometimes, _ := v.warnings.LoadOrStore(trouble, &rate.Sometimes{Interval: warningInterval})
	sometimes.(*rate.Sometimes).Do(func() { v.env.Log.Warn(trouble, "error", err) })
}
