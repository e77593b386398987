package rest

import (
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/erase"
)

// Erase implements ServerInterface.
func (s *Server) Erase(w http.ResponseWriter, r *http.Request, _ api.EraseParams) {
	request, err := readErasure(w, r)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.send(w, r, system.Erasures("request", request))
}

// DryRunErasure implements ServerInterface.
func (s *Server) DryRunErasure(w http.ResponseWriter, r *http.Request) {
	preview, err := s.previewErasure(w, r)
	httpx.Respond(w, r, http.StatusOK, preview, err)
}

func (s *Server) previewErasure(w http.ResponseWriter, r *http.Request) (preview erase.Preview, err error) {
	request, err := readErasure(w, r)
	if err == nil {
		err = s.requireContract(r.Context(), request.Contract)
	}
	if err != nil {
		return preview, err
	}
	viewer, err := s.viewer(r.Context())
	if err != nil {
		return preview, err
	}
	return erase.Look(r.Context(), s.Chain.Store, viewer, request)
}

func readErasure(w http.ResponseWriter, r *http.Request) (request system.ErasureRequest, err error) {
	if _, err := httpx.Decode(w, r, &request); err != nil {
		return request, err
	}
	switch {
	case ledger.CheckName(request.Contract) != nil:
		return request, problem.Invalid("contract: %v", ledger.CheckName(request.Contract))
	case (request.Key == "") == (request.Transaction == ledger.Hash{}):
		return request, problem.Invalid("give either key or transaction")
	case request.Key != "":
		return request, checkKey(request.Key)
	}
	return request, nil
}
