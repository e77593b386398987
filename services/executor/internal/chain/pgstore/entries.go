package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/services/executor/internal/chain"
)

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// parts says how much of a transaction a reader needs.
type parts bool

const (
	receiptsOnly parts = false
	withBodies   parts = true
)

// visitor is given each transaction that is read, and may keep it. It must not use the connection that is
// being read. Its error ends the read.
type visitor func(chain.Committed) error

// readBetween visits the transactions from a position up to another, which is left out, in order.
func readBetween(ctx context.Context, db querier, from, to int64, want parts, visit visitor) error {
	rows, _ := db.Query(ctx, `SELECT position, block_num, receipt, body FROM transactions
WHERE position >= $1 AND position < $2 ORDER BY position`, from, to)
	return visitRows(rows, want, visit)
}

// readAt visits the transactions at some positions, in the order given, with one query. It passes over a
// position that no block holds.
func readAt(ctx context.Context, db querier, positions []int64, want parts, visit visitor) error {
	rows, _ := db.Query(ctx, `SELECT position, block_num, receipt, body
FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (position, place) JOIN transactions USING (position)
ORDER BY place`, positions)
	return visitRows(rows, want, visit)
}

func visitRows(rows pgx.Rows, want parts, visit visitor) error {
	var c chain.Committed
	_, err := pgx.ForEachRow(rows, []any{&c.Position, &c.BlockNum, &c.Leaf, &c.Body}, func() error {
		if want == receiptsOnly {
			c.Body = ""
		}
		return visit(c)
	})
	return translate(err)
}
