package rest

import (
	"cmp"
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// StartDebugging implements ServerInterface.
func (s *Server) StartDebugging(w http.ResponseWriter, r *http.Request, contract string) {
	record, err := s.requireDebugging(r.Context(), contract)
	if err == nil && record.Speaks() != ledger.ProtocolNative {
		err = problem.New(http.StatusConflict, "debugging_unsupported",
			"%s speaks %s, and a debugger stands in only for a contract with the native protocol", contract,
			record.Protocol)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	caller := auth.From(r.Context())
	settings, err := s.Host.StartDebugging(r.Context(), record, caller.Account, func(ctx context.Context) error {
		return s.recheckOwner(ctx, caller, record, true)
	})
	httpx.Respond(w, r, http.StatusOK, settings, err)
}

// StopDebugging implements ServerInterface.
func (s *Server) StopDebugging(w http.ResponseWriter, r *http.Request, contract string) {
	if _, err := s.requireDebugging(r.Context(), contract); err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.Host.StopDebugging(contract)
	w.WriteHeader(http.StatusNoContent)
}

// requireDebugging fails unless the caller may debug the contract.
func (s *Server) requireDebugging(ctx context.Context, contract string) (*ledger.Contract, error) {
	record, err := s.requireOwner(ctx, contract)
	if err != nil {
		return nil, err
	}
	if !s.Host.CanDebug() {
		return nil, problem.New(http.StatusForbidden, "debugging_disabled",
			"only `indenture dev` runs code that is not a contract's registered image")
	}
	// A debugger answers in the contract's place, which no single controller of its owner may.
	caller := auth.From(ctx)
	caller.Controls = nil
	return record, cmp.Or(caller.RequireOwner(record), caller.RequireWriter())
}
