// Package rest serves the executor's calls and reads over HTTP.
package rest

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

import (
	"context"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/quorum"
)

// Server serves one chain, for one term.
type Server struct {
	Chain *chain.Chain
	// Store is the chain's store, for the lists that only Postgres serves.
	Store *pgstore.Store
	Keys  *admit.Keys
	// Desk and Votes are nil on a validator or replica, which serves only what is in blocks.
	Desk  *admit.Desk
	Votes *quorum.VoteCollector
	// Term ends the requests that would otherwise go on waiting.
	Term context.Context

	bodies  *semaphore.Weighted
	streams atomic.Int64
}

// Routes adds the routes to a router.
func (s *Server) Routes(router chi.Router) {
	s.bodies = semaphore.NewWeighted(maxBytesInAdmission)
	HandlerWithOptions(s, ChiServerOptions{BaseRouter: router.With(s.guard), ErrorHandlerFunc: httpx.ParameterError})
}

// guard turns strangers away, except where a transaction's own signature may speak for them.
func (s *Server) guard(next http.Handler) http.Handler {
	guarded := auth.Require(s.Keys)(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == "/v1/transactions" {
			next.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
}

// executing answers for a replica, and reports whether this is the executor instead.
func (s *Server) executing(w http.ResponseWriter, r *http.Request) bool {
	if s.Desk == nil {
		httpx.Error(w, r, problem.New(http.StatusForbidden, "replica", "this is a replica, which serves only what is in blocks; ask the executor"))
	}
	return s.Desk != nil
}

// numberPage reads the cursor and limit of a list that is ordered by a number.
func numberPage(cursor *string, limit *int, first int64) (from int64, size int, err error) {
	if from = first; httpx.Value(cursor) != "" {
		if from, err = strconv.ParseInt(*cursor, 10, 64); err != nil || from < 0 {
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
