package rest

import (
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
	"github.com/indenture/indenture/services/copier/internal/store"
	"github.com/indenture/indenture/services/copier/internal/venue"
)

var (
	errStopped = problem.New(http.StatusConflict, "follow_stopped",
		"the follow is stopped for good; make a new one")
	errPaperEquity = problem.Invalid(
		"paper_equity is for a follow whose mode is paper; a live one is sized on its follower's balance")
)

// change applies an edit to the caller's follow, under its idempotency key, and answers with the follow.
func (s *Server) change(
	w http.ResponseWriter, r *http.Request, id string, body []byte, edit func(*store.Follow) error,
) {
	var f *store.Follow
	outcome, err := s.Writes.Do(r, body, func(tx pgx.Tx) (outcome idempotency.Outcome, err error) {
		f, err = store.Change(r.Context(), tx, owner(r), word(id), edit)
		if err != nil {
			return outcome, err
		}
		return idempotency.Outcome{Status: http.StatusOK, Body: jsonx.MustMarshal(s.view(f))}, nil
	})
	if err == nil && !outcome.Replayed {
		s.Engine.Changed(f.Venue, f.Leader)
	}
	idempotency.Respond(w, r, outcome, err)
}

// ChangeFollow implements ServerInterface.
func (s *Server) ChangeFollow(w http.ResponseWriter, r *http.Request, id string, _ api.ChangeFollowParams) {
	var changes map[string]jsonx.Raw
	body, err := httpx.Decode(w, r, &changes)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	// A stopped follow can be changed too, since it may take a wider tolerance to flatten it.
	s.change(w, r, id, body, func(f *store.Follow) (err error) {
		f.Settings, err = f.Settings.With(changes)
		switch {
		case err != nil:
			return problem.Invalid("%v", err)
		case f.Mode == rules.Live && !f.Settings.PaperEquity.IsZero():
			return errPaperEquity
		case f.Follower == "" && f.Settings.PaperEquity.IsZero():
			return problem.Invalid("a follow without a follower's address needs paper_equity")
		}
		return nil
	})
}

func (s *Server) setState(w http.ResponseWriter, r *http.Request, id string, state rules.State) {
	s.change(w, r, id, nil, func(f *store.Follow) error {
		if f.State == rules.Stopped && state != rules.Stopped {
			return errStopped
		}
		f.State = state
		return nil
	})
}

// PauseFollow implements ServerInterface.
func (s *Server) PauseFollow(w http.ResponseWriter, r *http.Request, id string, _ api.PauseFollowParams) {
	s.setState(w, r, id, rules.Paused)
}

// ResumeFollow implements ServerInterface.
func (s *Server) ResumeFollow(w http.ResponseWriter, r *http.Request, id string, _ api.ResumeFollowParams) {
	s.setState(w, r, id, rules.Active)
}

// StopFollow implements ServerInterface.
func (s *Server) StopFollow(w http.ResponseWriter, r *http.Request, id string, _ api.StopFollowParams) {
	s.setState(w, r, id, rules.Stopped)
}

// FlattenFollow implements ServerInterface.
func (s *Server) FlattenFollow(w http.ResponseWriter, r *http.Request, id string, _ api.FlattenFollowParams) {
	s.change(w, r, id, nil, func(f *store.Follow) error {
		f.Flatten()
		return nil
	})
}

// ArmFollow implements ServerInterface.
func (s *Server) ArmFollow(w http.ResponseWriter, r *http.Request, id string, _ api.ArmFollowParams) {
	var request struct {
		AgentKey string `json:"agent_key"`
	}
	body, err := httpx.Decode(w, r, nil)
	if err == nil && jsonx.UnmarshalStrict(body, &request) != nil { // the decoder's error could quote the key
		err = problem.Invalid(`the body must be {"agent_key":"0x…"}, or empty where the venue needs no key`)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	refusal := s.admitLive(r, id, request.AgentKey)
	s.change(w, r, id, body, func(f *store.Follow) error {
		switch {
		case refusal != nil:
			return refusal
		case f.State == rules.Stopped && (f.Mode != rules.Live || f.Flat()): // or else it needs a good key to flatten
			return errStopped
		case request.AgentKey != "":
			f.SealedKey = s.Box.Seal(f.ID, request.AgentKey)
		}
		f.KeyInvalid = ""
		f.SetMode(rules.Live)
		return nil
	})
}

func (s *Server) admitLive(r *http.Request, id, agentKey string) error {
	f, err := s.find(r, id)
	if err != nil {
		return err
	}
	v, err := s.venue(f.Venue)
	if err != nil {
		return err
	}
	if agentKey != "" && !v.Traits().NeedsAgentKey {
		return problem.Invalid("the venue %s takes no agent key", f.Venue)
	}
	_, err = v.Admit(r.Context(), &venue.Parties{
		Owner: f.Owner, Leader: f.Leader, Follower: f.Follower, Quote: f.Quote, Mode: rules.Live,
	}, agentKey)
	return err
}

// DisarmFollow implements ServerInterface.
func (s *Server) DisarmFollow(w http.ResponseWriter, r *http.Request, id string, _ api.DisarmFollowParams) {
	s.change(w, r, id, nil, func(f *store.Follow) error {
		if f.Mode == rules.Live && !f.Flat() {
			return problem.New(http.StatusConflict, "not_flat",
				"the follow holds a position or awaits an order; flatten it first, or pause it")
		}
		f.SealedKey = nil
		f.SetMode(rules.Paper)
		return nil
	})
}
