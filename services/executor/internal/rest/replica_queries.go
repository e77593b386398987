package rest

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/sched"
)

// queryOnReplica is Engine.DryRun for a node that has no engine.
func (s *Server) queryOnReplica(
	ctx context.Context, request *interpret.Request, containers contract.Runner,
) (*ledger.Receipt, int64, error) {
	view, tip := s.Chain.Durable()
	defer view.Close()
	_, _ = rand.Read(request.Seed[:]) // documented never to fail
	now := s.Now().UTC().Truncate(time.Microsecond)
	if now.Before(tip.Head.Time) {
		now = tip.Head.Time
	}
	attempt := s.Interpreter.Attempt(view, tip.Rules, request, now)
	attempt.Blocks = contract.Blocks{Height: tip.Head.Num, Source: s.Chain}
	err := attempt.Finish(ctx, containers)
	if name := mayLack(&attempt.Reads, tip.Gaps); name != "" {
		return nil, 0, problem.New(http.StatusForbidden, "replica",
			"the answer may rest on sealed values of %s that this replica lacks; ask the executor", name)
	}
	if err != nil {
		switch failure := sched.Classify(err); failure.Kind {
		case sched.ContractFailed:
			err = attempt.Abort(ctx, failure.Cause)
		case sched.Upgrading:
			err = problem.New(http.StatusServiceUnavailable, failure.Cause.Code, "%s", failure.Cause.Message)
		}
	}
	return &attempt.Receipt, tip.Head.Num, err
}

// mayLack names a contract of which an attempt has read what may be otherwise on the executor: a key that is absent
// here, a range, or a sealed value.
func mayLack(reads *contract.Reads, gaps chain.Gaps) string {
	for key, value := range reads.Values {
		gap, hasGap := gaps[key.Owner()]
		if hasGap && (value == nil || gap.Stale && ledger.IsSealedValue(value)) {
			return key.Owner()
		}
	}
	for _, keys := range reads.Ranges {
		owner := ledger.Key{Contract: keys.Contract, Key: keys.Start}.Owner()
		if _, hasGap := gaps[owner]; hasGap {
			return owner
		}
	}
	return ""
}
