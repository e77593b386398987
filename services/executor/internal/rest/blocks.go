package rest

import (
	"bufio"
	"math"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Whoami implements ServerInterface.
func (s *Server) Whoami(w http.ResponseWriter, r *http.Request) {
	httpx.JSON(w, http.StatusOK, auth.From(r.Context()))
}

// GetLedger implements ServerInterface.
func (s *Server) GetLedger(w http.ResponseWriter, r *http.Request) {
	view, tip := s.Chain.Durable()
	defer view.Close()
	var system ledger.Account
	if _, err := chain.Read(r.Context(), view, ledger.AccountKey(ledger.SystemAccount), &system); err != nil {
		httpx.Error(w, r, err)
		return
	}
	indexed := s.Store.Index.Status()
	executor := system.Key(ledger.ExecutorKeyID).PublicKey
	keys := tip.ExecutorKeys
	if len(keys) == 0 {
		keys = ledger.ExecutorKeys{{PublicKey: executor}}
	}
	httpx.JSON(w, http.StatusOK, client.Info{
		Replica: s.Admitter == nil, ExecutorKeys: keys,

		ID: s.Chain.ID, Head: client.Head{Header: tip.Head.Header, ID: tip.Head.ID},
		Irreversible: tip.Irreversible,
		ExecutorKey:  executor, NoteKey: ledger.NoteKey(ledger.Origin(s.Chain.ID), executor),
		RecoveryKey: system.Key(ledger.RecoveryKeyID).PublicKey, Validators: tip.Validators, Rules: tip.Rules,
		Index: client.Index{Stored: indexed.Stored, CaughtUp: indexed.CaughtUp},
	})
}

// ListBlocks implements ServerInterface.
func (s *Server) ListBlocks(w http.ResponseWriter, r *http.Request, params api.ListBlocksParams) {
	before, limit, err := numberPage(params.Cursor, params.Limit, math.MaxInt64)
	var blocks []*ledger.Block
	var more bool
	if err == nil {
		blocks, more, err = s.Store.Headers(r.Context(), before, limit)
	}
	items := make([]client.Head, len(blocks))
	for i, block := range blocks {
		items[i] = client.Head{Header: block.Header, ID: block.ID}
	}
	httpx.Respond(w, r, http.StatusOK, pageOf(items, more, func(last int) string { return itoa(items[last].Num) }), err)
}

// GetBlock implements ServerInterface.
func (s *Server) GetBlock(w http.ResponseWriter, r *http.Request, num int64) {
	blocks, err := s.Chain.Store.Blocks(r.Context(), num, 1)
	if err == nil && (len(blocks) == 0 || blocks[0].Num != num) {
		err = s.unknownBlock(num)
	}
	var entries []ledger.Entry
	if err == nil {
		entries, err = s.entriesFor(r.Context(), s.reader(r.Context()), blocks[0], blocks[0].Entries)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	out := bufio.NewWriter(w)
	writeBlock(out, blocks[0], entries, withBodies)
	put(out, "\n")
	_ = out.Flush() // a caller that has gone cannot be told
}

func (s *Server) unknownBlock(num int64) error {
	return problem.New(http.StatusNotFound, "unknown_block",
		"there is no block %d; they run from 1 to %d", num, s.Chain.Tip().Head.Num)
}
