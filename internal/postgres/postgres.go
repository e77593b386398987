// Package postgres opens a service's connections, confined to its own schema and migrated.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/indenture/indenture/migrations"
)

const defaultConnections = 8

// Open brings the schema of a service up to date and returns a pool whose search path is that
// schema alone.
func Open(ctx context.Context, url, schema string, options ...func(*pgxpool.Config)) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	config.ConnConfig.RuntimeParams["search_path"] = schema
	config.ConnConfig.RuntimeParams["application_name"] = "indenture-" + schema
	config.ConnConfig.RuntimeParams["client_encoding"] = "UTF8"
	for _, option := range options {
		option(config)
	}
	if err := migrateUp(ctx, config.ConnConfig, schema); err != nil {
		return nil, fmt.Errorf("prepare schema %s: %w", schema, err)
	}
	return pgxpool.NewWithConfig(ctx, config)
}

func migrateUp(ctx context.Context, config *pgx.ConnConfig, schema string) error {
	db := stdlib.OpenDB(*config)
	defer func() { _ = db.Close() }()

	var encoding string
	if err := db.QueryRowContext(ctx, "SHOW server_encoding").Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	// The lock lets replicas start together: IF NOT EXISTS alone races.
	create := "SELECT pg_advisory_xact_lock(hashtext('indenture schemas')); CREATE SCHEMA IF NOT EXISTS " + pgx.Identifier{schema}.Sanitize()
	if _, err := db.ExecContext(ctx, create); err != nil {
		return err
	}
	source, err := iofs.New(migrations.Files, schema)
	if err != nil {
		return err
	}
	driver, err := migratepgx.WithInstance(db, &migratepgx.Config{SchemaName: schema})
	if err != nil {
		return err
	}
	defer func() { _ = driver.Close() }()
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx", driver)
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

// IsUnavailable reports whether err means that Postgres is out of reach or of resources, and not
// that the statement was wrong.
func IsUnavailable(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		const readOnly = "25006" // a standby that is not promoted yet
		class := pgErr.Code[:2]
		return class == "08" || class == "40" || class == "53" || class == "57" || class == "58" || pgErr.Code == readOnly
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	cut := errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
	return connecting || network || cut || pgconn.SafeToRetry(err)
}
