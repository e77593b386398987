package reports

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/pgerror"
)

// lockPatience is how long a change to a view waits for an analyst's query. It is then tried again later.
const lockPatience = `SET LOCAL lock_timeout = '100ms'`

// Those that have not been begun come first, since most need only one step.
const selectUnfinished = `
SELECT id, contract, name, coalesce(filled_up_to, ''), filled, published, retired,
       CASE WHEN migrating THEN 0 ELSE ready_from END
FROM collections
WHERE retired OR NOT filled OR NOT published OR ready_from > $1 ORDER BY retired, filled_up_to IS NOT NULL, id`

type unfinished struct {
	ID                         int64
	Contract, Name, FilledUpTo string
	Filled, Published, Retired bool
	ReadyFrom                  int64
}

// maintain takes one step of filling for each owner, so that neither large collections nor many hold up another's.
func (c *collections) maintain(ctx context.Context, fenced fenced, stored int64) (more bool, err error) {
	if c.idle {
		return false, nil
	}
	rows, _ := c.pool.Query(ctx, selectUnfinished, stored)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[unfinished])
	if err != nil {
		return false, err
	}
	c.idle = len(all) == 0
	known, served := *c.catalogue.Load(), map[string]bool{}
	for _, u := range all {
		t := known.named(u.Contract, u.Name)
		if !u.Retired && (t == nil || t.id != u.ID) { // its contract was in another history
			u.Retired = true
		}
		var step func(pgx.Tx) error
		switch {
		case u.Retired:
			step = func(tx pgx.Tx) error { return drop(ctx, tx, u.ID, t) }
		case !u.Filled && !served[t.owner]:
			step = func(tx pgx.Tx) error { return c.fill(ctx, tx, t, u.FilledUpTo) }
		case u.Filled && !u.Published:
			step = func(tx pgx.Tx) error { return publish(ctx, tx, t) }
		}
		more = more || !u.Retired && u.ReadyFrom > stored
		if step == nil {
			continue
		}
		switch err := fenced(ctx, step); {
		case err == nil && !u.Retired && !u.Filled:
			t.exists, served[t.owner], more = true, true, true
		case err == nil, stateOf(err) == pgerrcode.LockNotAvailable:
		case stateOf(err) == "" || pgerror.IsUnavailable(err):
			return false, err
		default: // such as an operator's table that has the view's name
			c.warn(fmt.Errorf("%s of %s: %w", u.Name, u.Contract, err))
		}
	}
	return more, nil
}

// stateOf returns the SQLSTATE with which Postgres refused a statement, or "".
func stateOf(err error) string {
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		return refusal.Code
	}
	return ""
}

// fill copies more of the newest state. Later blocks' changes are written over it, so the tables are exact once the
// follower has come to the block that the last copy saw.
func (c *collections) fill(ctx context.Context, tx pgx.Tx, t *table, after string) error {
	if !t.exists {
		if _, err := tx.Exec(ctx, t.create()); err != nil {
			return err
		}
	}
	items, more, err := c.store.Items(ctx, ledger.PrefixRange(t.contract, t.Prefix).After(after), 5*rowsPerWrite)
	if err != nil {
		return err
	}
	rows := &rowWriter{tx: tx}
	for _, item := range items {
		if err := rows.add(ctx, t, item.Key, item.Value, item.BlockNum); err != nil {
			return err
		}
		after = item.Key
	}
	head, err := c.store.Head(ctx)
	if err == nil {
		err = rows.flush(ctx)
	}
	if err == nil && !more && after != "" {
		_, err = tx.Exec(ctx, "ANALYZE "+publicTable(t.id)+", "+partiesTable(t.id))
	}
	if err != nil {
		return err
	}
	if !more {
		after = "" // the name may be sealed, and no erasure would reach it here
	}
	const record = `
UPDATE collections SET filled_up_to = $2, filled = $3, ready_from = greatest(ready_from, $4) WHERE id = $1`
	_, err = tx.Exec(ctx, record, t.id, after, !more, head.Num)
	return err
}

const selectColumns = `
SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum)`

// publish points a collection's views at its tables. Views of the operator's own that rest on them stay, unless a
// column has gone or has another type.
func publish(ctx context.Context, tx pgx.Tx, t *table) error {
	if _, err := tx.Exec(ctx, lockPatience); err != nil {
		return err
	}
	for _, schema := range []string{publicSchema, sealedSchema} {
		view := pgx.Identifier{schema, viewName(t.contract, t.Name)}.Sanitize()
		var soFar []string
		if err := tx.QueryRow(ctx, selectColumns, view).Scan(&soFar); err != nil {
			return err
		}
		err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "CREATE OR REPLACE VIEW "+view+" AS "+t.view(schema, soFar))
			return err
		})
		if stateOf(err) == pgerrcode.InvalidTableDefinition {
			_, err = tx.Exec(ctx, "DROP VIEW "+view+" CASCADE; CREATE VIEW "+view+" AS "+t.view(schema, nil))
		}
		if err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `UPDATE collections SET published = true WHERE id = $1`, t.id)
	return err
}

// drop waits until the views have gone over to a successor, if there is one.
func drop(ctx context.Context, tx pgx.Tx, id int64, successor *table) error {
	if successor != nil {
		var published bool
		err := tx.QueryRow(ctx, `SELECT published FROM collections WHERE id = $1`, successor.id).Scan(&published)
		if err != nil || !published {
			return err
		}
	}
	forget := fmt.Sprint("DELETE FROM collections WHERE id = ", id)
	_, err := tx.Exec(ctx, strings.Join([]string{lockPatience, dropTables(id), forget}, "; "))
	return err
}
