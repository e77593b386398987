package twophase

import (
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/idempotency"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
)

const coordinationsPath = "/v1/coordinations/"

func (s *server) CreateCoordination(w http.ResponseWriter, r *http.Request, params api.CreateCoordinationParams) {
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
	s.change(w, r, body, params.Wait, wanted, func(tx pgx.Tx, caller auth.Identity) (string, error) {
		return s.Coordinator.Create(r.Context(), tx, caller.Account, request)
	})
}

func (s *server) StartCoordination(w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.StartCoordinationParams) {
	s.change(w, r, nil, params.Wait, coordinator.Committed, func(tx pgx.Tx, caller auth.Identity) (string, error) {
		return id, s.Coordinator.Start(r.Context(), tx, caller, id)
	})
}

func (s *server) RollBackCoordination(w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.RollBackCoordinationParams) {
	s.change(w, r, nil, params.Wait, coordinator.RolledBack, func(tx pgx.Tx, caller auth.Identity) (string, error) {
		return id, s.Coordinator.RollBack(r.Context(), tx, caller, id)
	})
}

// change makes a write, once for its idempotency key, and answers with how the coordination stands.
func (s *server) change(w http.ResponseWriter, r *http.Request, body []byte, waitText *string, wanted coordinator.Status,
	write func(pgx.Tx, auth.Identity) (id string, err error),
) {
	caller := auth.From(r.Context())
	wait, err := httpx.Wait(waitText, httpx.DefaultWait)
	if err == nil {
		err = caller.RequireWriter()
	}
	var outcome idempotency.Outcome
	if err == nil {
		outcome, err = s.writes.Do(r, body, func(tx pgx.Tx) (idempotency.Outcome, error) {
			id, err := write(tx, caller)
			return idempotency.Outcome{Status: http.StatusAccepted, Location: coordinationsPath + id}, err
		})
	}
	var found *coordinator.Coordination
	if err == nil {
		found, err = s.Coordinator.Await(r.Context(), strings.TrimPrefix(outcome.Location, coordinationsPath), wait)
	}
	if err == nil {
		outcome.Body = jsonx.MustMarshal(found)
		outcome.Status, err = statusOf(found, wanted)
	}
	idempotency.Respond(w, r, outcome, err)
}

func statusOf(found *coordinator.Coordination, wanted coordinator.Status) (int, error) {
	switch {
	case wanted == coordinator.Proposed:
		return http.StatusCreated, nil
	case found.Status == wanted:
		return http.StatusOK, nil
	}
	return http.StatusAccepted, found.Failure()
}

func (s *server) GetCoordination(w http.ResponseWriter, r *http.Request, id api.CoordinationInPath, params api.GetCoordinationParams) {
	var found *coordinator.Coordination
	wait, err := httpx.Wait(params.Wait, 0)
	if err == nil {
		found, err = s.Coordinator.Await(r.Context(), id, wait)
	}
	if err == nil {
		conceal(found, auth.From(r.Context()))
	}
	httpx.Respond(w, r, http.StatusOK, found, err)
}

func (s *server) ListCoordinations(w http.ResponseWriter, r *http.Request, params api.ListCoordinationsParams) {
	limit, err := httpx.PageSize(params.Limit)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	page, err := s.Coordinator.List(r.Context(), coordinator.Filter{
		Status: coordinator.Status(httpx.Value(params.Status)), Requester: httpx.Value(params.Requester), Cursor: httpx.Value(params.Cursor), Limit: limit,
	})
	for _, found := range page.Items {
		conceal(found, auth.From(r.Context()))
	}
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) ListParticipants(w http.ResponseWriter, r *http.Request) {
	httpx.JSON(w, http.StatusOK, httpx.Page[coordinator.Participant]{Items: s.Coordinator.Participants(auth.From(r.Context()).Account)})
}
