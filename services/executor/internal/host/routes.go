package host

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
)

const (
	defaultTail  = 1000
	maxFollowers = 64
	// followPause gathers a busy contract's lines into fewer writes.
	followPause = 50 * time.Millisecond
	// followPatience is how long a follower may leave its lines unread.
	followPatience = 30 * time.Second
)

// Lookup returns a contract's current record. Where there is none it returns nil, or a problem.
type Lookup = func(ctx context.Context, name string) (*ledger.Contract, error)

type routes struct {
	host      *Host
	lookup    Lookup
	followers atomic.Int64
}

// Routes adds /v1/logs/{contract} and /v1/debug/{contract} to a router that is behind auth.Require.
func (h *Host) Routes(router chi.Router, lookup Lookup) {
	s := &routes{host: h, lookup: lookup}
	router.Get("/v1/logs/{contract}", s.forOwner(s.logs))
	router.Post("/v1/debug/{contract}", s.forOwner(s.startDebugging))
	router.Delete("/v1/debug/{contract}", s.forOwner(s.stopDebugging))
}

// RequireOwner returns the 403 problem unless the caller is the contract's owner or an admin.
func RequireOwner(caller auth.Identity, record *ledger.Contract) error {
	if caller.Account == record.Owner || caller.HasRole(ledger.RoleAdmin) {
		return nil
	}
	return problem.New(http.StatusForbidden, "not_owner", "this is for %s, who owns %s, and for admins", record.Owner, record.Name)
}

func (s *routes) forOwner(handle func(w http.ResponseWriter, r *http.Request, name string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, caller := chi.URLParam(r, "contract"), auth.From(r.Context())
		var found *ledger.Contract
		var err error
		if ledger.CheckName(name) == nil {
			found, err = s.lookup(r.Context(), name)
		}
		switch {
		case err != nil:
		case found == nil:
			err = problem.New(http.StatusNotFound, "unknown_contract", "no contract that runs in a container is named %q", name)
		default:
			if err = RequireOwner(caller, found); err == nil {
				err = handle(w, r, name)
			}
		}
		if err != nil {
			httpx.Error(w, r, err)
		}
	}
}

func (s *routes) logs(w http.ResponseWriter, r *http.Request, name string) (err error) {
	query, tail, follow := r.URL.Query(), defaultTail, false
	if query.Has("tail") {
		if tail, err = strconv.Atoi(query.Get("tail")); err != nil || tail < 0 {
			return problem.Invalid("tail is a number of lines, not %q", query.Get("tail"))
		}
	}
	if query.Has("follow") {
		if follow, err = strconv.ParseBool(query.Get("follow")); err != nil {
			return problem.Invalid("follow is true or false, not %q", query.Get("follow"))
		}
	}
	if follow {
		defer s.followers.Add(-1)
		if s.followers.Add(1) > maxFollowers {
			return problem.New(http.StatusTooManyRequests, "too_many_followers", "at most %d clients can follow logs at a time", maxFollowers)
		}
	}
	w.Header()["Content-Type"] = linesType
	w.Header().Set("X-Accel-Buffering", "no")
	s.writeLogs(r.Context(), w, name, tail, follow)
	return nil
}

func (s *routes) writeLogs(ctx context.Context, w http.ResponseWriter, name string, tail int, follow bool) {
	controller := http.NewResponseController(w)
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	lines, next, grown := s.host.logs.since(name, 0, tail)
	for {
		_ = controller.SetWriteDeadline(time.Now().Add(followPatience)) // Flush reports a failed write
		for _, line := range lines {
			_, _ = w.Write(append(jsonx.MustMarshal(line), '\n'))
		}
		if !follow || controller.Flush() != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.host.ctx.Done():
			return
		case <-time.After(heartbeatInterval):
			_, _ = w.Write([]byte("\n"))
		case <-grown:
			time.Sleep(followPause)
		}
		lines, next, grown = s.host.logs.since(name, next, math.MaxInt)
	}
}

func (s *routes) mayDebug(r *http.Request) error {
	if !s.host.config.Debug {
		return problem.New(http.StatusForbidden, "debugging_disabled", "only `indenture dev` runs code that is not a contract's registered image")
	}
	return auth.From(r.Context()).RequireWriter()
}

func (s *routes) startDebugging(w http.ResponseWriter, r *http.Request, name string) error {
	if err := s.mayDebug(r); err != nil {
		return err
	}
	d, err := s.host.debug(name)
	if err == nil {
		httpx.JSON(w, http.StatusOK, map[string]string{"contract": name, "address": d.address, "token": d.endpoint.token})
	}
	return err
}

func (s *routes) stopDebugging(w http.ResponseWriter, r *http.Request, name string) error {
	if err := s.mayDebug(r); err != nil {
		return err
	}
	s.host.stopDebugging(name)
	w.WriteHeader(http.StatusNoContent)
	return nil
}
