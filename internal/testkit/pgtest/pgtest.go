// Package pgtest gives tests databases on a real Postgres.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/testport"
)

var (
	databases atomic.Int64
	// lifeline is the pipe that the janitor reads. It closes when this process ends, however it ends.
	lifeline *os.File //nolint:unused // held so that no finalizer closes it
)

// The janitor lets tests share a server without a TestMain.
const janitorScript = `read -r _; kill -QUIT "$1"
for _ in 1 2 3 4 5 6 7 8 9 10; do sleep 0.5; rm -rf "$(readlink "$2/socket")" "$2" && break; done`

var shared = sync.OnceValues(func() (*pgserver.Server, error) {
	dir, err := os.MkdirTemp("", "indenture-pgtest-")
	if err != nil {
		return nil, err
	}
	server, err := pgserver.Start(context.Background(), pgserver.Config{Dir: dir, Disposable: true})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	janitor := exec.Command("sh", "-c", janitorScript, "janitor", strconv.Itoa(server.Pid()), dir)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	janitor.Stdin, lifeline, err = os.Pipe()
	if err != nil {
		return nil, err
	}
	return server, janitor.Start()
})

// URL returns a fresh database on a server that all tests of the package share. Where Postgres can,
// the database sorts text as English does and not by byte, like most in production.
func URL(t testing.TB) string {
	t.Helper()
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()

	name := fmt.Sprintf("test_%d", databases.Add(1))
	create := "CREATE DATABASE " + name + " TEMPLATE template0"
	if server.Version >= 15 {
		create += " LOCALE_PROVIDER icu ICU_LOCALE 'en-US'"
	}
	if _, err := conn.Exec(ctx, create); err != nil {
		t.Fatal(err)
	}
	return server.DatabaseURL(name)
}

// Server starts a Postgres of the test's own, which it may crash and restart. Its URLs use TCP,
// so a proxy can stand before it.
func Server(t testing.TB, settings ...string) *pgserver.Server {
	t.Helper()
	server, err := pgserver.Start(t.Context(),
		pgserver.Config{Dir: t.TempDir(), Port: testport.Reserve(t), Disposable: true, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Crash() // nothing is worth a checkpoint
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}
