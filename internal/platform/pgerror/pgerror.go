// Package pgerror tells an outage of Postgres from a statement that is wrong.
package pgerror

import (
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// passingStates are the SQLSTATE classes and codes after which the same statement may succeed.
var passingStates = []string{
	"08", "40", "53", "57", "58",
	"25006",          // a standby that is not promoted yet
	"25P03", "25P04", // idle_in_transaction_session_timeout, transaction_timeout
	"55P03", // lock_timeout
}

// IsUnavailable reports whether err means that Postgres is out of reach or of resources, and not
// that the statement was wrong.
func IsUnavailable(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.ContainsFunc(passingStates, func(prefix string) bool {
			return strings.HasPrefix(pgErr.Code, prefix)
		})
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	cut := errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
	return connecting || network || cut || pgconn.SafeToRetry(err)
}

// IsTimeout reports whether Postgres cancelled a statement, as it does at statement_timeout.
func IsTimeout(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == "57014"
}
