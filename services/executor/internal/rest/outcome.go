package rest

import (
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// storeTimeout is how long past its wait a caller is kept while Postgres is away.
const storeTimeout = 10 * time.Second

// outcome is where a submitted transaction stands. Exactly one member is set.
type outcome struct {
	err     error
	pending *engine.Pending
	durable *engine.Outcome
}

// await waits as long as the caller asked, and stores what is still pending then.
func (s *Server) await(ctx context.Context, admissions []admit.Admission, options options) []outcome {
	s.noteAdmissions(admissions)
	jobs := make([]*engine.Job, 0, len(admissions))
	for _, a := range admissions {
		if a.Err == nil && a.Job != nil {
			jobs = append(jobs, a.Job)
		}
	}
	waiting, cancel := context.WithDeadline(ctx, options.deadline)
	defer cancel()
	s.Admitter.Engine.Await(waiting, jobs...)
	unstored := s.Admitter.Engine.StorePending(ctx, storeTimeout, jobs...)

	outcomes := make([]outcome, len(admissions))
	for i, a := range admissions {
		o := &outcomes[i]
		switch {
		case a.Err != nil:
			o.err = a.Err
		case a.Job == nil:
			o.durable, o.err = s.committed(ctx, a.ID)
		case a.Job.Outcome() != nil:
			o.durable = a.Job.Outcome()
			s.Quotas.Heed(ctx, o.durable.Receipt)
		case unstored != nil:
			unknown := problem.Unavailable("the transaction could not be stored yet, and may or may not run: " +
				"ask for its id, or repeat it under the same Idempotency-Key")
			unknown.ID, o.err = a.ID.String(), unknown
		default:
			o.pending = new(s.Admitter.Engine.Describe(a.Job))
		}
		if o.durable != nil && options.irreversible && !s.awaitFinality(waiting, o.durable.BlockNum) {
			*o = outcome{pending: awaitingFinality(o.durable.Receipt)}
		}
		if o.durable != nil && o.durable.Receipt.IsSealed() {
			seen := *o.durable
			seen.Receipt = s.answeredViewer(ctx, seen.Receipt, a.Replayed, i, options).View(seen.Receipt)
			o.durable = &seen
		}
	}
	return outcomes
}

// answeredViewer says whose view the answer to the transaction at a place in a request gives. That is its sender's,
// unless a signed transaction only repeats an idempotency key: anybody can copy a public one from a block.
func (s *Server) answeredViewer(
	ctx context.Context, receipt *ledger.Receipt, replayed bool, place int, options options,
) ledger.Viewer {
	account := receipt.Sender
	if replayed && options.signed != nil && options.signed[place] != receipt.Parts.Body() {
		caller, err := s.Keys.Recheck(ctx, options.bearer)
		if err != nil {
			return ledger.Viewer{}
		}
		account = caller.Account
	}
	viewer, err := s.Chain.Viewer(ctx, account, s.Now())
	if err != nil {
		return ledger.Viewer{Names: []string{account}} // the outcome is durable, and must be told
	}
	return viewer
}

func (s *Server) committed(ctx context.Context, id ledger.Hash) (*engine.Outcome, error) {
	found, err := s.Chain.Store.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, errors.New("an idempotency key names a transaction that is in no block")
	}
	receipt, err := ledger.OpenReceipt(found.Leaf, found.Parts)
	return &engine.Outcome{Receipt: receipt, Leaf: found.Leaf, BlockNum: found.BlockNum, Position: found.Position}, err
}

func (s *Server) awaitFinality(ctx context.Context, blockNum int64) bool {
	ctx, cancel := s.withinTerm(ctx)
	defer cancel()
	_, final := s.Chain.Await(ctx, func(tip chain.Tip) bool { return tip.Irreversible >= blockNum })
	return final
}

func awaitingFinality(receipt *ledger.Receipt) *engine.Pending {
	return &engine.Pending{
		ID: receipt.ID, Status: ledger.StatusPending, Reason: "awaiting_finality", Sender: receipt.Sender,
		Contract: receipt.Actions[0].Code,
		Detail:   "it is in a block that too few validators have cosigned", AcceptedAt: receipt.Time,
	}
}

// withinTerm returns a context that also ends with the term.
func (s *Server) withinTerm(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.Term, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
