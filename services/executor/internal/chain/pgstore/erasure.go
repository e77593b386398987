package pgstore

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

const (
	selectPartsRow = `
SELECT first, packed FROM (SELECT * FROM parts WHERE first <= $1 ORDER BY first DESC LIMIT 1) nearest WHERE last >= $1`
	deletePartsRows = `DELETE FROM parts WHERE first = ANY($1)`
	// A request's hash would confirm a guess at the args. The key stays used.
	forgetRequests = `UPDATE idempotency_keys SET request = id WHERE id = ANY($1)`
	insertStale    = `INSERT INTO index_stale (position) SELECT unnest($1::bigint[])`
	// A node that no longer sees a key still has, as its newest, a value that the executor knows to be past.
	blankStaleValues = `
UPDATE state SET value = erased.blank
FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) AS erased (contract, key, position, blank)
WHERE state.contract = erased.contract AND state.key = erased.key AND state.position = erased.position
  AND starts_with(state.value, erased.blank)`
	// A replica that was behind may have got a write, and then the key's deletion only as an erased part.
	deleteErasedKeys = `
DELETE FROM state
USING (SELECT unnest($1::text[]), unnest($2::text[]), unnest($3::bigint[])) AS erased (contract, key, position)
WHERE state.contract = erased.contract AND state.key = erased.key AND state.position = erased.position`
)

// erasure is what a block's purges change. Only commits write the table parts, so it can be read beforehand.
type erasure struct {
	// rows holds the parts in each row that is rewritten, by the row's first position and then by position.
	rows map[int64]map[int64]ledger.Parts
	ids  [][]byte
	// These are the writes that are erased with their names.
	contracts, keys []string
	positions       []int64
	// blanks are the other writes that are erased, each with what the state holds for such a value.
	blanks changeRows
}

func planErasure(ctx context.Context, db querier, purges []ledger.Purge) (*erasure, error) {
	e := &erasure{}
	for _, purge := range purges {
		row, err := e.rowOf(ctx, db, purge)
		if err != nil {
			return nil, err
		}
		before := row[purge.Position]
		if before == nil {
			continue
		}
		e.ids, row[purge.Position] = append(e.ids, purge.ID[:]), purge.Apply(before)
		for i, part := range row[purge.Position] {
			if part.Gone && !before[i].Gone {
				e.contracts, e.keys = append(e.contracts, before[i].Contract), append(e.keys, before[i].Name)
				e.positions = append(e.positions, purge.Position)
			} else if part.Kind == ledger.PartWrite && part.IsErased() {
				write := ledger.Write{Key: ledger.Key{Contract: part.Contract, Key: part.Name}}
				write.Audience, write.Erased = part.Audience, true
				e.blanks.add(&chain.Change{Key: write.Key, Value: write.Stored(), Position: purge.Position}, 1)
			}
		}
	}
	return e, nil
}

// rowOf returns nil if the store has no parts of the purge's transaction.
func (e *erasure) rowOf(ctx context.Context, db querier, purge ledger.Purge) (map[int64]ledger.Parts, error) {
	named := false
	err := readFramesBetween(ctx, db, purge.Position, purge.Position+1, receiptsOnly, func(c chain.Committed) error {
		named = purge.Names(c.Leaf)
		return nil
	})
	if err != nil || !named {
		return nil, err
	}
	var first int64
	var packed []byte
	found, err := orNil(&first, db.QueryRow(ctx, selectPartsRow, purge.Position).Scan(&first, &packed))
	if found == nil {
		return nil, err
	}
	if e.rows == nil {
		e.rows = map[int64]map[int64]ledger.Parts{}
	}
	if e.rows[first] == nil {
		e.rows[first], err = frame.UnpackParts(first, packed, func(int64) bool { return true })
	}
	return e.rows[first], err
}

func (e *erasure) write(tx *pipeline) {
	if len(e.rows) == 0 {
		return
	}
	var rows []frame.PartsRow
	for _, held := range e.rows {
		var packer frame.PartsPacker
		for _, position := range slices.Sorted(maps.Keys(held)) {
			packer.Add(position, held[position])
		}
		rows = append(rows, packer.Rows()...)
	}
	tx.Queue(deletePartsRows, slices.Collect(maps.Keys(e.rows)))
	writeParts(tx, rows)
	tx.Queue(forgetRequests, e.ids)
	if b := &e.blanks; len(b.keys) > 0 {
		tx.Queue(blankStaleValues, b.contracts, b.keys, b.positions, b.values)
	}
	if len(e.keys) > 0 {
		tx.Queue(deleteErasedKeys, e.contracts, e.keys, e.positions)
		tx.Queue(insertStale, slices.Compact(slices.Clone(e.positions)))
	}
}

func (s *indexStorage) Stale(ctx context.Context) (stale []index.Stale, err error) {
	err = s.use(ctx, func(ctx context.Context, db querier) error {
		rows, _ := db.Query(ctx, `SELECT number, position FROM index_stale ORDER BY number`)
		stale, err = pgx.CollectRows(rows, pgx.RowToStructByPos[index.Stale])
		return err
	})
	return stale, err
}

func (w *indexWriter) Scrubbed(ctx context.Context, upTo int64) error {
	return w.transact(ctx, func(batch *pgx.Batch) { batch.Queue(`DELETE FROM index_stale WHERE number <= $1`, upTo) })
}
