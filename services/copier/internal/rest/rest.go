// Package rest serves follows and their journals over HTTP.
package rest

import (
	"context"
	"crypto/ed25519"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/copier/internal/engine"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/seal"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

//go:generate oapi-codegen -config oapi.yaml ../../../../api/openapi.yaml

// Server implements ServerInterface.
type Server struct {
	Accounts auth.Authenticator
	Store    *store.Store
	Engine   *engine.Engine
	Venues   map[string]venue.Venue
	Box      *seal.Box
	Guard    *netguard.Guard
	Writes   *idempotency.Store
	Shares   *share.Shares
	Now      func() time.Time
	// Running ends when the service stops, and every stream with it.
	Running context.Context

	streams *share.Places
}

// Routes adds the API to router.
func (s *Server) Routes(router chi.Router) {
	s.streams = newStreams(s.Shares.Usage)
	HandlerWithOptions(s, ChiServerOptions{
		BaseRouter:       router.With(auth.Require(s.Accounts), requireWriter, s.Shares.Serve),
		ErrorHandlerFunc: httpx.ParameterError,
	})
}

func requireWriter(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := auth.From(r.Context()).RequireLasting(); err != nil && r.Method != http.MethodGet {
			httpx.Error(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func owner(r *http.Request) string { return auth.From(r.Context()).Account }

func (s *Server) find(r *http.Request, id string) (*store.Follow, error) {
	return s.Store.Find(r.Context(), owner(r), word(id))
}

// word gives one form to a name that a person has typed.
func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// parseCursor returns the number in a cursor, or start if there is none.
func parseCursor(cursor string, start int64) (int64, error) {
	if cursor == "" {
		return start, nil
	}
	num, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || num < 0 {
		return 0, problem.Invalid("a cursor here is a whole number from 0, not %.40q", cursor)
	}
	return num, nil
}

type venueView struct {
	Name         string            `json:"name"`
	Description  string            `json:"description"`
	DefaultMode  rules.Mode        `json:"default_mode"`
	PollInterval rules.Duration    `json:"poll_interval"`
	RateLimited  bool              `json:"rate_limited"`
	Agent        string            `json:"agent,omitzero"`
	AgentKey     ed25519.PublicKey `json:"agent_public_key,omitzero"`
}

// ListVenues implements ServerInterface.
func (s *Server) ListVenues(w http.ResponseWriter, _ *http.Request) {
	var page httpx.Page[venueView]
	for _, name := range slices.Sorted(maps.Keys(s.Venues)) {
		traits := s.Venues[name].Traits()
		interval, slowed := s.Engine.Interval(name)
		page.Items = append(page.Items, venueView{name, traits.Description, defaultMode(traits),
			rules.Duration(interval), slowed, traits.Agent, traits.AgentKey})
	}
	httpx.JSON(w, http.StatusOK, page)
}

func defaultMode(traits venue.Traits) rules.Mode {
	if traits.NeedsAgentKey {
		return rules.Paper
	}
	return rules.Live
}

func (s *Server) venue(name string) (venue.Venue, error) {
	if found := s.Venues[name]; found != nil {
		return found, nil
	}
	return nil, problem.New(http.StatusUnprocessableEntity, "unknown_venue",
		"the operator has not switched on a venue %.40q; on are: %s",
		name, strings.Join(slices.Sorted(maps.Keys(s.Venues)), ", "))
}

// GetCopierUsage implements ServerInterface.
func (s *Server) GetCopierUsage(w http.ResponseWriter, r *http.Request, params api.GetCopierUsageParams) {
	s.Shares.Usage.Answer(w, r, params.Top)
}
