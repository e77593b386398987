// Package routing makes a service's router, with its metrics and its log of requests.
package routing

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// NewRouter returns a service's router. Requests are logged at debug level, unless they are traced.
func NewRouter(log *slog.Logger, metrics prometheus.Registerer) chi.Router {
	durations := promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "indenture_http_request_duration_seconds",
		Help:    "Time from a request's arrival to the end of its answer.",
		Buckets: prometheus.ExponentialBuckets(0.0005, 2.5, 12),
	}, []string{"route", "code"})

	router := NewSubrouter()
	router.Use(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			start, level := time.Now(), slog.LevelDebug
			if httpx.IsTraced(r) {
				level = slog.LevelInfo
			}
			r = httpx.Identify(w, r, log)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			recorder := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			next.ServeHTTP(recorder, r)

			route, status := "unknown", cmp.Or(recorder.Status(), http.StatusOK)
			if pattern := chi.RouteContext(r.Context()).RoutePattern(); pattern != "" {
				route = r.Method + " " + pattern
			}
			durations.WithLabelValues(route, strconv.Itoa(status)).Observe(time.Since(start).Seconds())
			// The query is left out because it may hold a ticket.
			log.LogAttrs(r.Context(), level, "request", slog.String("request_id", httpx.RequestID(r.Context())),
				slog.String("method", r.Method),
				slog.String("path", httpx.LoggedPath(r)), slog.Int("status", status),
				slog.Duration("took", time.Since(start)))
		})
	}, checkURL)
	return router
}

// NewSubrouter returns a router for routes that come and go, behind one from NewRouter.
func NewSubrouter() chi.Router {
	router := chi.NewRouter()
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		httpx.Error(w, r, problem.New(http.StatusNotFound, "unknown_route", "no route %s; /openapi.yaml lists them",
			r.URL.Path))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		for _, method := range []string{
			http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
		} {
			if router.Match(chi.NewRouteContext(), method, r.URL.RawPath) {
				w.Header().Add("Allow", method)
			}
		}
		httpx.Error(w, r, problem.New(http.StatusMethodNotAllowed, "method_not_allowed", "%s does not take %s",
			r.URL.Path, r.Method))
	})
	return router
}

// checkURL refuses text that Postgres cannot hold, once for every parameter of every route.
func checkURL(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, err := url.QueryUnescape(r.URL.RawQuery)
		switch text := r.URL.Path + "?" + query; {
		case err != nil || strings.Contains(r.URL.RawQuery, ";"):
			httpx.Error(w, r, problem.Invalid("the query is not percent-encoded: write %% as %%25 and ; as %%3B"))
		case strings.IndexByte(text, 0) >= 0:
			httpx.Error(w, r, problem.Invalid("the URL holds a NUL character, which no key or name can hold"))
		case !utf8.ValidString(text):
			httpx.Error(w, r, problem.Invalid("the URL holds invalid UTF-8, which no key or name can hold"))
		default:
			// Routing on the escaped path keeps %2F inside its segment, and decodes it exactly once.
			r.URL.RawPath = cmp.Or(r.URL.RawPath, r.URL.EscapedPath())
			next.ServeHTTP(w, r)
		}
	})
}
