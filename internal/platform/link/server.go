package link

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Asked reports whether a request asks for a link.
func Asked(r *http.Request) bool { return r.Header.Get("Upgrade") == Protocol }

// Server is the service's end of its links.
type Server struct {
	// Handler answers the requests that come over a link. Those are GETs of the path that the link was asked at.
	Handler http.Handler

	mutex   sync.Mutex
	stopped bool
	links   sync.WaitGroup
}

// Serve turns a request's connection into a link. When ctx ends, so do the contexts of its requests.
func (s *Server) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if !s.enter() {
		httpx.Error(w, r, problem.Unavailable("the service is stopping"))
		return
	}
	defer s.links.Done()
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		httpx.Error(w, r, problem.Invalid("a link needs an HTTP/1.1 connection of its own"))
		return
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Time{}) // it fails only where the write does
	if _, err := fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n",
		Protocol); err != nil {
		return
	}
	handler := s.Handler
	if wrap, found := r.Context().Value(middlewareKey{}).(func(http.Handler) http.Handler); found {
		handler = wrap(handler)
	}
	l := &serverLink{
		handler: handler, opener: r, conn: conn, out: newOutbox(), broken: make(chan struct{}),
		streams: map[uint32]*Stream{}, usedAt: time.Now(),
	}
	httpx.Log(ctx).Debug("a link ended", "error", l.run(ctx, buffered.Reader))
}

type middlewareKey struct{}

// WithMiddleware has the requests of the link that r opens pass a middleware which lies outside the Server's Handler.
func WithMiddleware(r *http.Request, middleware func(http.Handler) http.Handler) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), middlewareKey{}, middleware))
}

func (s *Server) enter() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.stopped {
		s.links.Add(1)
	}
	return !s.stopped
}

// Wait returns when the links, whose contexts have ended, have sent the ends of their streams.
// An http.Server does not wait for connections that were taken from it.
func (s *Server) Wait() {
	s.mutex.Lock()
	s.stopped = true
	s.mutex.Unlock()
	s.links.Wait()
}

type serverLink struct {
	handler http.Handler
	opener  *http.Request
	conn    net.Conn
	out     *outbox
	broken  chan struct{}
	// jobs are the link's goroutines, its requests' among them.
	jobs sync.WaitGroup

	mutex   sync.Mutex
	streams map[uint32]*Stream
	usedAt  time.Time
}

func (l *serverLink) run(ctx context.Context, in *bufio.Reader) error {
	// A request must not inherit the values, such as the route, of the one that opened the link.
	requests, endRequests := context.WithCancel(context.Background())
	defer l.jobs.Wait()
	defer endRequests()
	defer context.AfterFunc(ctx, func() {
		l.out.add(kindClosing, 0, nil)
		endRequests()
		// The gateway hangs up once it has the end of each stream.
		_ = l.conn.SetReadDeadline(time.Now().Add(2 * endGrace))
	})()
	failed := sync.OnceFunc(func() {
		close(l.broken)
		_ = l.conn.Close()
	})
	defer failed()
	l.jobs.Go(func() { _ = l.out.run(l, l.broken); failed() })
	l.jobs.Go(func() { l.ping(); failed() })
	for {
		f, err := readFrame(in)
		if err == nil {
			err = l.take(requests, f)
		}
		if err != nil {
			return err
		}
	}
}

// Write gives up on a gateway that has stopped reading.
func (l *serverLink) Write(frames []byte) (int, error) {
	_ = l.conn.SetWriteDeadline(time.Now().Add(silenceLimit)) // it fails only where the write does
	return l.conn.Write(frames)
}

// ping returns when the link is broken, or has carried no stream for too long.
func (l *serverLink) ping() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for !l.unused() {
		select {
		case <-ticker.C:
			l.out.add(kindPing, 0, nil)
		case <-l.broken:
			return
		}
	}
}

func (l *serverLink) unused() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.streams) == 0 && time.Since(l.usedAt) > silenceLimit
}

func (l *serverLink) take(requests context.Context, f frame) error {
	if f.kind == kindOpen {
		return l.open(requests, f)
	}
	l.mutex.Lock()
	s := l.streams[f.stream]
	l.mutex.Unlock()
	switch {
	case f.kind != kindCancel && (f.kind != kindCredit || len(f.payload) != 4):
		return fmt.Errorf("a frame of kind %d with %d bytes is not part of %s", f.kind, len(f.payload), Protocol)
	case s == nil: // it has just ended
	case f.kind == kindCancel:
		s.cancel()
	default:
		s.unconfirmed.Add(-int64(binary.BigEndian.Uint32(f.payload)))
		signal(s.wake)
	}
	return nil
}

func (l *serverLink) open(requests context.Context, f frame) error {
	request, err := http.ReadRequest(bufio.NewReaderSize(bytes.NewReader(f.payload), len(f.payload)))
	if err != nil || request.Method != http.MethodGet || request.URL.Path != l.opener.URL.Path ||
		request.ContentLength != 0 {
		return errors.New("a link carries only GETs of its own path") // the error could quote a key
	}
	// Each request adds to the outbox, so a peer that does not read must not get to send more.
	if emptied := l.out.whenFull(); emptied != nil {
		select {
		case <-emptied:
		case <-l.broken:
			return net.ErrClosed
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.streams) >= maxStreams || l.streams[f.stream] != nil {
		return fmt.Errorf("a link carries at most %d streams, each with a number of its own", maxStreams)
	}
	ctx, cancel := context.WithCancel(requests)
	s := &Stream{link: l, number: f.stream, cancel: cancel, header: http.Header{}, wake: make(chan struct{}, 1)}
	l.streams[s.number] = s
	request.RemoteAddr = l.opener.RemoteAddr
	l.jobs.Go(func() { l.answer(s, request.WithContext(context.WithValue(ctx, streamKey{}, s))) })
	return nil
}

func (l *serverLink) answer(s *Stream, request *http.Request) {
	end := kindAbort
	defer func() {
		if cause := recover(); cause != nil {
			httpx.Log(l.opener.Context()).Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
		}
		s.cancel()
		// The place is free before the gateway hears so.
		l.mutex.Lock()
		delete(l.streams, s.number)
		l.usedAt = time.Now()
		l.mutex.Unlock()
		l.out.add(end, s.number, nil)
	}()
	l.handler.ServeHTTP(s, request)
	s.WriteHeader(http.StatusOK)
	if s.failure == nil && !s.Unfinished() {
		end = kindEnd
	}
}
