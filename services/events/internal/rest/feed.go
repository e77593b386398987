package rest

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/idempotency"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

// GetFeedStatus implements ServerInterface.
func (s *Server) GetFeedStatus(w http.ResponseWriter, r *http.Request) {
	info, err := s.Ledger.Info(r.Context())
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	view, _ := s.catchUp(r.Context(), info)
	httpx.JSON(w, http.StatusOK, api.FeedStatus{
		Ledger: info.ID, OldestBlock: view.Oldest, HeadBlock: view.Head, IrreversibleBlock: view.Irreversible,
		LagBlocks: max(0, info.Head.Num-view.Head), StoredBytes: view.StoredBytes,
		OldestCursor: message.Before(info.ID, view.Oldest).String(), Cursor: now(info, false).String(),
	})
}

// CreateTicket implements ServerInterface.
func (s *Server) CreateTicket(w http.ResponseWriter, r *http.Request, _ api.CreateTicketParams) {
	w.Header().Set("Cache-Control", "no-store")
	caller := auth.From(r.Context())
	holder := access.Reader{Account: caller.Account, KeyID: caller.KeyID, Ends: caller.Ends()}
	if !caller.Service {
		var err error
		holder.KeyDigest, err = s.Streams.KeyDigest(r.Context(), caller.Account, caller.KeyID)
		if err != nil {
			httpx.Error(w, r, err)
			return
		}
	}
	s.Writes.Serve(w, r, nil, func(tx pgx.Tx) (idempotency.Outcome, error) {
		secret, expires, err := s.Tickets.Issue(r.Context(), tx, holder)
		return idempotency.Outcome{
			Status:    http.StatusCreated,
			Body:      jsonx.MustMarshal(api.FeedTicket{ExpiresAt: expires}),
			FirstBody: jsonx.MustMarshal(api.FeedTicket{Ticket: &secret, ExpiresAt: expires}),
		}, err
	})
}

// RebuildFeed implements ServerInterface.
func (s *Server) RebuildFeed(w http.ResponseWriter, r *http.Request, _ api.RebuildFeedParams) {
	request := api.FeedRebuild{}
	body, err := httpx.Decode(w, r, &request)
	if err == nil {
		err = requireAdmin(auth.From(r.Context()))
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	info, err := s.Ledger.Info(r.Context())
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	from, before := max(httpx.Value(request.FromBlock), 1), s.Feed.View().Generation
	outcome, err := s.Writes.Do(r, body, func(tx pgx.Tx) (idempotency.Outcome, error) {
		if from > info.Irreversible+1 {
			return idempotency.Outcome{}, problem.Invalid(
				"from_block may be at most %d, the first block that is not irreversible", info.Irreversible+1)
		}
		answer := jsonx.MustMarshal(api.FeedRebuild{FromBlock: &from})
		return idempotency.Outcome{Status: http.StatusAccepted, Location: streamPath + "/status", Body: answer},
			store.Empty(r.Context(), tx, from)
	})
	if err == nil && !outcome.Replayed {
		// The caller's next read must not be refused by what this replica remembers of the old store.
		ctx, cancel := context.WithTimeout(r.Context(), catchUpTimeout)
		defer cancel()
		s.Feed.Sync()
		_, _ = s.Feed.Await(ctx, func(v *feed.View) bool { return v.Generation != before && v.Ledger != "" })
	}
	idempotency.Respond(w, r, outcome, err)
}

func requireAdmin(caller auth.Identity) error {
	if err := caller.RequireWriter(); err != nil {
		return err
	}
	return caller.RequireRole(ledger.RoleAdmin)
}
