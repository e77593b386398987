package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// past is the state after a fixed number of committed transactions. It implements contract.Reader.
type past struct {
	store *Store
	size  int64
}

// At implements chain.Store.
func (s *Store) At(size int64) contract.Reader { return past{s, size} }

const selectPastVersions = `
SELECT place, value, position FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (contract, key, place),
LATERAL (SELECT value, position, block_num FROM history
         WHERE history.contract = wanted.contract AND history.key = wanted.key AND position < $3
         ORDER BY position DESC LIMIT 1) newest`

// Get implements contract.Reader.
func (p past) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := p.store.versions(ctx, selectPastVersions, keys, p.size)
	return state.Values(versions), err
}

// It hops from key to key, so a key's long history costs no more than a short one.
const selectPastRange = `
WITH RECURSIVE wanted AS (
    (SELECT contract, key FROM history WHERE contract = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT 1)
    UNION ALL
    SELECT next.* FROM wanted, LATERAL (
        SELECT contract, key FROM history WHERE contract = $1 AND key > wanted.key AND key < $3
            ORDER BY key LIMIT 1) next)
SELECT key, value, block_num FROM wanted,
LATERAL (SELECT value, position, block_num FROM history
         WHERE history.contract = wanted.contract AND history.key = wanted.key AND position < $5
         ORDER BY position DESC LIMIT 1) newest
WHERE value IS NOT NULL LIMIT $4`

func (p past) query(ctx context.Context, keys ledger.Range, limit int) pgx.Rows {
	start, end := bounds(keys)
	rows, _ := p.store.Pool.Query(ctx, selectPastRange, keys.Contract, start, end, limit, p.size)
	return rows
}

// Range implements contract.Reader.
func (p past) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return collectRange(p.query(ctx, keys, limit))
}

// ItemsAt returns a page of the state as it stood after size transactions.
func (s *Store) ItemsAt(ctx context.Context, size int64, keys ledger.Range, limit int) ([]Item, bool, error) {
	return page(past{s, size}.query(ctx, keys, limit+1), limit, scanItem)
}

// Transaction implements contract.Reader.
func (p past) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return p.store.ReceiptBefore(ctx, id, p.size)
}

const selectHistory = `
SELECT value, history.block_num, block_time, position, transactions.id
FROM (SELECT * FROM history WHERE contract = $1 AND key = $2 AND position < $3 ORDER BY position DESC LIMIT $4) history
JOIN blocks USING (block_num) JOIN transactions USING (position) ORDER BY position DESC`

// History implements chain.Store.
func (s *Store) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]chain.Revision, bool, error) {
	rows, _ := s.Pool.Query(ctx, selectHistory, key.Contract, key.Key, before, limit+1)
	return page(rows, limit, func(rows pgx.Rows) (chain.Revision, error) {
		var r chain.Revision
		err := rows.Scan((*[]byte)(&r.Value), &r.BlockNum, &r.BlockTime, &r.Position, (*hashColumn)(&r.ID))
		r.BlockTime = r.BlockTime.UTC()
		return r, err
	})
}
