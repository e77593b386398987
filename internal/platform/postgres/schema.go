package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// companions are the further schemas that a service makes once it runs. Its start checks them too, so that one error
// lists all that a DBA must do.
var companions = map[string][]string{"executor": {"projection", "reports", "reports_sealed"}}

const selectObstacles = `
SELECT CASE WHEN oid IS NULL THEN format('CREATE SCHEMA %I AUTHORIZATION %I;', name, current_user)
            ELSE format('ALTER SCHEMA %I OWNER TO %I;', name, current_user) END
FROM unnest($1::text[]) AS name LEFT JOIN pg_namespace ON nspname = name
WHERE NOT CASE WHEN oid IS NULL THEN has_database_privilege(current_database(), 'CREATE')
               ELSE has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE') END
ORDER BY name`

// EnsureSchema creates a schema unless it exists. It must run in a transaction.
func EnsureSchema(ctx context.Context, conn *pgx.Conn, schema string) error {
	// The lock lets replicas start together.
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('indenture schemas'))"); err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, selectObstacles, append([]string{schema}, companions[schema]...))
	remedies, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	if len(remedies) > 0 {
		return fmt.Errorf("the database role lacks rights; have the database's owner run: %s",
			strings.Join(remedies, " "))
	}
	// IF NOT EXISTS would ask for the right to create schemas even where this one exists.
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", schema).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, "CREATE SCHEMA "+pgx.Identifier{schema}.Sanitize())
	}
	return err
}

func prepareSchema(ctx context.Context, config *pgx.ConnConfig, schema string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return NamePooler(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if err := checkSession(ctx, conn); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error { return EnsureSchema(ctx, conn, schema) })
}
