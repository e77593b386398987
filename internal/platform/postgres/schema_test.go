package postgres_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/dump"
	"github.com/indenture/indenture/internal/platform/pgerror"
	"github.com/indenture/indenture/internal/platform/postgres"
)

func TestARoleThatCannotCreateSchemasUsesThoseOfItsDBA(t *testing.T) {
	t.Parallel()
	ctx, dba := t.Context(), startServer(t).URL()
	execute(t, dba, "CREATE ROLE ledger LOGIN; CREATE SCHEMA events")
	role := strings.Replace(dba, "//indenture@", "//ledger@", 1)

	for schema, want := range map[string]string{
		"executor": "CREATE SCHEMA executor AUTHORIZATION ledger; CREATE SCHEMA projection AUTHORIZATION ledger; " +
			"CREATE SCHEMA reports AUTHORIZATION ledger; CREATE SCHEMA reports_sealed AUTHORIZATION ledger;",
		"registry": "CREATE SCHEMA registry AUTHORIZATION ledger;",
		"events":   "ALTER SCHEMA events OWNER TO ledger;",
		"copier":   "CREATE SCHEMA copier AUTHORIZATION ledger;",
	} {
		_, err := postgres.Open(ctx, role, schema)
		if err == nil || pgerror.IsUnavailable(err) || !strings.HasSuffix(err.Error(), "run: "+want) {
			t.Fatalf("%s: got %v", schema, err)
		}
		execute(t, dba, want)
	}
	must(postgres.Open(ctx, role, "projection")).Close()

	// A restore replaces what a first start has made.
	conn := must(dump.Connect(ctx, role))
	defer func() { _ = conn.Close(ctx) }()
	for _, schema := range []string{"executor", "registry", "events", "copier"} {
		must(postgres.Open(ctx, role, schema)).Close()
		saved := &dump.Schema{Name: schema}
		if err := pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
			if err := conn.QueryRow(ctx, "SELECT version FROM "+schema+".schema_migrations").
				Scan(&saved.Version); err != nil {
				return err
			}
			_, err := dump.Create(ctx, conn, saved)
			return err
		}); err != nil {
			t.Errorf("restoring %s: %v", schema, err)
		}
	}
}
