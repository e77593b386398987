package reports

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// rowWriter writes records to their tables, many with one statement. It takes each key once, in order.
type rowWriter struct {
	tx    pgx.Tx
	table *table
	// public and sealed hold the cells of each column. sealed has the audiences too.
	public, sealed [][]string
	// notPublic and notSealed are the keys that must have no such row.
	notPublic, notSealed []string
	rows, sizeBytes      int
}

func (w *rowWriter) add(ctx context.Context, t *table, key string, stored jsonx.Raw, blockNum int64) error {
	if t != w.table || w.rows == rowsPerWrite || w.sizeBytes >= bytesPerWrite {
		if err := w.flush(ctx); err != nil {
			return err
		}
		w.table = t
	}
	w.rows, w.sizeBytes = w.rows+1, w.sizeBytes+len(stored)
	value, audience := ledger.Unseal(stored)
	exists := !jsonx.IsNull(value)
	if !exists || audience != "" {
		w.notPublic = append(w.notPublic, key)
	}
	if t.sealable && (!exists || audience == "") {
		w.notSealed = append(w.notSealed, key)
	}
	if !exists {
		return nil
	}
	fields, _ := t.Row(key, value) // a field that does not fit is null
	cells := append(make([]string, 0, len(fields)+4), key)
	for _, field := range fields {
		cells = append(cells, cellOf(field))
	}
	cells = append(cells, strconv.FormatInt(blockNum, 10), string(value))
	if audience == "" {
		w.public = appendCells(w.public, cells)
	} else {
		w.sealed = appendCells(w.sealed, append(cells, strings.Join(audience.Names(), ",")))
	}
	return nil
}

// cellOf marks a field that is not null with a plus, which lets all cells travel as plain strings.
func cellOf(field abi.Value) string {
	if !field.Valid {
		return ""
	}
	return "+" + field.Text
}

func appendCells(columns [][]string, cells []string) [][]string {
	if columns == nil {
		columns = make([][]string, len(cells))
	}
	for i, cell := range cells {
		columns[i] = append(columns[i], cell)
	}
	return columns
}

func (w *rowWriter) flush(ctx context.Context) error {
	if w.rows == 0 {
		return nil
	}
	t, batch := w.table, &pgx.Batch{}
	public, sealed, parties := publicTable(t.id), sealedTable(t.id), partiesTable(t.id)
	// A plan made while a table was small would go on scanning all of it.
	batch.Queue(`SET LOCAL enable_seqscan = off`)
	batch.Queue(`SET LOCAL enable_hashjoin = off`)
	batch.Queue(`SET LOCAL enable_mergejoin = off`)
	if w.notPublic != nil {
		batch.Queue("DELETE FROM "+public+" WHERE key = ANY ($1)", w.notPublic)
	}
	if w.notSealed != nil {
		batch.Queue(fmt.Sprintf(`WITH gone AS (DELETE FROM %s WHERE key = ANY ($1) RETURNING key, audience)
			DELETE FROM %s p USING gone, unnest(audience) name WHERE (p.party, p.key) = (name, gone.key)`,
			sealed, parties), w.notSealed)
	}
	if w.public != nil {
		batch.Queue(t.upsert(public, t.columns()), anyOf(w.public)...)
	}
	if w.sealed != nil {
		w.queueSealed(batch)
	}
	*w = rowWriter{tx: w.tx}
	return w.tx.SendBatch(ctx, batch).Close()
}

func (w *rowWriter) queueSealed(batch *pgx.Batch) {
	t, keys, audiences := w.table, w.sealed[0], w.sealed[len(w.sealed)-1]
	sealed, parties, shared := sealedTable(t.id), partiesTable(t.id), t.partyColumns()
	batch.Queue(fmt.Sprintf(`DELETE FROM %s p USING (SELECT unnest($1::text[]), unnest($2::text[])) n (key, names),
		%s s, unnest(s.audience) name
		WHERE s.key = n.key AND name <> ALL (string_to_array(n.names, ',')) AND (p.party, p.key) = (name, s.key)`,
		parties, sealed), keys, audiences)
	batch.Queue(t.upsert(sealed, append(t.columns(), column{name: "audience"})), anyOf(w.sealed)...)
	conflict := "DO NOTHING"
	if fields := shared[1:]; len(fields) > 0 {
		conflict = fmt.Sprintf("DO UPDATE SET %s WHERE ROW(%s) IS DISTINCT FROM ROW(%s)",
			list(fields, "NAME = excluded.NAME"), list(fields, "p.NAME"), list(fields, "excluded.NAME"))
	}
	batch.Queue(fmt.Sprintf(`INSERT INTO %s AS p SELECT name, %s FROM %s, unnest(audience) name WHERE key = ANY ($1)
		ON CONFLICT (party, key) %s`, parties, list(shared, "NAME"), sealed, conflict), keys)
}

// upsert returns the statement that takes an array of cells for each column.
func (t *table) upsert(into string, columns []column) string {
	arrays, cells := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		arrays[i], cells[i] = fmt.Sprintf("unnest($%d::text[]) AS %s", i+1, c.name), c.name
		switch {
		case i > 0 && i <= len(t.Fields):
			cells[i] = fmt.Sprintf("substr(nullif(%s, ''), 2)::%s", cells[i], c.sqlType)
		case c.name == "audience":
			cells[i] = fmt.Sprintf("string_to_array(%s, ',')", cells[i])
		default:
			cells[i] += "::" + c.sqlType
		}
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %s) cells ON CONFLICT (key) DO UPDATE SET %s", into,
		strings.Join(cells, ", "), strings.Join(arrays, ", "), list(columns[1:], "NAME = excluded.NAME"))
}

func anyOf(columns [][]string) []any {
	args := make([]any, len(columns))
	for i := range columns {
		args[i] = columns[i]
	}
	return args
}
