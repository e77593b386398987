package rest

import (
	"net/http"
	"slices"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// maxReplyBytes leaves room for the largest receipt.
const maxReplyBytes = 4 * ledger.MaxEffectBytes

// ListValidators implements ServerInterface.
func (s *Server) ListValidators(w http.ResponseWriter, r *http.Request) {
	if s.requireExecutor(w, r) {
		items := s.Votes.Statuses()
		httpx.JSON(w, http.StatusOK, map[string]any{
			"items": items, "next": nil, "quorum": ledger.Quorum(len(items)), "finality": ledger.Finality(len(items)),
			"warnings": system.SetWarnings(len(items)),
		})
	}
}

// ListBallots implements ServerInterface.
func (s *Server) ListBallots(w http.ResponseWriter, r *http.Request, params api.ListBallotsParams) {
	if !s.requireExecutor(w, r) {
		return
	}
	knows := max(ledger.Rules(httpx.Value(params.Rules)), ledger.FirstRules)
	ballots, err := s.Votes.Ballots(r.Context(), auth.From(r.Context()).Account, knows, httpx.Value(params.After))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	// Encoding the page would check every ballot's bytes again, for each validator.
	page := []byte(`{"items":[`)
	for i, ballot := range ballots {
		if i > 0 {
			page = append(page, ',')
		}
		page = append(slices.Grow(page, len(ballot)+32), ballot...)
	}
	httpx.Raw(w, http.StatusOK, append(page, `],"next":null}`...))
}

// CastVote implements ServerInterface.
func (s *Server) CastVote(w http.ResponseWriter, r *http.Request, ballot int64) {
	var reply quorum.Reply
	s.fromValidator(w, r, &reply, func(name string) error { return s.Votes.Cast(name, ballot, &reply) })
}

// Cosign implements ServerInterface.
func (s *Server) Cosign(w http.ResponseWriter, r *http.Request) {
	var sent quorum.Cosignatures
	s.fromValidator(w, r, &sent, func(name string) error { return s.Votes.Cosign(r.Context(), name, sent.Items) })
}

// fromValidator decodes a body, and hands it on. A read-only key will do: what it sends is signed.
func (s *Server) fromValidator(w http.ResponseWriter, r *http.Request, into any, take func(name string) error) {
	if !s.requireExecutor(w, r) {
		return
	}
	caller := auth.From(r.Context())
	err := caller.RequireRole(ledger.RoleValidator)
	var body []byte
	if err == nil {
		body, err = httpx.Body(w, r, maxReplyBytes)
	}
	if err == nil {
		_, err = httpx.DecodeBytes(body, into)
	}
	if err == nil {
		err = take(caller.Account)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
