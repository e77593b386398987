package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Past is the state after a fixed number of committed transactions. It implements contract.Reader.
type Past struct {
	store *Store
	size  int64
}

// At returns the state as it stood after size transactions, which is what the one at position size saw.
func (s *Store) At(size int64) Past { return Past{s, size} }

const newestBefore = `
LATERAL (SELECT value, position, block_num FROM history
         WHERE history.contract = wanted.contract AND history.key = wanted.key AND position < `

const selectPastVersions = `
SELECT place, value, position FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (contract, key, place),` +
	newestBefore + `$3 ORDER BY position DESC LIMIT 1) newest`

// Get implements contract.Reader.
func (p Past) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := p.store.versions(ctx, selectPastVersions, keys, p.size)
	values := make([]jsonx.Raw, len(versions))
	for i, version := range versions {
		values[i] = version.Value
	}
	return values, err
}

// It hops from key to key, so a key's long history costs no more than a short one.
const selectPastRange = `
WITH RECURSIVE wanted AS (
    (SELECT contract, key FROM history WHERE contract = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT 1)
    UNION ALL
    SELECT next.* FROM wanted, LATERAL (
        SELECT contract, key FROM history WHERE contract = $1 AND key > wanted.key AND key < $3 ORDER BY key LIMIT 1) next)
SELECT key, value, block_num FROM wanted,` + newestBefore + `$5 ORDER BY position DESC LIMIT 1) newest
WHERE value IS NOT NULL LIMIT $4`

func (p Past) query(ctx context.Context, keys ledger.Range, limit int) pgx.Rows {
	start, end := bounds(keys)
	rows, _ := p.store.Pool.Query(ctx, selectPastRange, keys.Contract, start, end, limit, p.size)
	return rows
}

// Range implements contract.Reader.
func (p Past) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return collectRange(p.query(ctx, keys, limit))
}

// Items returns a page of the state.
func (p Past) Items(ctx context.Context, keys ledger.Range, limit int) ([]Item, bool, error) {
	return page(p.query(ctx, keys, limit+1), limit, scanItem)
}

// Transaction implements contract.Reader.
func (p Past) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return p.store.ReceiptBefore(ctx, id, p.size)
}

// Revision is one value that a key has had. A nil Value is a deletion.
type Revision struct {
	Value     jsonx.Raw   `json:"value"`
	BlockNum  int64       `json:"block_num"`
	BlockTime time.Time   `json:"block_time"`
	Position  int64       `json:"position"`
	ID        ledger.Hash `json:"id"`
}

const selectHistory = `
SELECT value, history.block_num, block_time, position, transactions.id
FROM (SELECT * FROM history WHERE contract = $1 AND key = $2 AND position < $3 ORDER BY position DESC LIMIT $4) history
JOIN blocks USING (block_num) JOIN transactions USING (position) ORDER BY position DESC`

// History returns a page of a key's revisions below a position, newest first.
func (s *Store) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]Revision, bool, error) {
	rows, _ := s.Pool.Query(ctx, selectHistory, key.Contract, key.Key, before, limit+1)
	return page(rows, limit, func(rows pgx.Rows) (Revision, error) {
		var r Revision
		err := rows.Scan((*[]byte)(&r.Value), &r.BlockNum, &r.BlockTime, &r.Position, (*hashColumn)(&r.ID))
		r.BlockTime = r.BlockTime.UTC()
		return r, err
	})
}
