package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/twophase/lockview"
)

// GetLock implements ServerInterface.
func (s *Server) GetLock(w http.ResponseWriter, r *http.Request, key api.LockKey) {
	record, err := lockview.Get(r.Context(), s.Store, key)
	httpx.Respond(w, r, http.StatusOK, record, err)
}

// refuseEmptyLockKey answers a path with an empty key as the action would.
func (s *Server) refuseEmptyLockKey(w http.ResponseWriter, r *http.Request) { s.GetLock(w, r, "") }

// ListLocks implements ServerInterface.
func (s *Server) ListLocks(w http.ResponseWriter, r *http.Request, params api.ListLocksParams) {
	page, err := s.listLocks(r.Context(), params)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *Server) listLocks(ctx context.Context, params api.ListLocksParams) (lockview.Page, error) {
	limit, err := httpx.PageSize(params.Limit)
	prefix, olderThan, cursor := httpx.Value(params.Prefix), httpx.Value(params.OlderThan), httpx.Value(params.Cursor)
	switch {
	case err != nil:
		return lockview.Page{}, err
	case olderThan == "":
		return lockview.List(ctx, s.Store, prefix, cursor, limit)
	case prefix != "":
		return lockview.Page{}, problem.Invalid("give prefix or older_than, not both")
	}
	age, err := time.ParseDuration(olderThan)
	if err != nil || age < 0 {
		return lockview.Page{}, problem.Invalid("older_than must be a duration such as 0s, 5m or 48h")
	}
	return lockview.HeldBefore(ctx, s.Store, s.Now().Add(-age), cursor, limit)
}

// SetLock implements ServerInterface.
func (s *Server) SetLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.SetLockParams) {
	s.sendLockAction(w, r, "set", key)
}

// CommitLock implements ServerInterface.
func (s *Server) CommitLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.CommitLockParams) {
	s.sendLockAction(w, r, "commit", key)
}

// RollBackLock implements ServerInterface.
func (s *Server) RollBackLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.RollBackLockParams) {
	s.sendLockAction(w, r, "rollback", key)
}

// AuditLock implements ServerInterface.
func (s *Server) AuditLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.AuditLockParams) {
	s.sendLockAction(w, r, "get", key)
}

// ForceLock implements ServerInterface.
func (s *Server) ForceLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.ForceLockParams) {
	s.sendLockAction(w, r, "force", key)
}

// ReassignLock implements ServerInterface.
func (s *Server) ReassignLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.ReassignLockParams) {
	s.sendLockAction(w, r, "reassign", key)
}

// AllowLockWriter implements ServerInterface.
func (s *Server) AllowLockWriter(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.AllowLockWriterParams) {
	s.sendLockAction(w, r, "allow", key)
}

// DisallowLockWriter implements ServerInterface.
func (s *Server) DisallowLockWriter(
	w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.DisallowLockWriterParams,
) {
	s.sendLockAction(w, r, "disallow", key)
}

// sendLockAction sends an action of sys.locks, whose args are the body with the path's key.
func (s *Server) sendLockAction(w http.ResponseWriter, r *http.Request, action, key string) {
	body, err := httpx.Decode(w, r, nil)
	if err == nil {
		body, err = withKey(body, key)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.send(w, r, ledger.Action{Contract: ledger.LocksContract, Action: action, Args: body})
}

func withKey(body []byte, key string) (jsonx.Raw, error) {
	var args map[string]jsonx.Raw
	if err := jsonx.Unmarshal(body, &args); err != nil || args == nil {
		return nil, problem.Invalid(`the body must be an object, such as {"value":"taken"}`)
	}
	if given, repeated := args["key"]; repeated {
		var text string
		if err := jsonx.Unmarshal(given, &text); err != nil || text != key {
			return nil, problem.Invalid("the body names another key than the path; leave it out of the body")
		}
	}
	args["key"] = jsonx.MustMarshal(key)
	return jsonx.Marshal(args)
}
