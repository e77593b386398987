package rest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
)

const coordinationsPath = "/v1/coordinations/"

// coordinationCopies is about how often the ledger stores a coordination's changes. It sends those
// transactions as itself, so they are charged to the account here.
const coordinationCopies = 4

// CreateCoordination implements ServerInterface.
func (s *Server) CreateCoordination(w http.ResponseWriter, r *http.Request, params api.CreateCoordinationParams) {
	var request coordinator.Request
	body, err := httpx.Decode(w, r, &request)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	wanted := coordinator.Committed
	if request.Propose {
		wanted = coordinator.Proposed
	}
	s.changeCoordination(w, r, body, params.Wait, wanted, func(tx pgx.Tx, caller auth.Identity) (string, error) {
		if err := s.Quotas.Charge(r.Context(), tx, caller.Account, coordinationCopies*int64(len(body))); err != nil {
			return "", err
		}
		return s.Coordinator.Create(r.Context(), tx, caller.Account, request)
	})
}

// StartCoordination implements ServerInterface.
func (s *Server) StartCoordination(
	w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.StartCoordinationParams,
) {
	s.changeCoordination(w, r, nil, params.Wait, coordinator.Committed,
		func(tx pgx.Tx, caller auth.Identity) (string, error) {
			return id, s.Coordinator.Start(r.Context(), tx, caller, id)
		})
}

// RollBackCoordination implements ServerInterface.
func (s *Server) RollBackCoordination(
	w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.RollBackCoordinationParams,
) {
	s.changeCoordination(w, r, nil, params.Wait, coordinator.RolledBack,
		func(tx pgx.Tx, caller auth.Identity) (string, error) {
			return id, s.Coordinator.RollBack(r.Context(), tx, caller, id)
		})
}

// changeCoordination makes a write, once for each idempotency key, and answers with the coordination's state.
func (s *Server) changeCoordination(
	w http.ResponseWriter, r *http.Request, body []byte, waitText *string, wanted coordinator.Status,
	write func(pgx.Tx, auth.Identity) (id string, err error),
) {
	caller := auth.From(r.Context())
	wait, err := httpx.Wait(waitText, httpx.DefaultWait)
	if err == nil {
		err = caller.RequireWriter()
	}
	var outcome idempotency.Outcome
	if err == nil {
		outcome, err = s.coordinationWrites.Do(r, body, func(tx pgx.Tx) (idempotency.Outcome, error) {
			id, err := write(tx, caller)
			return idempotency.Outcome{Status: http.StatusAccepted, Location: coordinationsPath + id}, err
		})
	}
	var found *coordinator.Coordination
	if err == nil {
		found, err = s.Coordinator.Await(r.Context(), strings.TrimPrefix(outcome.Location, coordinationsPath), wait)
	}
	if err == nil {
		err = s.sealCoordination(r.Context(), found)
	}
	if err == nil {
		outcome.Body = jsonx.MustMarshal(found)
		outcome.Status, err = coordinationStatus(found, wanted)
	}
	idempotency.Respond(w, r, outcome, err)
}

func coordinationStatus(found *coordinator.Coordination, wanted coordinator.Status) (int, error) {
	switch {
	case wanted == coordinator.Proposed:
		return http.StatusCreated, nil
	case found.Status == wanted:
		return http.StatusOK, nil
	}
	return http.StatusAccepted, found.Failure()
}

// GetCoordination implements ServerInterface.
func (s *Server) GetCoordination(
	w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.GetCoordinationParams,
) {
	var found *coordinator.Coordination
	wait, err := httpx.Wait(params.Wait, 0)
	if err == nil {
		found, err = s.Coordinator.Await(r.Context(), id, wait)
	}
	if err == nil {
		err = s.sealCoordination(r.Context(), found)
		found.ConcealFrom(auth.From(r.Context()))
	}
	httpx.Respond(w, r, http.StatusOK, found, err)
}

// ListCoordinations implements ServerInterface.
func (s *Server) ListCoordinations(w http.ResponseWriter, r *http.Request, params api.ListCoordinationsParams) {
	limit, err := httpx.PageSize(params.Limit)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	page, err := s.Coordinator.List(r.Context(), coordinator.Filter{
		Status: coordinator.Status(httpx.Value(params.Status)), Requester: httpx.Value(params.Requester),
		Cursor: httpx.Value(params.Cursor), Limit: limit,
	})
	for _, found := range page.Items {
		err = cmp.Or(err, s.sealListed(r.Context(), found))
		found.ConcealFrom(auth.From(r.Context()))
	}
	httpx.Respond(w, r, http.StatusOK, page, err)
}

// sealCoordination hides the changes and refusals of a coordination with a private leg, unless they are for the caller.
func (s *Server) sealCoordination(ctx context.Context, found *coordinator.Coordination) error {
	hidden, err := s.isHidden(ctx, found)
	if hidden {
		found.Seal()
	}
	return err
}

// sealListed is sealCoordination for an item of a list, which lacks the changes that say whether it is private.
func (s *Server) sealListed(ctx context.Context, listed *coordinator.Coordination) error {
	refused := func(leg coordinator.Leg) bool { return leg.Reason != nil || leg.Error != nil }
	if !slices.ContainsFunc(listed.Legs, refused) {
		return nil
	}
	whole, err := s.Coordinator.Await(ctx, listed.ID, 0)
	if err != nil {
		return err
	}
	hidden, err := s.isHidden(ctx, whole)
	if hidden {
		listed.Seal()
	}
	return err
}

func (s *Server) isHidden(ctx context.Context, found *coordinator.Coordination) (hidden bool, err error) {
	if found.Requester == auth.From(ctx).Account {
		return false, nil
	}
	for _, prepare := range found.LocalPrepares() {
		audience, err := s.audienceOf(ctx, prepare)
		if err != nil {
			return true, err
		}
		if audience == "" {
			continue
		}
		viewer, err := s.viewer(ctx)
		if err != nil {
			return true, err
		}
		isParty := func(name string) bool { return viewer.Sees(ledger.Audience(name)) }
		if viewer.Sees(audience) || slices.ContainsFunc(found.Parties(), isParty) {
			return false, nil
		}
		hidden = true
	}
	return hidden, nil
}

// audienceOf says who would see the args of an action that the ledger sends, if they are private.
func (s *Server) audienceOf(ctx context.Context, action ledger.Action) (ledger.Audience, error) {
	view := s.Chain.State.Durable()
	defer view.Close()
	return s.Admitter.Interpreter.AudienceOf(ctx, view, s.Chain.Tip().Rules, ledger.SystemAccount, action)
}

// ListParticipants implements ServerInterface.
func (s *Server) ListParticipants(w http.ResponseWriter, r *http.Request) {
	httpx.JSON(w, http.StatusOK,
		httpx.Page[coordinator.Participant]{Items: s.Coordinator.Participants(auth.From(r.Context()).Account)})
}
