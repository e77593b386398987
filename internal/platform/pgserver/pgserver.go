// Package pgserver runs a private Postgres from the installed programs, for `indenture dev` and
// for tests. Only its owner can reach it: by a socket in a private folder or, on request, on
// loopback with a password.
package pgserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/filelock"
)

const (
	role            = "indenture"
	defaultDatabase = "postgres"
	defaultPort     = 5432
	ownerPatience   = 2 * time.Second // for a killed owner to be gone
	pollInterval    = 10 * time.Millisecond
)

// Config says where a server keeps its files.
type Config struct {
	// Dir is created if need be, and may be any path.
	Dir string
	// Port, if set, makes the server listen on loopback too, and its URLs use that.
	Port int
	// Disposable skips flushing a new cluster to disk. Commits are flushed all the same.
	Disposable bool
	// Untuned leaves out the package's own settings.
	Untuned bool
	// Settings are further name=value pairs, which override the package's own.
	Settings []string
}

// Server is a running Postgres. Stop, Crash and Restart are for one goroutine at a time.
type Server struct {
	Installation
	config     Config
	dir        string
	sockets    string
	port       int
	password   string
	user       *syscall.Credential
	owner      *os.File
	postmaster *process
}

// Start creates the cluster if there is none, ends a Postgres that a killed owner left behind, and
// returns once the server takes connections.
func Start(ctx context.Context, config Config) (*Server, error) {
	return start(ctx, config, rand.Text())
}

func start(ctx context.Context, config Config, password string) (*Server, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, dir: dir, port: cmp.Or(config.Port, defaultPort), password: password}
	s.Installation, err = installationFor(s.data())
	if err != nil {
		return nil, err
	}
	s.user, err = chooseUser(s.data())
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s.owner, err = filelock.Acquire(ctx, filepath.Join(dir, "owner.lock"), ownerPatience)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	_ = os.Rename(s.LogPath(), s.LogPath()+".old") // the logs of two starts are kept
	err = s.makeSocketFolder()
	if err == nil {
		err = s.Restart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Restart stops the server if it runs, and starts it again under the same URLs.
func (s *Server) Restart(ctx context.Context) error {
	s.signal(syscall.SIGINT)
	running, err := s.claimData(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = running.Close() }()
	if err := s.ensureCluster(ctx, running); err != nil {
		return err
	}
	args := []string{"-k", s.sockets, "-p", strconv.Itoa(s.port), "-c", "listen_addresses="}
	if s.config.Port != 0 {
		args[len(args)-1] += "127.0.0.1"
	}
	own := settings
	if s.config.Untuned {
		own = nil
	}
	for _, setting := range slices.Concat(own, s.config.Settings) {
		args = append(args, "-c", setting)
	}
	postmaster, err := s.spawn("postgres", s.data(), running, args...)
	if err != nil {
		return err
	}
	s.postmaster = postmaster
	return s.awaitConnections(ctx)
}

// awaitConnections has no time-out of its own, because recovery takes as long as it takes.
func (s *Server) awaitConnections(ctx context.Context) error {
	config, err := pgx.ParseConfig(s.socketURL(defaultDatabase))
	if err != nil {
		return err
	}
	for {
		if conn, err := pgx.ConnectConfig(ctx, config); err == nil {
			return errors.Join(s.configure(ctx, conn), conn.Close(ctx))
		} else if !startingUp(err) && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.Exited():
			return s.Err()
		case <-time.After(pollInterval):
		}
	}
}

func startingUp(err error) bool {
	const cannotConnectNow = "57P03"
	var refusal interface{ SQLState() string }
	return !errors.As(err, &refusal) || refusal.SQLState() == cannotConnectNow
}

// URL locates the default database, for pgx and for Postgres's own clients.
func (s *Server) URL() string { return s.DatabaseURL(defaultDatabase) }

// DatabaseURL locates a database by name. The URL always has a query, so parameters can be appended.
func (s *Server) DatabaseURL(name string) string {
	if s.config.Port == 0 {
		return s.socketURL(name)
	}
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", role, s.password, s.port,
		url.PathEscape(name))
}

func (s *Server) socketURL(name string) string {
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%d&sslmode=disable", role, url.PathEscape(name), s.sockets,
		s.port)
}

func (s *Server) socketName() string { return ".s.PGSQL." + strconv.Itoa(s.port) }

// EnsureDatabase creates a database unless it exists, and returns its URL.
func (s *Server) EnsureDatabase(ctx context.Context, name string) (string, error) {
	conn, err := pgx.Connect(ctx, s.socketURL(defaultDatabase))
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	}
	return s.DatabaseURL(name), err
}

// LogPath is the file that Postgres logs to.
func (s *Server) LogPath() string { return filepath.Join(s.dir, "postgres.log") }

// Pid is the postmaster's process id.
func (s *Server) Pid() int { return s.postmaster.Pid }

// Exited is closed when the postmaster of the latest start has ended.
func (s *Server) Exited() <-chan struct{} { return s.postmaster.exited }

// Err says why the postmaster ended, once Exited is closed.
func (s *Server) Err() error {
	return s.failure("Postgres", cmp.Or(s.postmaster.err, errors.New("it was shut down")))
}

// Crash ends the server without a checkpoint, so that Restart has to recover from the log.
func (s *Server) Crash() { s.signal(syscall.SIGQUIT) }

// Stop shuts the server down and gives up its folder.
func (s *Server) Stop() error {
	s.signal(syscall.SIGINT)
	if s.owner == nil {
		return nil
	}
	err := errors.Join(os.RemoveAll(s.sockets), os.RemoveAll(filepath.Join(s.dir, "socket")), s.owner.Close())
	s.owner = nil
	return err
}

func (s *Server) signal(signal syscall.Signal) {
	if s.postmaster != nil {
		s.postmaster.end(signal)
	}
}
