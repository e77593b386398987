package rest

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/services/events/internal/access"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

const (
	// A stream is never silent for two heartbeats, which is well inside a proxy's usual minute.
	heartbeat = 5 * time.Second
	// cursorDelay is how long a filtered stream may keep to itself that its cursor has moved.
	cursorDelay = time.Second
	retryDelay  = time.Second
	retryLine   = "retry: 1000\n"
	writeBytes  = 32 << 10
)

var streamLimit = feed.Limit{Messages: 128, Bytes: writeBytes}

// A stream borrows its buffers only while it has something to write.
type streamBuffers struct {
	batch  feed.Batch
	frames []byte
}

var bufferPool = sync.Pool{New: func() any { return new(streamBuffers) }}

var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

// takeTurn lets the streams that a block wakes go on a few at a time, first come first served. All
// runnable at once, they would keep the next block and every other request waiting behind them, and
// each that was interrupted would hold its buffers as long. No turn is held over I/O.
func takeTurn() {
	turns <- struct{}{}
	runtime.Gosched()
	<-turns
}

type stream struct {
	*Server
	w          http.ResponseWriter
	controller *http.ResponseController
	filter     *message.Filter
	// at is how far the feed has been read, and told how far the reader knows that to be.
	at, told          message.Cursor
	wroteAt, deadline time.Time
}

// StreamEvents implements ServerInterface.
func (s *Server) StreamEvents(w http.ResponseWriter, r *http.Request, params api.StreamEventsParams) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.Running, cancel)()

	out := &stream{Server: s, w: w, controller: http.NewResponseController(w)}
	ctx, err := out.open(ctx, r, httpx.Value(params.Ticket))
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	out.run(ctx)
}

func (s *stream) open(ctx context.Context, r *http.Request, ticket string) (context.Context, error) {
	reader, err := s.identify(r, ticket)
	if err != nil {
		return nil, err
	}
	from, filter, err := parseQuery(r)
	if err != nil {
		return nil, err
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return nil, err
	}
	if s.at, err = from.resolve(info.ID, now(info, filter.Irreversible)); err != nil {
		return nil, err
	}
	// By the standard, a new connection's first frame clears the last event id unless it has one.
	if s.filter = filter; from.given() && r.Header.Get("Last-Event-ID") == "" {
		s.told = s.at
	}
	if ctx, err = s.Streams.Admit(ctx, reader, info.Head.Num); err != nil {
		return nil, err
	}
	return ctx, s.Feed.Try(ctx, s.at)
}

func (s *stream) identify(r *http.Request, ticket string) (access.Reader, error) {
	if ticket != "" {
		return s.Tickets.Redeem(r.Context(), ticket)
	}
	caller, err := auth.Identify(r, s.Ledger)
	if err != nil || caller.Service {
		return access.Reader{}, err
	}
	return access.Reader{Account: caller.Account, KeyID: caller.KeyID}, nil
}

func (s *stream) run(ctx context.Context) {
	httpx.BeginEventStream(s.w)
	// A reader who starts from now learns at once where that is, in case the stream breaks early.
	opening := []byte(retryLine + "\n")
	if s.told != s.at {
		opening = s.appendCursor([]byte(retryLine))
	}
	if s.write(ctx, opening) != nil {
		return
	}
	defer s.interruptWrites(ctx)()
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		takeTurn()
		wait, err := s.pump(ctx)
		var retry <-chan time.Time
		if err != nil {
			if !errors.Is(err, errFeedUnavailable) {
				return // reconnecting gets the reason as a status
			}
			retry = time.After(retryDelay)
		} else if wait == nil {
			continue
		} else if s.told != s.at {
			retry = time.After(cursorDelay)
		}
		select {
		case <-wait:
		case <-retry:
		case <-ticker.C:
			if time.Since(s.wroteAt) >= heartbeat && s.write(ctx, []byte(": heartbeat\n\n")) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// interruptWrites keeps a stalled reader from outstaying ctx. The function it returns ends that.
func (s *stream) interruptWrites(ctx context.Context) func() {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = s.controller.SetWriteDeadline(time.Now().Add(time.Second))
	})
	return func() {
		if !stop() {
			<-interrupted
		}
		// The end of the response is still to be written, and the last deadline may have passed.
		_ = s.controller.SetWriteDeadline(time.Now().Add(time.Second))
	}
}

var errFeedUnavailable = errors.New("the feed cannot be read right now")

// pump writes one batch, and returns what to wait for before the next.
func (s *stream) pump(ctx context.Context) (<-chan struct{}, error) {
	buffers := bufferPool.Get().(*streamBuffers)
	defer bufferPool.Put(buffers)
	batch := &buffers.batch
	err := s.Feed.Read(ctx, s.at, s.filter, streamLimit, batch)
	// Checked after the read: a key is revoked before the block that revokes it can be read.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if status := problem.StatusOf(err); status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		return nil, err
	} else if err != nil {
		return nil, errFeedUnavailable
	}

	frames := buffers.frames[:0]
	for i := range batch.Items {
		item := &batch.Items[i]
		frames = item.Cursor.Append(append(frames, "id: "...))
		frames = append(append(append(frames, "\nevent: "...), item.Type.String()...), "\ndata: "...)
		if len(item.Data) <= writeBytes {
			frames = append(frames, item.Data...)
		} else {
			// A large message is written from the one copy that all readers share.
			if err := s.write(ctx, frames, item.Data); err != nil {
				return nil, err
			}
			frames = frames[:0]
		}
		frames, s.told = append(frames, "\n\n"...), item.Cursor
	}
	if s.at = batch.Next; len(frames) == 0 && s.told != s.at && time.Since(s.wroteAt) >= cursorDelay {
		frames = s.appendCursor(frames)
	}
	if buffers.frames = frames; len(frames) == 0 {
		return batch.Wait, nil
	}
	s.Metrics.sent.Add(float64(len(batch.Items)))
	return batch.Wait, s.write(ctx, frames)
}

// appendCursor adds a frame without data, which moves the reader's last event id and fires no event.
func (s *stream) appendCursor(frames []byte) []byte {
	s.told = s.at
	return append(s.at.Append(append(frames, "id: "...)), "\n\n"...)
}

func (s *stream) write(ctx context.Context, parts ...[]byte) (err error) {
	for _, part := range parts {
		for len(part) > 0 && err == nil {
			// Moving a deadline costs as much as a small write, so it is moved only now and then.
			if s.wroteAt = time.Now(); s.deadline.Sub(s.wroteAt) < s.StallTimeout*9/10 && ctx.Err() == nil {
				s.deadline = s.wroteAt.Add(s.StallTimeout)
				_ = s.controller.SetWriteDeadline(s.deadline) // it fails only where the write does
			}
			size := min(len(part), 2*writeBytes)
			_, err = s.w.Write(part[:size])
			part = part[size:]
		}
	}
	if err == nil {
		err = s.controller.Flush()
	}
	// Neither err nor ctx tells of a stall: a flush may hide its error, and any failed write ends ctx.
	if s.wroteAt.Before(s.deadline) && time.Now().After(s.deadline) {
		s.Metrics.dropped.Inc()
	}
	return err
}
