package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/queries"
)

// Call implements ServerInterface.
func (s *Server) Call(w http.ResponseWriter, r *http.Request, contract, action string, params api.CallParams) {
	if actions, ok := s.readAction(w, r, contract, action, params.Version); ok && s.requireExecutor(w, r) {
		s.send(w, r, actions...)
	}
}

// send submits actions as the caller that auth.Require established, and answers as a call is
// answered. It heeds the request's wait, until and idempotency key.
func (s *Server) send(w http.ResponseWriter, r *http.Request, actions ...ledger.Action) {
	s.sendAs(w, r, auth.From(r.Context()), actions)
}

func (s *Server) sendAs(w http.ResponseWriter, r *http.Request, caller auth.Identity, actions []ledger.Action) {
	if !s.requireExecutor(w, r) {
		return
	}
	options, err := readOptions(r, httpx.DefaultWait)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.answerOne(w, r, s.Admitter.Vouch(r.Context(), caller, actions, options.repeat), options)
}

// DryRunCall implements ServerInterface.
func (s *Server) DryRunCall(
	w http.ResponseWriter, r *http.Request, contract, action string, params api.DryRunCallParams,
) {
	if actions, ok := s.readAction(w, r, contract, action, params.Version); ok && s.requireExecutor(w, r) {
		s.dryRun(w, r, actions)
	}
}

// DryRunActions implements ServerInterface.
func (s *Server) DryRunActions(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Actions []ledger.Action `json:"actions"`
	}
	if _, err := httpx.Decode(w, r, &body); err != nil {
		httpx.Error(w, r, err)
	} else if s.requireExecutor(w, r) {
		s.dryRun(w, r, body.Actions)
	}
}

func (s *Server) dryRun(w http.ResponseWriter, r *http.Request, actions []ledger.Action) {
	request, err := s.admitUnstored(r.Context(), actions)
	var receipt *ledger.Receipt
	if err == nil {
		receipt, _, err = s.runUnstored(r.Context(), request)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.Raw(w, http.StatusOK, receipt.AppendOpen(nil))
}

// Query implements ServerInterface.
func (s *Server) Query(w http.ResponseWriter, r *http.Request, contract, action string, params api.QueryParams) {
	actions, ok := s.readAction(w, r, contract, action, params.Version)
	if !ok {
		return
	}
	request, err := s.admitUnstored(r.Context(), actions)
	if err == nil && !request.IsQuery() && !request.CallsChaincode() {
		err = notAQuery(contract, action)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	receipt, blockNum, err := s.runUnstored(r.Context(), request)
	switch {
	case err != nil:
	case receipt.Error != nil:
		err = refusalOf(receipt)
	case len(receipt.Writes)+len(receipt.Actions[0].Events) > 0: // or its caller would take them for stored
		err = notAQuery(contract, action)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.JSON(w, http.StatusOK,
		map[string]any{"result": jsonx.Raw(cmp.Or(string(receipt.Result), "null")), "block_num": blockNum})
}

func notAQuery(contract, action string) error {
	return problem.New(http.StatusBadRequest, "not_a_query",
		"%s.%s may change the state; call it, or try it under /v1/dry-runs", contract, action)
}

func (s *Server) admitUnstored(ctx context.Context, actions []ledger.Action) (*interpret.Request, error) {
	return admit.Unstored(ctx, s.Chain, s.Interpreter, auth.From(ctx), actions, ledger.NewNonce(), s.Now())
}

// runUnstored runs a query or a dry run in its caller's turn, and returns the caller's view of the receipt.
func (s *Server) runUnstored(
	ctx context.Context, request *interpret.Request,
) (receipt *ledger.Receipt, blockNum int64, err error) {
	err = queries.AwaitUpgrade(ctx, func() error {
		receipt, blockNum, err = s.tryUnstored(ctx, request)
		return err
	})
	return receipt, blockNum, err
}

func (s *Server) tryUnstored(ctx context.Context, request *interpret.Request) (*ledger.Receipt, int64, error) {
	ctx, end, err := s.Queries.Begin(ctx, auth.From(ctx).Holder())
	if err != nil {
		return nil, 0, err
	}
	defer end()
	run := s.queryOnReplica
	if s.Admitter != nil {
		run = s.Admitter.Engine.DryRun
	}
	receipt, blockNum, err := run(ctx, request, s.Queries)
	if err != nil || !receipt.IsSealed() {
		return receipt, blockNum, err
	}
	viewer, err := s.viewer(ctx)
	return viewer.View(receipt), blockNum, err
}

// readAction reads a body that is one action's args. Unless it is ok, it has answered.
func (s *Server) readAction(
	w http.ResponseWriter, r *http.Request, contract, action string, version *int,
) (actions []ledger.Action, ok bool) {
	args, err := httpx.Decode(w, r, nil)
	switch {
	case err != nil:
	case ledger.CheckName(contract) != nil:
		err = problem.New(http.StatusNotFound, "unknown_contract",
			"no contract is named %.80q: %v", contract, ledger.CheckName(contract))
	case version != nil && *version < 1:
		err = problem.Invalid("version must be at least 1")
	}
	if err != nil {
		httpx.Error(w, r, err)
		return nil, false
	}
	return []ledger.Action{{Contract: contract, Action: action, Args: args,
		Version: httpx.Value(version)}}, true
}
