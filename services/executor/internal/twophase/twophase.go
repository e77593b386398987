// Package twophase serves the routes of locks and coordinations.
package twophase

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/idempotency"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/coordinator"
)

// Parts are what the routes are served from.
type Parts struct {
	Store *pgstore.Store
	// Coordinator is nil on a replica.
	Coordinator *coordinator.Coordinator
	// Send submits actions as the request's bearer, and answers as a call does.
	Send func(w http.ResponseWriter, r *http.Request, actions ...ledger.Action)
	Now  func() time.Time
}

type server struct {
	Parts
	writes *idempotency.Store
}

// Routes adds the routes to a router that already turns strangers away.
func Routes(router chi.Router, parts Parts) {
	s := &server{Parts: parts, writes: idempotency.New(parts.Store.Pool, parts.Now)}
	if parts.Coordinator == nil {
		router = router.With(locksOnly)
	}
	HandlerWithOptions(s, ChiServerOptions{BaseRouter: router, ErrorHandlerFunc: s.parameterError})
	router.Get("/v1/locks/", s.missingKey)
}

func locksOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v1/locks") {
			httpx.Error(w, r, problem.New(http.StatusForbidden, "replica", "this is a replica, and coordinations are not in blocks; ask the executor"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// missingKey gives a path whose key is empty the refusal that the action would have.
func (s *server) missingKey(w http.ResponseWriter, r *http.Request) { s.GetLock(w, r, "") }

func (s *server) parameterError(w http.ResponseWriter, r *http.Request, err error) {
	if bad, ok := errors.AsType[*InvalidParamFormatError](err); ok && bad.ParamName == "key" && chi.URLParam(r, "key") == "" {
		s.missingKey(w, r)
		return
	}
	httpx.ParameterError(w, r, err)
}
