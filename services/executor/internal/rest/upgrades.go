package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/replaying"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/engine"
	"github.com/indenture/indenture/services/executor/internal/replay"
)

type progressView struct {
	Contract string `json:"contract"`
	system.Progress
	Held *engine.Hold `json:"held,omitzero"`
}

// GetProgress implements ServerInterface.
func (s *Server) GetProgress(w http.ResponseWriter, r *http.Request, contract string) {
	shown, err := s.progress(r.Context(), contract)
	httpx.Respond(w, r, http.StatusOK, shown, err)
}

func (s *Server) progress(ctx context.Context, name string) (progressView, error) {
	shown := progressView{Contract: name}
	if err := s.requireContract(ctx, name); err != nil {
		return shown, err
	}
	view := s.Chain.State.Durable()
	defer view.Close()
	_, err := chain.Read(ctx, view, system.ProgressKey(name), &shown.Progress)
	if err != nil || len(shown.Tasks) == 0 || s.Admitter == nil { // a replica does not know of holds
		return shown, err
	}
	var next ledger.Scheduled
	_, err = chain.Read(ctx, view, system.StepKey(name), &next)
	shown.Held = s.Admitter.Engine.Hold(next.DueKey().Key)
	return shown, err
}

// Rehearse implements ServerInterface.
func (s *Server) Rehearse(w http.ResponseWriter, r *http.Request) {
	var update system.UpdateContract
	if _, err := httpx.Decode(w, r, &update); err != nil {
		httpx.Error(w, r, err)
		return
	}
	caller := auth.From(r.Context())
	ctx := s.Shares.Streaming(r.Context(), caller.Holder())
	viewer, err := s.viewer(ctx)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	config := replay.Config{
		Store: s.Store, Interpreter: s.Admitter.Interpreter, Containers: s.Host.ForReplays(), Viewer: viewer,
	}
	rehearsal, err := replay.Rehearse(ctx, config, caller, update, s.Admitter.Engine.Now())
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	ctx, leave, err := s.replays.Take(ctx, caller.Holder())
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	defer leave()

	send := lineSender[replaying.RehearsalLine](w)
	summary, err := rehearsal.Run(ctx, send)
	last := replaying.RehearsalLine{Summary: summary}
	if err != nil {
		last.Error = httpx.AsProblem(r, cmp.Or(context.Cause(ctx), err))
	}
	_ = send(last) // a caller that has gone cannot be told
}

// hideIndexEntries is a middleware. Entries are state, but their keys mean nothing to a reader.
func hideIndexEntries(next http.Handler) http.Handler {
	return divert(next, func(w http.ResponseWriter, r *http.Request) {
		httpx.Error(w, r, problem.New(http.StatusNotFound, "unknown_contract",
			"%s holds the ledger's own index entries; read the collection instead", ledger.IndexContract))
	}, "/v1/state/"+ledger.IndexContract, "/v1/history/"+ledger.IndexContract)
}
