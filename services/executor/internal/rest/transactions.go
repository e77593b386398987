package rest

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

// GetTransaction implements ServerInterface.
func (s *Server) GetTransaction(w http.ResponseWriter, r *http.Request, text string, _ api.GetTransactionParams) {
	answer, err := s.transaction(r, text)
	httpx.Respond(w, r, http.StatusOK, answer, err)
}

func (s *Server) transaction(r *http.Request, text string) (any, error) {
	id, err := ledger.ParseHash(text)
	if err != nil {
		return nil, problem.Invalid("a transaction's id: %v", err)
	}
	options, err := readOptions(r, 0)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithDeadline(r.Context(), options.deadline)
	defer cancel()
	if pending, err := s.stillPending(r.Context(), waiting, id); pending != nil || err != nil {
		return pending, err
	}
	found, err := s.Chain.Store.Transaction(r.Context(), id)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, problem.New(http.StatusNotFound, "unknown_transaction", "no transaction has the id %s", id)
	}
	if options.irreversible && !s.awaitFinality(waiting, found.BlockNum) {
		receipt, err := ledger.DecodeReceipt(found.Leaf)
		if err != nil {
			return nil, err
		}
		return awaitingFinality(receipt), nil
	}
	to, body := s.reader(r.Context()), found.Body
	b, err := showReceipt(to, found)
	if err == nil && body == "" {
		var viewer ledger.Viewer
		viewer, err = to()
		body = viewer.Parts(found.Parts).Body()
	}
	if err != nil || body == "" {
		return jsonx.Raw(b), err
	}
	return jsonx.Raw(append(jsonx.AppendString(append(b[:len(b)-1], `,"transaction":`...), body), '}')), nil
}

// stillPending returns nil unless the transaction is pending when waiting ends.
func (s *Server) stillPending(ctx, waiting context.Context, id ledger.Hash) (*engine.Pending, error) {
	if s.Admitter == nil {
		return nil, nil
	}
	job := s.Admitter.Engine.Find(id)
	if job == nil {
		return nil, nil
	}
	select {
	case <-job.Done():
	case <-waiting.Done():
	case <-s.Term.Done():
	}
	// What is shown as pending must survive a crash.
	if err := s.Admitter.Engine.StorePending(ctx, storeTimeout, job); err != nil {
		return nil, problem.Unavailable("the transaction's outcome is not known yet; try again")
	}
	if job.Outcome() != nil {
		return nil, nil
	}
	return new(s.Admitter.Engine.Describe(job)), nil
}

// ListPending implements ServerInterface.
func (s *Server) ListPending(w http.ResponseWriter, r *http.Request, params api.ListPendingParams) {
	after, limit, err := numberPage(params.Cursor, params.Limit, 0)
	if err != nil {
		httpx.Error(w, r, err)
	} else if s.requireExecutor(w, r) {
		items := s.Admitter.Engine.ListPending(httpx.Value(params.Contract), uint64(after), limit+1)
		httpx.JSON(w, http.StatusOK,
			httpx.NewPage(items, limit, func(p engine.Pending) string { return itoa(int64(p.Seq)) }))
	}
}

// ListBreakers implements ServerInterface.
func (s *Server) ListBreakers(w http.ResponseWriter, r *http.Request) {
	if s.requireExecutor(w, r) {
		httpx.JSON(w, http.StatusOK, httpx.Page[engine.Breaker]{Items: s.Admitter.Engine.Breakers()})
	}
}
