// Package postgres opens a service's connections, confined to its own schema and migrated.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/indenture/indenture/migrations"
)

const defaultConnections = 8

// Open brings the schema of a service up to date and returns a pool whose search path is that
// schema alone.
func Open(ctx context.Context, url, schema string, options ...func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	config, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.RuntimeParams["application_name"] = "indenture-" + schema
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	// Statements that take a row's lock expect to go on with its newest version.
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "read committed"
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		encodeArraysDirectly(conn.TypeMap())
		return checkSession(ctx, conn)
	}
	for _, option := range options {
		option(config)
	}
	if err := migrateUp(ctx, config.ConnConfig, schema); err != nil {
		return nil, fmt.Errorf("prepare schema %s: %w", schema, err)
	}
	return pgxpool.NewWithConfig(ctx, config)
}

func checkSession(ctx context.Context, conn *pgx.Conn) error {
	// No version of PgBouncer can pass this one on.
	if err := CheckDirect(ctx, conn, "default_transaction_isolation"); err != nil {
		return err
	}
	return CheckServer(ctx, conn)
}

// NoFsync says why a server with fsync=off is refused.
const NoFsync = "the database runs with fsync=off, so a power cut could lose or damage what it has confirmed; " +
	"set fsync=on"

// CheckServer refuses a database that could mangle text, or lose a commit that it has confirmed. A session
// can override synchronous_commit, but not fsync. Each connection is checked, since a failover changes the server.
func CheckServer(ctx context.Context, conn *pgx.Conn) error {
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	var fsync bool
	if err := conn.QueryRow(ctx, `SELECT current_setting('fsync')::boolean`).Scan(&fsync); err != nil {
		return err
	}
	if !fsync {
		return errors.New(NoFsync)
	}
	_, err := conn.Exec(ctx,
		`SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}

// atomicSteps records a migration's version in that migration's own transaction. The library would
// mark the schema dirty around it, and after a crash in between wait for a person to repair it.
type atomicSteps struct {
	database.Driver
	version int
}

func (a *atomicSteps) SetVersion(version int, _ bool) error {
	a.version = version
	return nil
}

// Run sends all as one query, which Postgres runs as one transaction.
func (a *atomicSteps) Run(migration io.Reader) error {
	record := fmt.Sprintf("\n; DELETE FROM %[1]s; INSERT INTO %[1]s (version, dirty) VALUES (%d, false)",
		migratepgx.DefaultMigrationsTable, a.version)
	return a.Driver.Run(io.MultiReader(migration, strings.NewReader(record)))
}

func migrateUp(ctx context.Context, config *pgx.ConnConfig, schema string) error {
	if err := prepareSchema(ctx, config, schema); err != nil {
		return err
	}
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(CheckServer))
	defer func() { _ = db.Close() }()

	source, err := iofs.New(migrations.Files, schema)
	if err != nil {
		return err
	}
	driver, err := migratepgx.WithInstance(db, &migratepgx.Config{SchemaName: schema})
	if err != nil {
		return err
	}
	defer func() { _ = driver.Close() }()
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx", &atomicSteps{Driver: driver})
	if err != nil {
		return err
	}
	switch err := migrator.Up(); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("a newer release wrote this database; run that release or a later one: %w", err)
	case errors.Is(err, migrate.ErrNoChange):
		return nil
	default:
		return err
	}
}
