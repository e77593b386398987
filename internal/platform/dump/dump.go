// Package dump copies the services' schemas out of Postgres and back, whatever tables they have. It
// needs none of Postgres's programs, and its rows are COPY's text, which every version reads.
package dump

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/postgres"
)

// partBytes is where a table's rows are cut into another part, which bounds the memory.
const partBytes = 8 << 20

// Schema describes one service's tables.
type Schema struct {
	Name string `json:"name"`
	// Version is the last migration that it has had.
	Version   int              `json:"version"`
	Tables    []Table          `json:"tables"`
	Sequences map[string]int64 `json:"sequences"`
}

// Table names the columns of a table's rows.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

func (t Table) target(schema string) string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return fmt.Sprintf("%s (%s)", pgx.Identifier{schema, t.Name}.Sanitize(), strings.Join(columns, ", "))
}

// Connect opens a connection on which a copy may take as long as it needs.
func Connect(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := pgxpool.ParseConfig(url) // a single connection would refuse the settings for pools
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	maps.Copy(config.ConnConfig.RuntimeParams, map[string]string{
		"application_name": "indenture-backup", "client_encoding": "UTF8", "DateStyle": "ISO",
		"IntervalStyle":     "postgres",
		"statement_timeout": "0", "idle_in_transaction_session_timeout": "0",
	})
	// Of a URL's hosts it takes the primary, which a restore needs. A backup can also be made from a standby.
	primary := config.ConnConfig.Copy()
	if primary.ValidateConnect == nil {
		primary.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	conn, err := pgx.ConnectConfig(ctx, primary)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) {
		conn, err = pgx.ConnectConfig(ctx, config.ConnConfig)
	}
	if err != nil {
		return nil, postgres.NamePooler(err)
	}
	if err := postgres.CheckDirect(ctx, conn, "statement_timeout"); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

const selectUsers = `
SELECT coalesce(string_agg(DISTINCT split_part(application_name, '-', 2), ', '), '') FROM pg_stat_activity
WHERE datname = current_database() AND application_name LIKE 'indenture-%' AND application_name <> 'indenture-backup'`

// RequireIdle fails while a service is connected to the database.
func RequireIdle(ctx context.Context, conn *pgx.Conn) error {
	var users string
	if err := conn.QueryRow(ctx, selectUsers).Scan(&users); err != nil || users == "" {
		return err
	}
	return fmt.Errorf("the database is in use by: %s; stop the ledger first", users)
}

const (
	selectTables = `
SELECT relname::text, array_agg(attname::text ORDER BY attnum)
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relnamespace = to_regnamespace($1) AND relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
GROUP BY relname ORDER BY relname`
	selectSequences = `
SELECT coalesce(json_object_agg(sequencename, last_value), '{}') FROM pg_sequences
WHERE schemaname = $1 AND last_value IS NOT NULL`
)

// Describe returns a schema as the connection's transaction sees it, or nil if there is none.
func Describe(ctx context.Context, conn *pgx.Conn, name string) (_ *Schema, err error) {
	schema := &Schema{Name: name}
	rows, _ := conn.Query(ctx, selectTables, name)
	schema.Tables, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Table])
	if err != nil || len(schema.Tables) == 0 {
		return nil, err
	}
	version := "SELECT coalesce(max(version), 0) FROM " + pgx.Identifier{name, migrationsTable}.Sanitize()
	if err := conn.QueryRow(ctx, version).Scan(&schema.Version); err != nil {
		return nil, err
	}
	return schema, conn.QueryRow(ctx, selectSequences, name).Scan(&schema.Sequences)
}

// Read hands on a table's rows in parts, each of whole rows.
func Read(ctx context.Context, conn *pgx.Conn, schema string, table Table, take func(part []byte) error) error {
	parts := &partWriter{take: take}
	if _, err := conn.PgConn().CopyTo(ctx, parts, "COPY "+table.target(schema)+" TO STDOUT"); err != nil {
		return fmt.Errorf("table %s.%s: %w", schema, table.Name, err)
	}
	return parts.flush()
}

type partWriter struct {
	rows bytes.Buffer
	take func(part []byte) error
}

// Write takes one row, which is what Postgres sends at a time.
func (w *partWriter) Write(row []byte) (int, error) {
	w.rows.Write(row)
	if w.rows.Len() < partBytes {
		return len(row), nil
	}
	return len(row), w.flush()
}

func (w *partWriter) flush() error {
	if w.rows.Len() == 0 {
		return nil
	}
	defer w.rows.Reset()
	return w.take(w.rows.Bytes())
}
