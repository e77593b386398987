package rest

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

const subscriptionsPath = "/v1/subscriptions/"

// shownSubscription is the specification's Subscription.
type shownSubscription struct {
	Name      string             `json:"name"`
	Owner     string             `json:"owner"`
	Sink      shownSink          `json:"sink"`
	Stream    string             `json:"stream,omitzero"`
	Filter    message.Criteria   `json:"filter"`
	Paused    bool               `json:"paused"`
	State     subscription.State `json:"state"`
	Cursor    message.Cursor     `json:"cursor"`
	LagBlocks int64              `json:"lag_blocks"`
	Failures  int                `json:"failures"`
	LastError string             `json:"last_error,omitzero"`
	CreatedAt time.Time          `json:"created_at"`
	Secret    string             `json:"secret,omitzero"`
}

// shownSink names a webhook's headers, and never has their values.
type shownSink struct {
	sink.Target
	HeaderNames []string `json:"header_names,omitzero"`
}

// isAnothers is false for the operator's files, which get only what is public.
func isAnothers(r *http.Request, sub *subscription.Subscription) bool {
	return sub.Owner != auth.From(r.Context()).Account && sub.Owner != ledger.SystemAccount
}

func (s *Server) show(r *http.Request, sub *subscription.Subscription) shownSubscription {
	view := s.Feed.View()
	shown := shownSubscription{
		Name: sub.Name, Owner: sub.Owner, Filter: sub.Filter, Paused: sub.Paused,
		Sink: shownSink{sub.Target, slices.Sorted(maps.Keys(sub.Headers))}, State: sub.State(view), Cursor: sub.Cursor,
		LagBlocks: sub.LagBlocks(view), Failures: sub.Failures, LastError: sub.LastError,
		CreatedAt: sub.CreatedAt.UTC(),
	}
	if isAnothers(r, sub) && len(sub.Filter.Args) > 0 { // they may be sealed values
		shown.Filter.Args = map[string]string{}
		for name := range sub.Filter.Args {
			shown.Filter.Args[name] = "(shown to its owner)"
		}
	}
	if sub.Target.Type == sink.TypeNATS {
		shown.Stream = s.Sinks.StreamName(sub.Name)
	}
	return shown
}

// visibleOwner is whose subscriptions the caller may see and change. Empty means everyone's.
func visibleOwner(r *http.Request) string {
	caller := auth.From(r.Context())
	if caller.HasRole(ledger.RoleAdmin) {
		return ""
	}
	if caller.Service {
		return "(service)" // no account has this name
	}
	return caller.Account
}

// ListSubscriptions implements ServerInterface.
func (s *Server) ListSubscriptions(w http.ResponseWriter, r *http.Request, params api.ListSubscriptionsParams) {
	size, err := httpx.PageSize(params.Limit)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	found, err := subscription.List(r.Context(), s.Pool, visibleOwner(r), httpx.Value(params.Cursor), size+1)
	shown := make([]shownSubscription, len(found))
	for i, sub := range found {
		shown[i] = s.show(r, sub)
	}
	httpx.Respond(w, r, http.StatusOK, httpx.NewPage(shown, size, func(last shownSubscription) string {
		return last.Name
	}), err)
}

// GetSubscription implements ServerInterface.
func (s *Server) GetSubscription(w http.ResponseWriter, r *http.Request, name string) {
	sub, err := subscription.Get(r.Context(), s.Pool, name, visibleOwner(r))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.JSON(w, http.StatusOK, s.show(r, sub))
}

// CreateSubscription implements ServerInterface.
func (s *Server) CreateSubscription(w http.ResponseWriter, r *http.Request, _ api.CreateSubscriptionParams) {
	var request struct {
		Name   string           `json:"name"`
		Sink   askedSink        `json:"sink"`
		Filter message.Criteria `json:"filter"`
		Paused bool             `json:"paused"`
		start
	}
	outcome, err := s.write(w, r, &request, func(tx pgx.Tx) (idempotency.Outcome, error) {
		sub := &subscription.Subscription{Owner: auth.From(r.Context()).Account, Paused: request.Paused,
			CreatedAt: s.Now().Truncate(time.Microsecond)}
		sub.Name = request.Name
		err := subscription.CheckName(sub.Name)
		if err == nil && s.Sinks.Files[sub.Name] != "" {
			err = problem.New(http.StatusConflict, "subscription_exists", "the name %q is taken", sub.Name)
		}
		if err == nil {
			err = s.setSink(r, sub, request.Sink)
		}
		if err == nil {
			err = setFilter(sub, request.Filter)
		}
		if err == nil {
			err = s.rewind(r, sub, request.start)
		}
		if err == nil {
			err = subscription.Insert(r.Context(), tx, sub)
		}
		outcome := s.outcome(r, http.StatusCreated, sub, sub.Secret)
		outcome.Location = subscriptionsPath + sub.Name
		return outcome, err
	})
	idempotency.Respond(w, r, outcome, err)
}

// UpdateSubscription implements ServerInterface.
func (s *Server) UpdateSubscription(
	w http.ResponseWriter, r *http.Request, name string, _ api.UpdateSubscriptionParams,
) {
	var request struct {
		Sink   *askedSink        `json:"sink"`
		Filter *message.Criteria `json:"filter"`
	}
	s.edit(w, r, name, &request, func(sub *subscription.Subscription) (err error) {
		if isAnothers(r, sub) {
			return problem.New(http.StatusForbidden, "not_owner", "the subscription delivers what %s may see, so "+
				"only that account changes its sink or filter; an admin can pause or delete it", sub.Owner)
		}
		if request.Sink != nil && (request.Sink.Target != sub.Target || request.Sink.Headers != nil ||
			request.Sink.HeaderNames != nil) {
			err = s.setSink(r, sub, *request.Sink)
		}
		if request.Filter != nil && err == nil {
			err = setFilter(sub, *request.Filter)
		}
		return err
	})
}

// PauseSubscription implements ServerInterface.
func (s *Server) PauseSubscription(w http.ResponseWriter, r *http.Request, name string, _ api.PauseSubscriptionParams) {
	s.edit(w, r, name, &struct{}{}, func(sub *subscription.Subscription) error {
		sub.Paused = true
		return nil
	})
}

// ResumeSubscription implements ServerInterface.
func (s *Server) ResumeSubscription(
	w http.ResponseWriter, r *http.Request, name string, _ api.ResumeSubscriptionParams,
) {
	s.edit(w, r, name, &struct{}{}, func(sub *subscription.Subscription) error {
		sub.Paused = false
		return s.Owners.Check(r.Context(), sub.Owner)
	})
}

// RewindSubscription implements ServerInterface.
func (s *Server) RewindSubscription(
	w http.ResponseWriter, r *http.Request, name string, _ api.RewindSubscriptionParams,
) {
	var to start
	s.edit(w, r, name, &to, func(sub *subscription.Subscription) error {
		if !to.given() {
			return problem.Invalid("give from_block or cursor")
		}
		return s.rewind(r, sub, to)
	})
}

// RotateSubscriptionSecret implements ServerInterface.
func (s *Server) RotateSubscriptionSecret(
	w http.ResponseWriter, r *http.Request, name string, _ api.RotateSubscriptionSecretParams,
) {
	s.edit(w, r, name, &struct{}{}, func(sub *subscription.Subscription) error {
		if sub.Target.Type != sink.TypeWebhook {
			return problem.Invalid("only a webhook has a secret")
		}
		sub.NewSecret()
		return nil
	})
}

// DeleteSubscription implements ServerInterface.
func (s *Server) DeleteSubscription(
	w http.ResponseWriter, r *http.Request, name string, _ api.DeleteSubscriptionParams,
) {
	outcome, err := s.write(w, r, &struct{}{}, func(tx pgx.Tx) (idempotency.Outcome, error) {
		_, err := subscription.Lock(r.Context(), tx, name, visibleOwner(r))
		if err == nil && s.Sinks.Files[name] != "" {
			err = problem.New(http.StatusForbidden, "operator_only",
				"the operator must first take %q out of --feed-files; until then it can be paused", name)
		}
		if err == nil {
			err = subscription.Delete(r.Context(), tx, name)
		}
		return idempotency.Outcome{Status: http.StatusNoContent}, err
	})
	idempotency.Respond(w, r, outcome, err)
}
