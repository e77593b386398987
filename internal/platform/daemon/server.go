package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/platform/socket"
)

// Limits of a connection. There is no limit on a whole answer, since streams have no end.
const (
	HeaderTimeout  = 10 * time.Second
	IdleTimeout    = 2 * time.Minute
	MaxHeaderBytes = 64 << 10
)

// At shutdown a read can be repeated elsewhere, and may be a stream, so it is soon cut off. A write
// has the default wait of a call, and a little more, to get its answer.
const (
	readGrace  = 250 * time.Millisecond
	WriteGrace = 12 * time.Second
)

// Server answers HTTP until it is stopped.
type Server struct {
	http        *http.Server
	log         *slog.Logger
	endReads    context.CancelFunc
	connections *connections
}

// Serve starts answering in the background. It calls fail if it cannot go on.
func (l *Listener) Serve(handler http.Handler, log *slog.Logger, fail func(error)) *Server {
	reads, endReads := context.WithCancel(context.Background())
	s := &Server{log: log, endReads: endReads, connections: newConnections(connectionLimit())}
	s.http = &http.Server{
		Handler:           endingReads(reads, draining(allowing(l.origins, handler))),
		TLSConfig:         l.tls,
		ReadHeaderTimeout: HeaderTimeout,
		IdleTimeout:       IdleTimeout,
		MaxHeaderBytes:    MaxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ConnContext:       socket.WithConn,
		ConnState:         s.connections.track,
	}
	serve := s.http.Serve
	if l.tls != nil {
		serve = func(l net.Listener) error { return s.http.ServeTLS(l, "", "") }
	}
	go func() {
		if err := serve(l.Listener); !errors.Is(err, http.ErrServerClosed) {
			fail(err)
		}
	}()
	return s
}

// Stop refuses new requests, ends streams, and returns when the writes under way are answered.
func (s *Server) Stop() {
	defer s.endReads()
	defer time.AfterFunc(readGrace, func() {
		s.endReads()
		// Clients and browsers open spare connections, for which Shutdown would wait five seconds.
		s.connections.closeUnused()
	}).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), WriteGrace)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		s.log.Warn("cutting off requests that outlasted the shutdown", "waited", WriteGrace)
		_ = s.http.Close()
	}
}

func endingReads(reads context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(reads, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}
