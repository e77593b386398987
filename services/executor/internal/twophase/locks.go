package twophase

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/executor/internal/lockview"
)

func (s *server) GetLock(w http.ResponseWriter, r *http.Request, key api.LockKey) {
	record, err := lockview.Get(r.Context(), s.Store, key)
	httpx.Respond(w, r, http.StatusOK, record, err)
}

func (s *server) ListLocks(w http.ResponseWriter, r *http.Request, params api.ListLocksParams) {
	page, err := s.listLocks(r.Context(), params)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *server) listLocks(ctx context.Context, params api.ListLocksParams) (lockview.Page, error) {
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

func (s *server) SetLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.SetLockParams) {
	s.act(w, r, "set", key)
}

func (s *server) CommitLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.CommitLockParams) {
	s.act(w, r, "commit", key)
}

func (s *server) RollBackLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.RollBackLockParams) {
	s.act(w, r, "rollback", key)
}

func (s *server) AuditLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.AuditLockParams) {
	s.act(w, r, "get", key)
}

func (s *server) ForceLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.ForceLockParams) {
	s.act(w, r, "force", key)
}

func (s *server) ReassignLock(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.ReassignLockParams) {
	s.act(w, r, "reassign", key)
}

func (s *server) AllowLockWriter(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.AllowLockWriterParams) {
	s.act(w, r, "allow", key)
}

func (s *server) DisallowLockWriter(w http.ResponseWriter, r *http.Request, key api.LockKey, _ api.DisallowLockWriterParams) {
	s.act(w, r, "disallow", key)
}

// act sends an action of sys.locks, whose args are the body with the path's key.
func (s *server) act(w http.ResponseWriter, r *http.Request, action, key string) {
	body, err := httpx.Decode(w, r, nil)
	if err == nil {
		body, err = withKey(body, key)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.Send(w, r, ledger.Action{Contract: ledger.LocksContract, Action: action, Args: body})
}

func withKey(body []byte, key string) (jsonx.Raw, error) {
	var args map[string]jsonx.Raw
	if jsonx.Unmarshal(body, &args) != nil || args == nil {
		return nil, problem.Invalid(`the body must be an object, such as {"value":"taken"}`)
	}
	if given, repeated := args["key"]; repeated {
		var text string
		if jsonx.Unmarshal(given, &text) != nil || text != key {
			return nil, problem.Invalid("the body names another key than the path; leave it out of the body")
		}
	}
	args["key"] = jsonx.MustMarshal(key)
	return jsonx.Marshal(args)
}
