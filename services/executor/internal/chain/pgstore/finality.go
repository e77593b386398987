package pgstore

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const insertCosigned = `INSERT INTO cosigned VALUES ($1, $2) ON CONFLICT DO NOTHING`

// SaveCosigned implements chain.Store.
func (s *Store) SaveCosigned(ctx context.Context, cosigned chain.Cosigned) error {
	_, err := s.reserved.Exec(ctx, insertCosigned, cosigned.BlockNum, cosigned.Checkpoint)
	return translate(err)
}

// NewestCosigned implements chain.Store.
func (s *Store) NewestCosigned(ctx context.Context) (*chain.Cosigned, error) {
	var c chain.Cosigned
	row := s.Pool.QueryRow(ctx, `SELECT block_num, checkpoint FROM cosigned ORDER BY block_num DESC LIMIT 1`)
	return orNil(&c, row.Scan(&c.BlockNum, &c.Checkpoint))
}

const selectIrreversible = `
WITH sets AS (SELECT position, block_num, value FROM history WHERE contract = $1 AND key = $2)
SELECT greatest((SELECT max(block_num) FROM cosigned), coalesce(
    (SELECT min(block_num) FROM sets
     WHERE position > (SELECT coalesce(max(position), -1) FROM sets WHERE value IS NULL)),
    (SELECT block_num FROM head), 0))`

// Irreversible implements chain.Store.
func (s *Store) Irreversible(ctx context.Context) (int64, error) {
	var num int64
	err := s.Pool.QueryRow(ctx, selectIrreversible, ledger.ValidatorsKey.Contract, ledger.ValidatorsKey.Key).Scan(&num)
	return num, translate(err)
}
