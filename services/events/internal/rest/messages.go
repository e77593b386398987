package rest

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	pageBytes = 1 << 20
	// roomForPages bounds the memory of the pages that one replica is making or sending.
	roomForPages = 64 << 20
	// requestBytes is about what a request for a page takes before it has messages.
	requestBytes = 32 << 10
)

// pageRoom shares out roomForPages by account. The zero value is ready for use.
type pageRoom struct {
	mutex sync.Mutex
	room  *fair.Room[string]
}

func (p *pageRoom) take(account string, bytes int) (release func(), _ error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.room == nil {
		p.room = fair.NewRoom[string](roomForPages)
	}
	// A message may be larger than a page, and must fit all the same.
	amount := int64(min(bytes, roomForPages/8))
	if !p.room.Take(account, amount) {
		return nil, problem.New(http.StatusTooManyRequests, "too_many_pages",
			"this server holds %d MiB of pages that are under way, and your account has its share; read the "+
				"pages that you have asked for, and try again", roomForPages>>20)
	}
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.room.Add(account, -amount)
	}, nil
}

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
	release, err := s.pages.take(auth.From(r.Context()).Account, len(body))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	defer release()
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
	caller := auth.From(ctx)
	if wait == 0 { // one that waits counts as a stream
		release, err := s.pages.take(caller.Account, requestBytes)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	if wait > 0 && !caller.Service {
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

// fillPage waits only at the head. In history it reads once, which bounds the work of a page.
func (s *Server) fillPage(
	ctx context.Context, batch *feed.Batch, filter *message.Filter, size int, wait time.Duration,
) error {
	account, limit, waited := auth.From(ctx).Account, feed.Limit{Messages: size, Bytes: pageBytes}, time.After(wait)
	for {
		err := s.Feed.Read(ctx, account, batch.Next, filter, limit, batch)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil || len(batch.Items) > 0 || batch.Wait == nil || wait == 0 {
			return err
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
