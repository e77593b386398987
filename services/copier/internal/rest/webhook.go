package rest

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/webhook"
	"github.com/indenture/indenture/services/copier/internal/alert"
	"github.com/indenture/indenture/services/copier/internal/store"
)

type newWebhook struct {
	Host   string `json:"host"`
	Secret string `json:"secret,omitzero"`
}

// SetFollowWebhook implements ServerInterface.
func (s *Server) SetFollowWebhook(w http.ResponseWriter, r *http.Request, id string, _ api.SetFollowWebhookParams) {
	var request struct {
		URL string `json:"url"`
	}
	body, err := httpx.Decode(w, r, &request)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.Writes.Serve(w, r, body, func(tx pgx.Tx) (outcome idempotency.Outcome, err error) {
		target := alert.Target{URL: strings.TrimSpace(request.URL), Secret: webhook.NewSecret()}
		if err := s.Guard.CheckURL(target.URL); err != nil {
			return outcome, err
		}
		address, _ := url.Parse(target.URL) // the guard has parsed it
		err = store.SetWebhook(r.Context(), tx, owner(r), word(id), address.Host, target.Seal(s.Box, word(id)))
		return idempotency.Outcome{
			Status: http.StatusOK, Body: jsonx.MustMarshal(newWebhook{Host: address.Host}),
			FirstBody: jsonx.MustMarshal(newWebhook{address.Host, target.Secret}),
		}, err
	})
}

// RemoveFollowWebhook implements ServerInterface.
func (s *Server) RemoveFollowWebhook(w http.ResponseWriter, r *http.Request, id string,
	_ api.RemoveFollowWebhookParams) {
	s.Writes.Serve(w, r, nil, func(tx pgx.Tx) (idempotency.Outcome, error) {
		return idempotency.Outcome{Status: http.StatusNoContent},
			store.RemoveWebhook(r.Context(), tx, owner(r), word(id))
	})
}
