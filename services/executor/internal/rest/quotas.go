package rest

import (
	"net/http"
	"slices"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/quota"
)

// GetQuota implements ServerInterface.
func (s *Server) GetQuota(w http.ResponseWriter, r *http.Request, name string) {
	if s.requireExecutor(w, r) {
		standing, err := s.standing(r, name)
		httpx.Respond(w, r, http.StatusOK, standing, err)
	}
}

func (s *Server) standing(r *http.Request, name string) (*quota.Standing, error) {
	if caller := auth.From(r.Context()); !caller.Service && caller.Account != name {
		if err := caller.RequireRole(ledger.RoleAdmin); err != nil {
			return nil, err
		}
	}
	account, err := s.Chain.Account(r.Context(), name)
	if err != nil {
		return nil, err
	}
	if account.Version == 0 {
		return nil, problem.New(http.StatusNotFound, "unknown_account", "no account is named %.80q", name)
	}
	standings, err := s.Quotas.Standings(r.Context(), name)
	if err != nil {
		return nil, err
	}
	return &standings[0], nil
}

// ListQuotas implements ServerInterface.
func (s *Server) ListQuotas(w http.ResponseWriter, r *http.Request, params api.ListQuotasParams) {
	if !s.requireExecutor(w, r) {
		return
	}
	limit, err := httpx.PageSize(params.Limit)
	if err == nil {
		err = auth.From(r.Context()).RequireRole(ledger.RoleAdmin)
	}
	var standings []quota.Standing
	if err == nil {
		names := s.Quotas.Named()
		first, _ := slices.BinarySearch(names, httpx.Value(params.Cursor)+"\x00")
		standings, err = s.Quotas.Standings(r.Context(), names[first:min(first+limit+1, len(names))]...)
	}
	page := httpx.NewPage(standings, limit, func(last quota.Standing) string { return last.Account })
	httpx.Respond(w, r, http.StatusOK, page, err)
}

// SetQuota implements ServerInterface.
func (s *Server) SetQuota(w http.ResponseWriter, r *http.Request, name string, _ api.SetQuotaParams) {
	args := system.SetQuota{Account: name}
	if _, err := httpx.Decode(w, r, &args.Quota); err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.send(w, r, system.Ledger("set_quota", args))
}

// ResetQuota implements ServerInterface.
func (s *Server) ResetQuota(w http.ResponseWriter, r *http.Request, name string, _ api.ResetQuotaParams) {
	s.send(w, r, system.Ledger("reset_quota", system.SetQuota{Account: name}))
}
