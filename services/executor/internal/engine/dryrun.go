package engine

import (
	"context"
	"errors"
	"net/http"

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
	select {
	case e.trying <- struct{}{}:
		defer func() { <-e.trying }()
	default:
		return nil, 0, problem.New(http.StatusTooManyRequests, "overloaded", "%d dry runs and queries are under way; try again", MaxDryRuns)
	}
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	request.Seed = request.ID // the real seed would tell a sender what it will draw
	attempt := e.parts.Interpreter.Attempt(view, request, e.clock.now())
	err := attempt.Finish(ctx, gated{e, &run{}})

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
	}
	return &attempt.Receipt, tip.Head.Num, err
}
