package erase

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// markProposals marks the private proposals that a transaction ran, since they repeat its actions' args. Running one
// deletes its body, and no other sealed key of sys.proposals is ever deleted.
func (p *plan) markProposals(ctx context.Context, tx *marked) error {
	tx.mark(func(part *ledger.Part) bool {
		return part.Kind == ledger.PartArgs && tx.receipt.Actions[part.Action].Receiver == ledger.ProposalsContract
	})
	for _, part := range tx.Parts {
		if part.Kind != ledger.PartWrite || part.Contract != ledger.ProposalsContract || string(part.Value) != "null" {
			continue
		}
		body := ledger.Key{Contract: part.Contract, Key: part.Name}
		err := eachRevision(ctx, p.store, body, tx.Position, func(revision chain.Revision) error {
			proposer, err := p.open(ctx, revision.ID)
			// A contract that was only reached through another has no say over what that one was told.
			if err != nil || !slices.Contains(proposer.receipt.SealedBy, p.contract) {
				return err
			}
			proposer.mark(func(part *ledger.Part) bool {
				return part.Kind == ledger.PartTransaction || isValueOf(part, body)
			})
			return p.markProposals(ctx, proposer) // it may have been proposed by a proposal
		})
		if err != nil {
			return err
		}
	}
	return nil
}
