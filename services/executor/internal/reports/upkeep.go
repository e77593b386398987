package reports

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/ledger"
)

// lockPatience is how long a change to a view waits for an analyst's query. It is then tried again later.
const lockPatience = `SET LOCAL lock_timeout = '100ms'`

const selectUnfinished = `
SELECT id, contract, name, coalesce(filled_up_to, ''), filled, published, retired,
       CASE WHEN migrating THEN 0 ELSE ready_from END
FROM collections
WHERE retired OR NOT filled OR NOT published OR ready_from > $1 ORDER BY retired, id`

type unfinished struct {
	ID                         int64
	Contract, Name, FilledUpTo string
	Filled, Published, Retired bool
	ReadyFrom                  int64
}

// maintain takes one step of filling for each contract, so that a large collection holds up no other contract's.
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
		more = more || !u.Retired && (!u.Filled || u.ReadyFrom > stored)
		if !u.Retired && (u.Filled && u.Published || !u.Filled && served[u.Contract]) {
			continue
		}
		err := fenced(ctx, func(tx pgx.Tx) error {
			switch {
			case u.Retired:
				return drop(ctx, tx, u.ID, t)
			case !u.Filled:
				served[u.Contract] = true
				return c.fill(ctx, tx, t, u.FilledUpTo)
			default:
				return publish(ctx, tx, t)
			}
		})
		if refusal, refused := errors.AsType[*pgconn.PgError](err); refused && refusal.Code == lockNotAvailable {
			continue
		}
		if err != nil {
			return false, err
		}
	}
	return more, nil
}

const lockNotAvailable = "55P03"

// fill copies more of the newest state. Later blocks' changes are written over it, so the tables are exact once the
// follower has come to the block that the last copy saw.
func (c *collections) fill(ctx context.Context, tx pgx.Tx, t *table, after string) error {
	if !t.exists.Load() {
		if _, err := tx.Exec(ctx, t.create()); err != nil {
			return err
		}
		t.exists.Store(true) // if this is not committed, the follower opens again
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

// publish points a collection's views at its tables. Views of the operator's own that rest on them stay, unless the
// columns have changed.
func publish(ctx context.Context, tx pgx.Tx, t *table) error {
	if _, err := tx.Exec(ctx, lockPatience); err != nil {
		return err
	}
	for schema, selection := range t.views() {
		view := pgx.Identifier{schema, ViewName(t.contract, t.Name)}.Sanitize()
		err := pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "CREATE OR REPLACE VIEW "+view+" AS "+selection)
			return err
		})
		const otherColumns = "42P16"
		if refusal, refused := errors.AsType[*pgconn.PgError](err); refused && refusal.Code == otherColumns {
			_, err = tx.Exec(ctx, "DROP VIEW "+view+" CASCADE; CREATE VIEW "+view+" AS "+selection)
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
