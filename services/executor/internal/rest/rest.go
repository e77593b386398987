// Package rest holds all HTTP routes of an executor, a validator and a replica.
package rest

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/oidc"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/routing"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/queries"
	"github.com/indenture/indenture/services/executor/internal/quota"
	"github.com/indenture/indenture/services/executor/internal/reports"
	"github.com/indenture/indenture/services/executor/internal/twophase/coordinator"
	"github.com/indenture/indenture/services/executor/internal/validation/quorum"
)

// Server serves one chain, for one term.
type Server struct {
	Chain *chain.Chain
	// Store is the chain's store, for the lists that only Postgres serves.
	Store       *pgstore.Store
	Keys        *admit.Keys
	Shares      *share.Shares
	Reports     *reports.Projection
	Interpreter *interpret.Interpreter
	Queries     *queries.Runner
	Now         func() time.Time
	// Term ends the requests that would otherwise go on waiting.
	Term context.Context

	// These are nil on a validator or replica, which serves only what is in blocks.
	Admitter    *admit.Admitter
	Votes       *quorum.VoteCollector
	Host        *host.Host
	Coordinator *coordinator.Coordinator
	Quotas      *quota.Meter

	limits
	coordinationWrites *idempotency.Store
}

// Handler returns the routes. Call it once.
func (s *Server) Handler() http.Handler {
	s.limits = newLimits(s.Shares)
	s.coordinationWrites = idempotency.New(s.Store.Pool.Pool, s.Now)

	router := routing.NewSubrouter()
	routes := router.With(s.authenticate)
	if s.Admitter == nil {
		routes = router.With(hideRuntimeRoutes, s.authenticate, refuseCoordinations)
	}
	routes = routes.With(hideIndexEntries)
	HandlerWithOptions(s, ChiServerOptions{BaseRouter: routes, ErrorHandlerFunc: s.parameterError})
	routes.Get("/v1/locks/", s.refuseEmptyLockKey)
	router.Get(oidc.LoginsPath, s.listLogins)
	return router
}

func (s *Server) parameterError(w http.ResponseWriter, r *http.Request, err error) {
	bad, isFormat := errors.AsType[*InvalidParamFormatError](err)
	if isFormat && bad.ParamName == "key" && chi.URLParam(r, "key") == "" && strings.HasPrefix(r.URL.Path,
		"/v1/locks/") {
		s.refuseEmptyLockKey(w, r)
		return
	}
	httpx.ParameterError(w, r, err)
}

// authenticate requires a key on every route but POST /v1/transactions, where a signature may stand in for it.
func (s *Server) authenticate(next http.Handler) http.Handler {
	guarded := auth.Require(s)(s.shareOut(next))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/v1/transactions" {
			next.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

// beginLines sets the headers of an answer that streams lines of JSON.
func beginLines(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
}

// numberPage reads the cursor and limit of a list that is ordered by a number.
func numberPage(cursor *string, limit *int, first int64) (from int64, size int, err error) {
	from = first
	if httpx.Value(cursor) != "" {
		from, err = strconv.ParseInt(*cursor, 10, 64)
		if err != nil || from < 0 {
			return 0, 0, problem.Invalid("cursor must be the next of the page before")
		}
	}
	size, err = httpx.PageSize(limit)
	return from, size, err
}

// pageOf makes a page of items, of which more may follow.
func pageOf[T any](items []T, more bool, cursor func(last int) string) httpx.Page[T] {
	page := httpx.Page[T]{Items: items}
	if more {
		page.Next = new(cursor(len(items) - 1))
	}
	return page
}

func itoa(number int64) string { return strconv.FormatInt(number, 10) }
