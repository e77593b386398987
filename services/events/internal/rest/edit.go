package rest

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
	"github.com/indenture/indenture/services/events/internal/subscription"
)

// write decodes the body into request, and then changes the subscriptions at most once for the
// request's idempotency key.
func (s *Server) write(
	w http.ResponseWriter, r *http.Request, request any, change idempotency.Write,
) (idempotency.Outcome, error) {
	if err := auth.From(r.Context()).RequireLasting(); err != nil {
		return idempotency.Outcome{}, err
	}
	body, err := httpx.Decode(w, r, request)
	if err != nil {
		return idempotency.Outcome{}, err
	}
	defer s.Notifier.Edited()
	return s.Writes.Do(r, body, change)
}

// edit is write for a change to one subscription. It answers once the change is in force.
func (s *Server) edit(
	w http.ResponseWriter, r *http.Request, name string, request any, change func(*subscription.Subscription) error,
) {
	var freshSecret string
	outcome, err := s.write(w, r, request, func(tx pgx.Tx) (idempotency.Outcome, error) {
		sub, err := subscription.Lock(r.Context(), tx, name, visibleOwner(r))
		if err != nil {
			return idempotency.Outcome{}, err
		}
		known := sub.Secret
		if err := change(sub); err != nil {
			return idempotency.Outcome{}, err
		}
		if sub.Secret != known {
			freshSecret = sub.Secret
		}
		err = subscription.Update(r.Context(), tx, sub)
		return s.outcome(r, http.StatusOK, sub, freshSecret), err
	})
	if err == nil {
		s.Notifier.AwaitEdit(r.Context(), name)
		// A delivery saves its last progress as it stops, and a pause shows where that is.
		if sub, err := subscription.Get(r.Context(), s.Pool, name, visibleOwner(r)); err == nil && sub.Paused &&
			!outcome.Replayed {
			outcome = s.outcome(r, http.StatusOK, sub, freshSecret)
		}
	}
	idempotency.Respond(w, r, outcome, err)
}

// outcome shows a subscription, and this once a new secret.
func (s *Server) outcome(
	r *http.Request, status int, sub *subscription.Subscription, secret string,
) idempotency.Outcome {
	shown := s.show(r, sub)
	outcome := idempotency.Outcome{Status: status, Body: jsonx.MustMarshal(shown)}
	shown.Secret = secret
	outcome.FirstBody = jsonx.MustMarshal(shown)
	return outcome
}

// askedSink is a sink as a caller gives it.
type askedSink struct {
	shownSink
	// Headers is nil to keep those that the same URL has.
	Headers map[string]string `json:"headers"`
}

// headersFor never lets a secret follow the subscription to another address.
func (a *askedSink) headersFor(sub *subscription.Subscription) (headers map[string]string, err error) {
	switch {
	case len(a.Headers) > 0 && a.Type != sink.TypeWebhook:
		return nil, problem.Invalid("only a webhook has headers")
	case a.Headers != nil:
		headers, err = webhook.CleanHeaders(a.Headers)
	case a.URL == sub.Target.URL:
		headers = sub.Headers
	}
	// A sink may be sent back as it was shown.
	if err == nil && a.HeaderNames != nil && !slices.Equal(a.HeaderNames, slices.Sorted(maps.Keys(headers))) {
		err = problem.Invalid("header_names changes nothing: give headers with their values, which a new url " +
			"needs again, or leave header_names out")
	}
	return headers, err
}

func (s *Server) setSink(r *http.Request, sub *subscription.Subscription, asked askedSink) error {
	if sub.Target.Type == sink.TypeFile {
		return problem.New(http.StatusForbidden, "operator_only", "only the operator changes a file sink")
	}
	if err := s.Sinks.Check(&asked.Target); err != nil {
		return err
	}
	target := asked.Target
	headers, err := asked.headersFor(sub)
	if err != nil {
		return err
	}
	if target.Type == sink.TypeNATS {
		// A stream takes the operator's disk.
		if err := auth.From(r.Context()).RequireRole(ledger.RoleAdmin); err != nil {
			return err
		}
	}
	if target.Type != sub.Target.Type {
		// The cursor stays where it is, but the new sink has been sent nothing before it.
		sub.Rewind(sub.Cursor)
		sub.Secret = ""
		if target.Type == sink.TypeWebhook {
			sub.NewSecret()
		}
	}
	sub.Target, sub.Headers = target, headers
	return nil
}

func setFilter(sub *subscription.Subscription, criteria message.Criteria) error {
	for _, value := range slices.Concat(criteria.Types, criteria.Contracts, criteria.Actions, criteria.Events,
		criteria.Accounts) {
		if strings.Trim(value, ", \t") == "" { // it would be dropped, and the filter would pass everything
			return problem.Invalid("filter: a value is empty; give it one, or leave it out")
		}
	}
	filter, err := criteria.Compile()
	if err == nil {
		sub.Filter = filter.Criteria
	}
	return err
}

func (s *Server) rewind(r *http.Request, sub *subscription.Subscription, to start) error {
	info, err := s.Ledger.Info(r.Context())
	if err != nil {
		return err
	}
	cursor, err := to.resolve(info.ID, now(info, sub.Filter.Irreversible))
	if err != nil {
		return err
	}
	sub.Rewind(cursor)
	return s.Feed.Try(r.Context(), sub.Owner, cursor)
}
