package rest

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/openapi"
)

func (s *server) ListContractVersions(
	w http.ResponseWriter, r *http.Request, name string, params api.ListContractVersionsParams,
) {
	if _, err := s.contract(r.Context(), name); err != nil {
		httpx.Error(w, r, err)
		return
	}
	versions := ledger.Key{Contract: ledger.ContractsContract, Key: system.VersionPrefix(name)}
	page, err := list(r, s, listing{below: versions, cursor: params.Cursor, limit: params.Limit}, viewContract)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) GetContractVersion(w http.ResponseWriter, r *http.Request, name string, number int) {
	version, err := s.version(r.Context(), name, &number)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	view, err := s.viewWithABI(r.Context(), version)
	if err == nil {
		view.Warnings, err = s.brokenBy(r.Context(), view)
	}
	httpx.Respond(w, r, http.StatusOK, view, err)
}

func (s *server) GetContractSpecification(
	w http.ResponseWriter, r *http.Request, name string, params api.GetContractSpecificationParams,
) {
	version, err := s.version(r.Context(), name, params.Version)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	parsed, err := s.parsedABI(r.Context(), &version.record.Contract)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.JSON(w, http.StatusOK, openapi.Document(&version.record.Contract, parsed))
}

// version reads the current one if number is nil.
func (s *server) version(ctx context.Context, name string, number *int) (stored[system.Version], error) {
	current, err := s.contract(ctx, name)
	if err != nil || number == nil {
		return current, err
	}
	missing := problem.New(http.StatusNotFound, "unknown_version", "contract %q has versions 1 to %d", name,
		current.record.Version)
	return read[system.Version](ctx, s, name, system.VersionKey(name, *number), missing)
}

func (s *server) abi(ctx context.Context, hash ledger.Hash) (jsonx.Raw, error) {
	document, err := read[jsonx.Raw](ctx, s, "", ledger.ABIKey(hash),
		problem.Unavailable("the ledger does not show the ABI %s yet", hash))
	return document.record, err
}

func (s *server) parsedABI(ctx context.Context, record *ledger.Contract) (*abi.ABI, error) {
	document, err := s.abi(ctx, record.ABIHash)
	if err != nil {
		return nil, err
	}
	return abi.LoadFor(record, document)
}

func parseABI(document jsonx.Raw) (*abi.ABI, error) {
	parsed, err := abi.CheckV2(document)
	if err != nil {
		return nil, problem.New(http.StatusBadRequest, "invalid_abi", "abi: %v", err)
	}
	return parsed, nil
}
