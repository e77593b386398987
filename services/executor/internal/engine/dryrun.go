package engine

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// MaxDryRuns bounds the dry runs and queries that are under way.
const MaxDryRuns = 1024

// DryRun returns the receipt that an admitted request would get on the committed state, and that
// state's block. It stores nothing and tries once.
func (e *Engine) DryRun(ctx context.Context, request *interpret.Request) (*ledger.Receipt, int64, error) {
	r, err := e.startDryRun(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer e.endDryRun(r)
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	request.Seed = request.ID // the real seed would tell a sender what it will draw
	attempt := e.parts.Interpreter.Attempt(view, tip.Rules, request, e.clock.now())
	err = attempt.Finish(r.ctx, gated{e, r})

	var blamed string
	if stopped, ok := errors.AsType[*interpret.Stopped](err); ok {
		blamed = stopped.Contract
	}
	if failure, failed := errors.AsType[*contract.Failure](err); failed {
		err = attempt.Abort(ctx, ledger.Error{Code: failure.Code, Message: failure.Message, Contract: blamed})
	} else if errors.Is(err, errBreakerOpen) {
		err = problem.New(http.StatusServiceUnavailable, reasonBreaker, "%v", err)
	} else if errors.Is(err, contract.ErrRecalled) {
		err = problem.Unavailable("%s has changed, or its circuit breaker has opened; try again", blamed)
	} else if errors.Is(err, context.Canceled) {
		err = problem.Unavailable("the executor is stopping, or has moved too far on meanwhile; try again")
	}
	return &attempt.Receipt, tip.Head.Num, err
}

func (e *Engine) startDryRun(ctx context.Context) (*run, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.dryRuns) == MaxDryRuns {
		return nil, problem.New(http.StatusTooManyRequests, "overloaded", "%d dry runs and queries are under way; try again", MaxDryRuns)
	}
	r := &run{began: moment{time.Now(), e.settledBytes}}
	r.ctx, r.cancel = context.WithCancel(ctx)
	e.dryRuns[r] = struct{}{}
	return r, nil
}

func (e *Engine) endDryRun(r *run) {
	r.cancel()
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.dryRuns, r)
}
