package rest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/routing"
)

// requireExecutor reports whether this is the executor. On a replica it answers with a refusal.
func (s *Server) requireExecutor(w http.ResponseWriter, r *http.Request) bool {
	if s.Admitter == nil {
		httpx.Error(w, r, problem.New(http.StatusForbidden, "replica",
			"this is a replica, which serves only what is in blocks; ask the executor"))
	}
	return s.Admitter != nil
}

// hideRuntimeRoutes is a replica's middleware. It answers as if logs, debugging and replays had no routes.
func hideRuntimeRoutes(next http.Handler) http.Handler {
	return divert(next, routing.NewSubrouter().ServeHTTP, "/v1/logs/", "/v1/debug/", "/v1/replays",
		"/v1/rehearsals")
}

// refuseCoordinations is a replica's middleware.
func refuseCoordinations(next http.Handler) http.Handler {
	return divert(next, func(w http.ResponseWriter, r *http.Request) {
		httpx.Error(w, r, problem.New(http.StatusForbidden, "replica",
			"this is a replica, and coordinations are not in blocks; ask the executor"))
	}, "/v1/coordinations", "/v1/participants")
}

// divert sends requests whose path has one of the prefixes to instead, and the others to next.
func divert(next http.Handler, instead http.HandlerFunc, prefixes ...string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) }) {
			instead(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
