// Package rest serves the feed and its subscriptions over HTTP.
package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/notifier"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/sse"
)

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

const streamPath = "/v1/events"

// Server implements ServerInterface.
type Server struct {
	Ledger   *client.Client
	Feed     *feed.Feed
	Streams  *access.Streams
	Owners   *access.Owners
	Tickets  *access.Tickets
	Writes   *idempotency.Store
	Pool     *postgres.Pool
	Shares   *share.Shares
	Sinks    *sink.Sinks
	Notifier *notifier.Notifier
	Now      func() time.Time
	SSE      *sse.Server
	// StallTimeout is how long a reader may take over a page.
	StallTimeout time.Duration
	// Running ends when the service stops, and every stream with it.
	Running context.Context
	// Links carry the streams of gateways.
	Links link.Server

	pages pageRoom
}

// Routes adds the API to router.
func (s *Server) Routes(router chi.Router) {
	s.Links.Handler = router
	HandlerWithOptions(s, ChiServerOptions{
		BaseRouter: router.With(s.authenticate), ErrorHandlerFunc: httpx.ParameterError,
	})
}

// authenticate leaves the stream to itself, because it also takes tickets, and links.
func (s *Server) authenticate(next http.Handler) http.Handler {
	required := auth.Require(s.Ledger)(s.Shares.Serve(next))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == streamPath && (link.Asked(r) || r.URL.Query().Get("ticket")+auth.Bearer(r) != "") {
			next.ServeHTTP(w, r)
		} else {
			required.ServeHTTP(w, r)
		}
	})
}

// GetEventsUsage implements ServerInterface.
func (s *Server) GetEventsUsage(w http.ResponseWriter, r *http.Request, params api.GetEventsUsageParams) {
	s.Shares.Usage.Answer(w, r, params.Top)
}
