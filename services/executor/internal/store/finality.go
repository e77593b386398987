package store

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

// Cosigned is a checkpoint that bears the signatures which make its block irreversible.
type Cosigned struct {
	BlockNum   int64
	Checkpoint string
}

// SaveCosigned records finality. It comes before anyone is told.
func (s *Store) SaveCosigned(ctx context.Context, cosigned Cosigned) error {
	_, err := s.reserved.Exec(ctx, `INSERT INTO cosigned VALUES ($1, $2) ON CONFLICT DO NOTHING`, cosigned.BlockNum, cosigned.Checkpoint)
	return err
}

// NewestCosigned returns nil if validators have never made a block irreversible.
func (s *Store) NewestCosigned(ctx context.Context) (*Cosigned, error) {
	var c Cosigned
	row := s.Pool.QueryRow(ctx, `SELECT block_num, checkpoint FROM cosigned ORDER BY block_num DESC LIMIT 1`)
	return orNil(&c, row.Scan(&c.BlockNum, &c.Checkpoint))
}

// Without validators every block is irreversible, up to and with the one that appoints the first.
const selectIrreversible = `
WITH sets AS (SELECT position, block_num, value FROM history WHERE contract = $1 AND key = $2)
SELECT greatest((SELECT max(block_num) FROM cosigned), coalesce(
    (SELECT min(block_num) FROM sets WHERE position > (SELECT coalesce(max(position), -1) FROM sets WHERE value IS NULL)),
    (SELECT block_num FROM head), 0))`

// Irreversible returns the number of the newest irreversible block.
func (s *Store) Irreversible(ctx context.Context) (int64, error) {
	var num int64
	err := s.Pool.QueryRow(ctx, selectIrreversible, ledger.ValidatorsKey.Contract, ledger.ValidatorsKey.Key).Scan(&num)
	return num, err
}
