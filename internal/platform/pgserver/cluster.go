package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// socketPrefix is in /tmp itself because a socket's path may have about 100 bytes, which neither
// the data folder nor TMPDIR can promise.
const socketPrefix = "/tmp/indenture-pg-"

// settings suit a few connections that each commit a whole block at a time.
var settings = []string{
	"fsync=on",
	"synchronous_commit=on",
	"full_page_writes=on",
	"max_connections=300",
	"shared_buffers=256MB",
	"wal_buffers=16MB",
	"max_wal_size=2GB",
	"max_pred_locks_per_transaction=128",
	"random_page_cost=1.1",
	"jit=off",
	"max_parallel_workers_per_gather=0",
	"log_checkpoints=off",
	"log_min_error_statement=panic", // statements may hold secrets
	"unix_socket_permissions=0700",
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }

// installationFor returns programs that can open the data, or the newest if there is no data yet.
func installationFor(data string) (Installation, error) {
	text, err := os.ReadFile(filepath.Join(data, "PG_VERSION"))
	if errors.Is(err, fs.ErrNotExist) {
		return Find()
	}
	if err != nil {
		return Installation{}, err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return Installation{}, fmt.Errorf("%s/PG_VERSION is damaged: %w", data, err)
	}
	return findVersion(version)
}

// ensureCluster runs initdb aside and renames its work, so that an interrupted first start leaves
// no half of a cluster.
func (s *Server) ensureCluster(ctx context.Context, running *os.File) error {
	if _, err := os.Stat(s.data()); !errors.Is(err, fs.ErrNotExist) {
		return s.handOver(s.data())
	}
	draft := s.data() + ".new"
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700), s.handOver(draft)); err != nil {
		return err
	}
	args := []string{"--username=" + role, "--encoding=UTF8", "--locale=C", "--auth-local=trust",
		"--auth-host=scram-sha-256", "--no-instructions"}
	if s.config.Disposable {
		args = append(args, "--no-sync")
	}
	initdb, err := s.spawn("initdb", draft, running, args...)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = initdb.Signal(syscall.SIGINT) })()
	<-initdb.exited
	if initdb.err != nil {
		return errors.Join(ctx.Err(), s.failure("initdb", initdb.err))
	}
	if err := os.Rename(draft, s.data()); err != nil {
		return err
	}
	parent, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// makeSocketFolder makes the private folder that keeps other users from the socket. A link to it
// tells psql's users where it is, and the next start what a killed owner left behind.
func (s *Server) makeSocketFolder() (err error) {
	link := filepath.Join(s.dir, "socket")
	if old, _ := os.Readlink(link); strings.HasPrefix(filepath.Clean(old), socketPrefix) {
		_ = os.RemoveAll(old) // it may be another user's by now
	}
	s.sockets, err = os.MkdirTemp(filepath.Split(socketPrefix))
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(link), os.Symlink(s.sockets, link), s.handOver(s.sockets))
}

// configure sets what depends on this start or on how Postgres was built.
func (s *Server) configure(ctx context.Context, conn *pgx.Conn) error {
	var switchToLZ4, standby bool
	const query = `
		SELECT 'lz4' = ANY(enumvals) AND setting <> 'lz4', pg_is_in_recovery()
		FROM pg_settings WHERE name = 'default_toast_compression'`
	if err := conn.QueryRow(ctx, query).Scan(&switchToLZ4, &standby); err != nil || standby {
		return err
	}
	if switchToLZ4 {
		if _, err := conn.Exec(ctx, "ALTER ROLE ALL SET default_toast_compression = lz4"); err != nil {
			return err
		}
	}
	if s.config.Port == 0 {
		return nil
	}
	_, err := conn.Exec(ctx, "ALTER ROLE "+role+" PASSWORD '"+s.password+"'") // base32, so there is nothing to quote
	return err
}

// failure adds the end of the log, where Postgres says what went wrong.
func (s *Server) failure(program string, cause error) error {
	const tailLines = 6
	log, _ := os.ReadFile(s.LogPath())
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s ended (%w); %s says:\n%s", program, cause, s.LogPath(),
		strings.Join(lines[max(len(lines)-tailLines, 0):], "\n"))
}
