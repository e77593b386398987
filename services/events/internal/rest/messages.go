package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	pageBytes = 1 << 20
	// searchTime is how long a page looks through history for a first message that passes.
	searchTime = time.Second
)

// ListMessages implements ServerInterface.
func (s *Server) ListMessages(w http.ResponseWriter, r *http.Request, params api.ListMessagesParams) {
	batch, err := s.readPage(r, params)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	body := append(message.AppendList([]byte(`{"items":`), batch.Items), `,"next":`...)
	if batch.Wait == nil {
		body = append(batch.Next.Append(append(body, '"')), '"')
	} else {
		body = append(body, "null"...)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.StallTimeout + httpx.MaxWait))
	httpx.Raw(w, http.StatusOK, append(batch.Next.Append(append(body, `,"cursor":"`...)), `"}`...))
}

func (s *Server) readPage(r *http.Request, params api.ListMessagesParams) (*feed.Batch, error) {
	size, err := httpx.PageSize(params.Limit)
	if err != nil {
		return nil, err
	}
	wait, err := httpx.Wait(params.Wait, 0)
	if err != nil {
		return nil, err
	}
	from, filter, err := parseQuery(r)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	if caller := auth.From(ctx); wait > 0 && !caller.Service {
		ctx, err = s.Streams.Admit(ctx, access.Reader{Account: caller.Account, KeyID: caller.KeyID}, info.Head.Num)
		if err != nil {
			return nil, err
		}
	}
	view, caughtUp := s.catchUp(ctx, info)
	batch := &feed.Batch{}
	batch.Next, err = from.resolve(info.ID, message.Before(info.ID, view.Oldest))
	if err != nil {
		return nil, err
	}
	if err := s.fillPage(ctx, batch, filter, size, wait); err != nil {
		return nil, err
	}
	if !caughtUp {
		batch.Wait = nil // the ledger has more than the feed has shown
	}
	return batch, nil
}

func (s *Server) fillPage(
	ctx context.Context, batch *feed.Batch, filter *message.Filter, size int, wait time.Duration,
) error {
	began, waited := time.Now(), time.After(wait)
	for {
		err := s.Feed.Read(ctx, batch.Next, filter, feed.Limit{Messages: size, Bytes: pageBytes}, batch)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil || len(batch.Items) > 0 || time.Since(began) > max(wait, searchTime) {
			return err
		}
		if batch.Wait == nil {
			continue
		}
		select {
		case <-batch.Wait:
		case <-ctx.Done():
		case <-waited:
			return nil
		case <-s.Running.Done():
			return nil
		}
	}
}
