package quota

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/postgres"
)

const (
	selectProgress = `SELECT coalesce((SELECT block_num FROM stored_bytes_progress), 0)`
	// It changes no row if another executor has counted on meanwhile.
	moveProgress = `
INSERT INTO stored_bytes_progress AS p (block_num) VALUES ($2)
ON CONFLICT (only_row) DO UPDATE SET block_num = $2 WHERE p.block_num = $1`

	selectWatched = `
SELECT account, bytes FROM stored_bytes WHERE bytes >= $1
UNION ALL SELECT account, bytes FROM stored_bytes WHERE account = ANY ($2)`
	selectLargest = `
(SELECT account, bytes FROM stored_bytes ORDER BY bytes DESC LIMIT $1)
UNION ALL SELECT account, bytes FROM stored_bytes WHERE account = ANY ($2)`
	addBytes = `
WITH added AS (
    INSERT INTO stored_bytes AS s SELECT * FROM unnest($1::text[], $2::bigint[])
    ON CONFLICT (account) DO UPDATE SET bytes = s.bytes + excluded.bytes RETURNING account, bytes
)
SELECT account, bytes FROM added`

	selectPayers = `SELECT key, account FROM schedule_payers WHERE key = ANY ($1)`
	deletePayers = `DELETE FROM schedule_payers WHERE key = ANY ($1)`
	insertPayers = `
INSERT INTO schedule_payers SELECT * FROM unnest($1::text[], $2::text[]) AS payer (key, account) WHERE account <> ''`
)

var errOvertaken = errors.New("another executor has counted these blocks")

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// pairs runs a query of two columns.
func pairs[V any](ctx context.Context, db querier, sql string, args ...any) (map[string]V, error) {
	rows, _ := db.Query(ctx, sql, args...)
	found := map[string]V{}
	var key string
	var value V
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		found[key] = value
		return nil
	})
	return found, err
}

// columns is the reverse of pairs.
func columns[V any](all map[string]V) (keys []string, values []V) {
	keys, values = make([]string, 0, len(all)), make([]V, 0, len(all))
	for key, value := range all {
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values
}

// readSaved returns the counts that a query picks, and the block that they are of.
func readSaved(
	ctx context.Context, db postgres.DB, sql string, args ...any,
) (bytes map[string]int64, blockNum int64, err error) {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, db, options, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, selectProgress).Scan(&blockNum); err != nil {
			return err
		}
		bytes, err = pairs[int64](ctx, tx, sql, args...)
		return err
	})
	return bytes, blockNum, err
}

// save adds a tally to the tables, and returns the new counts of its accounts.
func save(ctx context.Context, db postgres.DB, t *tally) (bytes map[string]int64, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		moved, err := tx.Exec(ctx, moveProgress, t.savedBlock, t.block)
		if err != nil {
			return err
		}
		if moved.RowsAffected() == 0 {
			return errOvertaken
		}
		keys, payers := columns(t.payers)
		batch := &pgx.Batch{}
		batch.Queue(deletePayers, keys)
		batch.Queue(insertPayers, keys, payers)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			return err
		}
		accounts, amounts := t.columns()
		bytes, err = pairs[int64](ctx, tx, addBytes, accounts, amounts)
		return err
	})
	return bytes, err
}
