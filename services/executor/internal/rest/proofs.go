package rest

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/proof"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const maxRevealChoices = 100

// GetCheckpoint implements ServerInterface.
func (s *Server) GetCheckpoint(w http.ResponseWriter, r *http.Request, params api.GetCheckpointParams) {
	newest, err := s.newestCheckpoint(r.Context(), s.Chain.Tip(), httpx.Value(params.Irreversible))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, newest.text) // a caller that has gone cannot be told
}

// GetInclusionProof implements ServerInterface.
func (s *Server) GetInclusionProof(
	w http.ResponseWriter, r *http.Request, id api.TransactionID, params api.GetInclusionProofParams,
) {
	included, err := s.inclusionProof(r.Context(), id, params)
	httpx.Respond(w, r, http.StatusOK, included, err)
}

// GetConsistencyProof implements ServerInterface.
func (s *Server) GetConsistencyProof(w http.ResponseWriter, r *http.Request, params api.GetConsistencyProofParams) {
	consistent, err := s.consistencyProof(r.Context(), params)
	httpx.Respond(w, r, http.StatusOK, consistent, err)
}

type checkpoint struct {
	text string
	size int64
}

// newestCheckpoint returns the checkpoint of the head or of the newest irreversible block, with the
// cosignatures that it has.
func (s *Server) newestCheckpoint(ctx context.Context, tip chain.Tip, irreversible bool) (checkpoint, error) {
	block := tip.Head
	if irreversible && tip.Irreversible < block.Num {
		var err error
		block, err = s.Chain.Store.Header(ctx, tip.Irreversible)
		if err != nil {
			return checkpoint{}, err
		}
	}
	if block == nil || block.Num == 0 {
		return checkpoint{}, problem.Unavailable("there is no block yet")
	}
	if tip.Cosigned != nil && tip.Cosigned.BlockNum == block.Num {
		return checkpoint{tip.Cosigned.Checkpoint, block.Size}, nil
	}
	return checkpoint{block.Checkpoint, block.Size}, nil
}

func (s *Server) inclusionProof(
	ctx context.Context, idText string, params api.GetInclusionProofParams,
) (*proof.Inclusion, error) {
	id, err := ledger.ParseHash(idText)
	if err != nil {
		return nil, problem.Invalid("the transaction's id: %v", err)
	}
	wait, err := httpx.Wait(params.Wait, httpx.DefaultWait)
	if err != nil {
		return nil, err
	}
	// Postgres has a block a moment before the tip shows it, and so before anyone is told.
	tip := s.Chain.Tip()
	found, err := s.Chain.Store.Transaction(ctx, id)
	if err != nil {
		return nil, err
	}
	if found == nil || found.BlockNum > tip.Head.Num {
		return nil, problem.New(http.StatusNotFound, "not_in_a_block",
			"no block holds transaction %s; one that is pending has no proof yet", id)
	}
	irreversible := httpx.Value(params.Irreversible)
	if irreversible {
		waiting, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		var cosigned bool
		tip, cosigned = s.Chain.Await(waiting, func(tip chain.Tip) bool { return tip.Irreversible >= found.BlockNum })
		if !cosigned {
			return nil, problem.New(http.StatusConflict, "not_irreversible",
				"the transaction is in block %d, and the validators have cosigned only up to block %d",
				found.BlockNum, tip.Irreversible)
		}
	}
	newest, err := s.newestCheckpoint(ctx, tip, irreversible)
	if err != nil {
		return nil, err
	}
	path, err := proof.InclusionPath(found.Position, newest.size, s.Chain.Store.Hashes(ctx))
	if err != nil {
		return nil, err
	}
	included := &proof.Inclusion{Leaf: found.Leaf, Index: found.Position, Path: path, Checkpoint: newest.text}
	included.ExecutorKeys, err = s.Chain.ExecutorKeys(ctx)
	if err == nil && params.Reveal != nil {
		err = s.reveal(ctx, included, found.Parts, *params.Reveal)
	}
	return included, err
}

func (s *Server) reveal(ctx context.Context, included *proof.Inclusion, parts ledger.Parts, choices []string) error {
	if len(choices) > maxRevealChoices {
		return problem.Invalid("give reveal at most %d times", maxRevealChoices)
	}
	viewer, err := s.viewer(ctx)
	if err != nil {
		return err
	}
	err = included.Reveal(viewer.Parts(parts), choices)
	if _, none := errors.AsType[*proof.NoSuchPartError](err); none {
		return problem.New(http.StatusNotFound, "unknown_part", "%v", err)
	}
	if err != nil {
		return problem.Invalid("reveal: %v", err)
	}
	return nil
}

func (s *Server) consistencyProof(
	ctx context.Context, params api.GetConsistencyProofParams,
) (*proof.Consistency, error) {
	newest, err := s.newestCheckpoint(ctx, s.Chain.Tip(), httpx.Value(params.Irreversible))
	if err != nil {
		return nil, err
	}
	consistent := &proof.Consistency{From: params.From, To: newest.size, Checkpoint: newest.text}
	if params.To != nil {
		consistent.To, consistent.Checkpoint = *params.To, ""
	}
	if size := max(consistent.From, consistent.To); size > newest.size {
		return nil, problem.New(http.StatusConflict, "log_too_short",
			"the log has %d receipts, not %d", newest.size, size)
	}
	if consistent.From < 1 || consistent.From > consistent.To {
		return nil, problem.Invalid("from must be at least 1, and at most to")
	}
	consistent.Path, err = proof.ConsistencyPath(consistent.From, consistent.To, s.Chain.Store.Hashes(ctx))
	return consistent, err
}
