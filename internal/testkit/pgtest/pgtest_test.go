package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestEachDatabaseIsFresh(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), URL(t))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := conn.Exec(t.Context(), "CREATE TABLE only_once ()"); err != nil {
			t.Error(err)
		}
		_ = conn.Close(t.Context())
	}
}
