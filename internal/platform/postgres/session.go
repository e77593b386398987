package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// connectTimeout is how long a server that has vanished keeps a connection from the URL's next host.
	connectTimeout = 10 * time.Second

	readOnlyTransaction = "25006"
	protocolViolation   = "08P01"
)

// ErrPooler is final: waiting does not mend it.
var ErrPooler = errors.New("the database URL leads to a connection pooler such as PgBouncer, which does not pass on " +
	"a session's settings; give the address of Postgres itself")

// ParseURL returns the settings of a pool whose sessions can write. After a failover, the old primary's address may
// lead to a standby, where a session would otherwise stay for its whole life.
func ParseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	survives := conn.OnPgError
	conn.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		return err.Code != readOnlyTransaction && survives(conn, err)
	}
	// A session that only reads meets no such error, but its server reports the change with the next answer.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		return conn.PgConn().ParameterStatus("default_transaction_read_only") != "on", nil
	}
	return config, nil
}

// NamePooler turns a pooler's refusal of a session's settings into ErrPooler. Its code would pass for an outage.
func NamePooler(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && refusal.Code == protocolViolation && strings.Contains(refusal.Message, "startup parameter") {
		return fmt.Errorf("%w (it said: %s)", ErrPooler, refusal.Message)
	}
	return err
}

// CheckDirect fails with ErrPooler if a setting that the session asked for has not reached the server. A pooler can
// be told to drop those that it would refuse.
func CheckDirect(ctx context.Context, conn *pgx.Conn, setting string) error {
	var arrived bool
	// A prepared statement would stay behind on a pooler's connection, and fail the next start with another error.
	err := conn.QueryRow(ctx, `SELECT source IN ('client', 'session') FROM pg_settings WHERE name = $1`,
		pgx.QueryExecModeSimpleProtocol, setting).Scan(&arrived)
	if err == nil && !arrived {
		return fmt.Errorf("%w (it dropped %s)", ErrPooler, setting)
	}
	return err
}
