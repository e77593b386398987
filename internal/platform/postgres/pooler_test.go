package postgres_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const poolerConfig = `[databases]
postgres = host=%[1]s user=indenture
[pgbouncer]
unix_socket_dir = %[1]s
listen_port = %[2]s
auth_type = any
%[3]s
`

const dropSettings = "ignore_startup_parameters = search_path, default_transaction_isolation, intervalstyle, " +
	"statement_timeout, idle_in_transaction_session_timeout"

func TestPgBouncerIsNamedAndNotWaitedFor(t *testing.T) {
	t.Parallel()
	program, server := needs.Program(t, "pgbouncer"), startServer(t)
	sockets, number := addressOf(server), 6432 // the number only names a socket in that folder
	owner := must(user.LookupId(fmt.Sprint(must(os.Stat(sockets)).Sys().(*syscall.Stat_t).Uid)))
	for name, settings := range map[string]string{
		"as installed":           "",
		"dropping settings":      dropSettings,
		"pooling by transaction": dropSettings + "\npool_mode = transaction",
	} {
		t.Run(name, func(t *testing.T) {
			number++
			port, folder := strconv.Itoa(number), t.TempDir()
			pooled := strings.Replace(server.URL(), "port=5432", "port="+port, 1)
			config := fmt.Appendf(nil, poolerConfig, sockets, port, settings)
			if err := os.WriteFile(filepath.Join(folder, "pgbouncer.ini"), config, 0o600); err != nil {
				t.Fatal(err)
			}
			args := []string{program, "pgbouncer.ini"}
			if os.Getuid() == 0 {
				args = append(args, "--user="+owner.Username)
			}
			(&stacktest.Process{Name: "pgbouncer", Dir: folder, Args: args}).Start(t)
			stacktest.Eventually(t, "PgBouncer listens", func() bool {
				conn, err := net.Dial("unix", filepath.Join(sockets, ".s.PGSQL."+port))
				return err == nil && conn.Close() == nil
			})
			for range 2 { // as a supervisor would start it again
				_, opening := postgres.Open(t.Context(), pooled, "registry")
				_, dumping := dump.Connect(t.Context(), pooled)
				for _, err := range []error{opening, dumping} {
					if !errors.Is(err, postgres.ErrPooler) || pgerror.IsUnavailable(err) ||
						!strings.Contains(err.Error(), "PgBouncer") {
						t.Errorf("got %v", err)
					}
				}
			}
		})
	}
}
