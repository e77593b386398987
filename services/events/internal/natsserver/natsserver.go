// Package natsserver runs a NATS server with JetStream inside the process, for trying things out.
package natsserver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/indenture/indenture/internal/platform/keyfile"
)

const (
	// TokenFile, in the server's folder, holds what clients must present: strangers may read nothing.
	TokenFile = "token"
	// maxPayloadBytes is the most that NATS advises, and above a transaction's args and effects together.
	maxPayloadBytes = 8 << 20
	startTimeout    = time.Minute
)

// Server is a running NATS server.
type Server struct {
	// URL holds the token.
	URL    string
	server *server.Server
}

// Start serves the streams kept in dir. A port alone means loopback.
func Start(listen, dir string, log *slog.Logger) (*Server, error) {
	listen = strings.TrimSpace(listen)
	if !strings.Contains(listen, ":") {
		listen = "127.0.0.1:" + listen
	}
	host, portText, _ := net.SplitHostPort(listen)
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("--nats-listen must look like 4222 or 127.0.0.1:4222, not %q", listen)
	}
	if dir == "" {
		return nil, errors.New("--nats-listen needs --nats-dir")
	}
	token, err := keyfile.EnsureToken(filepath.Join(dir, TokenFile), rand.Text())
	if err != nil {
		return nil, err
	}
	embedded, err := server.NewServer(&server.Options{
		Host: host, Port: int(port), Authorization: token, MaxPayload: maxPayloadBytes, JetStream: true, StoreDir: dir,
		NoSigs: true,
	})
	if err != nil {
		return nil, fmt.Errorf("NATS: %w", err)
	}
	messages := &logger{log: log.With("part", "nats")}
	embedded.SetLogger(messages, false, false)
	embedded.Start()
	if messages.fatal == nil && !embedded.ReadyForConnections(startTimeout) {
		messages.fatal = errors.New("it did not start")
	}
	if messages.fatal != nil {
		embedded.Shutdown()
		return nil, fmt.Errorf("NATS: %w", messages.fatal)
	}
	log.Info("NATS is listening", "address", listen, "token_file", filepath.Join(dir, TokenFile))
	return &Server{URL: (&url.URL{Scheme: "nats", User: url.User(token), Host: embedded.Addr().String()}).String(),
		server: embedded}, nil
}

// Stop ends the server and waits for it.
func (s *Server) Stop() {
	s.server.Shutdown()
	s.server.WaitForShutdown()
}

// logger implements server.Logger. The server reports that it cannot start only through Fatalf.
type logger struct {
	log   *slog.Logger
	fatal error
}

func (l *logger) Fatalf(format string, args ...any)  { l.fatal = fmt.Errorf(format, args...) }
func (l *logger) Errorf(format string, args ...any)  { l.log.Error(fmt.Sprintf(format, args...)) }
func (l *logger) Warnf(format string, args ...any)   { l.log.Warn(fmt.Sprintf(format, args...)) }
func (l *logger) Noticef(format string, args ...any) { l.log.Debug(fmt.Sprintf(format, args...)) }
func (l *logger) Debugf(string, ...any)              {}
func (l *logger) Tracef(string, ...any)              {}
