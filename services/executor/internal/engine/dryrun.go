package engine

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// DryRun returns the receipt that an admitted request would get on the committed state, and that
// state's block. It stores nothing, tries once, and counts toward no circuit breaker.
func (e *Engine) DryRun(
	ctx context.Context, request *interpret.Request, containers contract.Runner,
) (*ledger.Receipt, int64, error) {
	b := e.newBatch(ctx, &sched.Batch{})
	answer := e.tell(sched.DryRunRequested{Batch: b.planned})
	if answer.Refusal != nil {
		b.cancel()
		return nil, 0, problem.New(http.StatusTooManyRequests, "overloaded",
			"%d dry runs and queries are under way; try again", sched.MaxDryRuns)
	}
	defer b.end()
	view, tip := e.parts.Chain.Durable()
	defer view.Close()
	// The real seed would tell a sender what it will draw, and a known one would give away the salts.
	request.Seed = e.seedOf("indenture/dry-run-seed/v1\n", request.ID)
	attempt := e.parts.Interpreter.Attempt(view, tip.Rules, request, e.clock.now())
	attempt.Blocks = contract.Blocks{Height: tip.Head.Num, Source: e.parts.Chain}
	err := attempt.FinishDryRun(b.ctx, dryRunner{e, containers, request.Sender}, func() (ledger.Viewer, error) {
		return e.parts.Chain.Viewer(ctx, request.Sender, attempt.Receipt.Time)
	})
	if err == nil {
		return &attempt.Receipt, tip.Head.Num, nil
	}
	switch failure := sched.Classify(err); failure.Kind {
	case sched.ContractFailed:
		err = attempt.Abort(ctx, failure.Cause)
	case sched.Upgrading:
		err = problem.New(http.StatusServiceUnavailable, failure.Cause.Code, "%s", failure.Cause.Message)
	case sched.BreakerOpen:
		err = problem.New(http.StatusServiceUnavailable, "breaker_open", "%v", err)
	case sched.Interrupted:
		err = problem.Unavailable("the executor is stopping, or has moved too far on meanwhile; try again")
	}
	return &attempt.Receipt, tip.Head.Num, err
}

// dryRunner keeps dry runs from a contract whose breaker is open, and tells that breaker nothing.
type dryRunner struct {
	engine     *Engine
	containers contract.Runner
	sender     string
}

func (r dryRunner) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if r.engine.isOpen(target.Name, run.Calls[0].Action, r.sender) {
		return sched.ErrBreakerOpen
	}
	return r.containers.Run(ctx, target, run)
}
