package postgres_test

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const write = "UPDATE schema_migrations SET dirty = false"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startServer starts a Postgres that listens only on a socket, in the folder that addressOf returns.
func startServer(t *testing.T) *pgserver.Server {
	server := must(pgserver.Start(t.Context(), pgserver.Config{Dir: t.TempDir(), Disposable: true}))
	t.Cleanup(func() {
		server.Crash()
		_ = server.Stop()
	})
	return server
}

func addressOf(server *pgserver.Server) string {
	return must(url.Parse(server.URL())).Query().Get("host")
}

func TestSessionsFollowThePrimary(t *testing.T) {
	t.Parallel()
	ctx, primary := t.Context(), startServer(t)
	must(postgres.Open(ctx, primary.URL(), "registry")).Close()
	standby := must(primary.StartStandby(ctx, pgserver.Config{Dir: t.TempDir(), Disposable: true}))
	t.Cleanup(func() { _ = standby.Stop() })
	at := func(hosts ...string) string {
		return strings.Replace(primary.URL(), addressOf(primary), strings.Join(hosts, ","), 1)
	}
	both := at(addressOf(standby), addressOf(primary))

	t.Run("a service waits while it finds only a standby", func(t *testing.T) {
		_, err := postgres.Open(ctx, standby.URL(), "registry")
		if !errors.Is(err, pgconn.ErrReadOnlyConnection) || !pgerror.IsUnavailable(err) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a backup prefers the primary, and takes a standby", func(t *testing.T) {
		for address, want := range map[string]string{both: "off", standby.URL(): "on"} {
			conn := must(dump.Connect(ctx, address))
			if got := conn.PgConn().ParameterStatus("in_hot_standby"); got != want {
				t.Errorf("in_hot_standby is %s, not %s", got, want)
			}
			_ = conn.Close(ctx)
		}
	})
	t.Run("an address that leads to the standby for a while", func(t *testing.T) {
		name := filepath.Join(addressOf(primary), "name")
		lead := func(to *pgserver.Server) {
			if err := errors.Join(os.RemoveAll(name), os.Symlink(addressOf(to), name)); err != nil {
				t.Fatal(err)
			}
		}
		lead(primary)
		pool := must(postgres.Open(ctx, at(name), "registry"))
		defer pool.Close()
		lead(standby)
		if _, err := pool.Exec(ctx, "SELECT"); !pgerror.IsUnavailable(err) {
			t.Errorf("a session on the standby: %v", err)
		}
		lead(primary)
		if _, err := pool.Exec(ctx, write); err != nil {
			t.Error(err)
		}
	})
	t.Run("a primary that is made read-only, and loses its place", func(t *testing.T) {
		writers, readers := must(postgres.Open(ctx, both, "registry")), must(postgres.Open(ctx, both, "registry"))
		defer writers.Close()
		defer readers.Close()
		must(writers.Exec(ctx, write))
		must(readers.Exec(ctx, "SELECT"))
		execute(t, primary.URL(), "ALTER SYSTEM SET default_transaction_read_only = on")
		execute(t, primary.URL(), "SELECT pg_reload_conf()")
		execute(t, standby.URL(), "SELECT pg_promote()")
		const server = "current_setting('unix_socket_directories')"
		stacktest.Eventually(t, "writes and reads go to the new primary", func() bool {
			var written, read string
			err := errors.Join(writers.QueryRow(ctx, write+" RETURNING "+server).Scan(&written),
				readers.QueryRow(ctx, "SELECT "+server).Scan(&read))
			return err == nil && written == addressOf(standby) && read == written
		})
	})
}
