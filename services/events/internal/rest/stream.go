package rest

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/sse"
)

// StreamEvents implements ServerInterface.
func (s *Server) StreamEvents(w http.ResponseWriter, r *http.Request, params api.StreamEventsParams) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.Running, cancel)()
	if link.Asked(r) {
		s.Links.Serve(ctx, w, r)
		return
	}

	ctx, selection, err := s.admit(ctx, r, httpx.Value(params.Ticket))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	s.SSE.Serve(ctx, w, r, selection)
}

// admit returns what a request asks for, and a context that ends when its key is revoked.
func (s *Server) admit(
	ctx context.Context, r *http.Request, ticket string,
) (_ context.Context, selection sse.Selection, err error) {
	reader, err := s.identify(r, ticket)
	if err != nil {
		return nil, selection, err
	}
	from, filter, err := parseQuery(r)
	if err != nil {
		return nil, selection, err
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return nil, selection, err
	}
	// A reader who starts from now learns at once where that is, in case the stream breaks early. And
	// by the standard, a new connection's first frame clears the last event id unless it has one.
	selection = sse.Selection{
		Account: reader.Account, Filter: filter, Announce: !from.given() || r.Header.Get("Last-Event-ID") != "",
	}
	selection.From, err = from.resolve(info.ID, now(info, filter.Irreversible))
	if err != nil {
		return nil, selection, err
	}
	ctx, err = s.Streams.Admit(ctx, reader, info.Head.Num)
	if err != nil {
		return nil, selection, err
	}
	return ctx, selection, s.Feed.Try(ctx, reader.Account, selection.From)
}

func (s *Server) identify(r *http.Request, ticket string) (access.Reader, error) {
	if ticket != "" {
		return s.Tickets.Redeem(r.Context(), ticket)
	}
	caller, err := auth.Identify(r, s.Ledger)
	if err != nil || caller.Service {
		return access.Reader{}, err
	}
	return access.Reader{Account: caller.Account, KeyID: caller.KeyID, Ends: caller.Ends()}, nil
}
