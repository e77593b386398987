package postgres_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/testkit/pgtest"
)

func execute(t *testing.T, url, statements string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	if _, err := conn.Exec(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

func TestAMigrationThatWasBrokenOffIsTakenUpAgain(t *testing.T) {
	url := pgtest.URL(t)
	// which the second one creates last
	execute(t, url, "CREATE SCHEMA executor; CREATE TABLE executor.idempotent_writes ()")
	if pool, err := postgres.Open(t.Context(), url, "executor"); err == nil {
		pool.Close()
		t.Fatal("the migration went through")
	}
	execute(t, url, "DROP TABLE executor.idempotent_writes")
	for range 2 {
		pool, err := postgres.Open(t.Context(), url, "executor")
		if err != nil {
			t.Fatal(err)
		}
		pool.Close()
	}
	execute(t, url, "SELECT FROM executor.head, executor.coordinations, executor.idempotent_writes")
}

func TestADatabasesDefaultsDoNotWeakenCommits(t *testing.T) {
	url := pgtest.URL(t)
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	alter := "ALTER DATABASE " + config.Database + " SET "
	for set, want := range map[string]string{"off": "on", "remote_apply": "remote_apply"} {
		execute(t, url, alter+"synchronous_commit = "+set+";"+alter+"default_transaction_isolation = 'repeatable read'")
		pool, err := postgres.Open(t.Context(), url, "registry")
		if err != nil {
			t.Fatal(err)
		}
		var commit, isolation string
		err = pool.QueryRow(t.Context(), "SELECT current_setting('synchronous_commit'), "+
			"current_setting('transaction_isolation')").Scan(&commit, &isolation)
		pool.Close()
		if err != nil || commit != want || isolation != "read committed" {
			t.Errorf("under synchronous_commit=%s a session has %q and %q (%v)", set, commit, isolation, err)
		}
	}
}

func TestAServerWithoutFsyncIsRefused(t *testing.T) {
	server := pgtest.Server(t, "fsync=off")
	for _, schema := range []string{"executor", "registry", "events", "copier"} {
		pool, err := postgres.Open(t.Context(), server.URL(), schema)
		if err == nil {
			pool.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "fsync") || pgerror.IsUnavailable(err) {
			t.Errorf("%s: got %v, want a final refusal that names fsync", schema, err)
		}
	}
}
