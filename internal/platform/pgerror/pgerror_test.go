package pgerror_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/platform/pgerror"
)

func TestAnOutageIsToldFromAWrongStatement(t *testing.T) {
	for err, want := range map[error]bool{
		pgconn.ErrConnClosed: true, io.ErrUnexpectedEOF: true, &pgconn.PgError{Code: "57P03"}: true,
		&pgconn.PgError{Code: "25P03"}: true, &pgconn.PgError{Code: "55P03"}: true,
		&pgconn.PgError{Code: "25P02"}: false,
		pgx.ErrNoRows:                  false, &pgconn.PgError{Code: "42601"}: false,
	} {
		if got := pgerror.IsUnavailable(fmt.Errorf("query: %w", err)); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}
