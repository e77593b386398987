package host

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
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
	followPause       = 50 * time.Millisecond
	heartbeatInterval = 15 * time.Second
	// followPatience is how long a follower may leave its lines unread.
	followPatience = 30 * time.Second
)

// Ledger reads the committed state.
type Ledger interface {
	// Contract returns nil, or a problem, where there is none.
	Contract(ctx context.Context, name string) (*ledger.Contract, error)
	Account(ctx context.Context, name string) (ledger.Account, error)
}

type routes struct {
	host      *Host
	ledger    Ledger
	followers atomic.Int64
}

// Routes adds /v1/logs/{contract} and /v1/debug/{contract} to a router that is behind auth.Require.
func (h *Host) Routes(router chi.Router, state Ledger) {
	s := &routes{host: h, ledger: state}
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
			found, err = s.ledger.Contract(r.Context(), name)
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

// stillAllowed fails once a caller's account has no key like the one that it needs, or is no longer the
// contract's owner or an admin. Any such key will do, so that rotating one interrupts nothing.
func (s *routes) stillAllowed(ctx context.Context, caller, name string, writing bool) error {
	account, err := s.ledger.Account(ctx, caller)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(account.Keys, func(key ledger.Credential) bool { return !writing || !key.ReadOnly }) {
		return problem.New(http.StatusUnauthorized, "unauthenticated", "the keys of %s have been revoked", caller)
	}
	record, err := s.ledger.Contract(ctx, name)
	if err != nil {
		return err
	}
	return RequireOwner(auth.Identity{Account: caller, Roles: account.RolesAt(s.host.now())}, record)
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
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	s.writeLogs(r.Context(), w, name, tail, follow)
	return nil
}

func (s *routes) writeLogs(ctx context.Context, w http.ResponseWriter, name string, tail int, follow bool) {
	controller := http.NewResponseController(w)
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	lines, next, grown := s.host.Logs(name, 0, tail)
	heartbeat, recheck := time.NewTicker(heartbeatInterval), time.NewTicker(recheckInterval)
	defer heartbeat.Stop()
	defer recheck.Stop()
	for {
		// Asking after the lines are taken keeps back any that came after a revocation.
		if err := s.stillAllowed(ctx, auth.From(ctx).Account, name, false); err != nil {
			lines, follow = []LogLine{{s.host.now().UTC(), "executor", "the log is closed: " + reasonOf(err)}}, false
		}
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
		case <-recheck.C:
		case <-heartbeat.C:
			_, _ = w.Write([]byte("\n"))
		case <-grown:
			time.Sleep(followPause)
		}
		lines, next, grown = s.host.Logs(name, next, math.MaxInt)
	}
}

// reasonOf withholds the text of an error that is no problem document, as an answer would.
func reasonOf(err error) string {
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return refusal.Detail
	}
	return "the ledger cannot be read"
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
	caller := auth.From(r.Context()).Account
	d, err := s.host.StartDebugging(r.Context(), name, caller, func(ctx context.Context) error {
		return s.stillAllowed(ctx, caller, name, true)
	})
	if err == nil {
		httpx.JSON(w, http.StatusOK, d)
	}
	return err
}

func (s *routes) stopDebugging(w http.ResponseWriter, r *http.Request, name string) error {
	if err := s.mayDebug(r); err != nil {
		return err
	}
	s.host.StopDebugging(name)
	w.WriteHeader(http.StatusNoContent)
	return nil
}
