package consumer

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Schema is the table of checkpoints. Run creates it where it is missing; an application whose role
// may not create tables puts it in a migration. Deleting a row starts its consumer afresh.
const Schema = `CREATE TABLE IF NOT EXISTS indenture_checkpoints (name text PRIMARY KEY, cursor text NOT NULL)`

// errOvertaken means that another process of the same name has applied the page.
var errOvertaken = errors.New("the checkpoint has moved")

// loadCheckpoint returns a consumer's cursor, which is empty before its first page.
func loadCheckpoint(ctx context.Context, db Database, name string) (cursor string, err error) {
	err = pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		var missing bool
		if err := tx.QueryRow(ctx, `SELECT to_regclass('indenture_checkpoints') IS NULL`).Scan(&missing); err != nil {
			return err
		}
		if missing {
			// IF NOT EXISTS alone races.
			if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('indenture_checkpoints'));`+
				Schema); err != nil {
				return err
			}
		}
		return tx.QueryRow(ctx, `
			INSERT INTO indenture_checkpoints AS c VALUES ($1, '') ON CONFLICT (name) DO UPDATE SET cursor = c.cursor
			RETURNING cursor`, name).Scan(&cursor)
	})
	return cursor, err
}

// moveCheckpoint also locks the row, so that of two processes with one page only one goes on.
func moveCheckpoint(ctx context.Context, tx pgx.Tx, name, from, to string) error {
	tag, err := tx.Exec(ctx, `UPDATE indenture_checkpoints SET cursor = $3 WHERE name = $1 AND cursor = $2`, name, from,
		to)
	if err == nil && tag.RowsAffected() == 0 {
		return errOvertaken
	}
	return err
}
