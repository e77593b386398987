package pgstore

import (
	"context"
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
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

const selectNewestBlocks = `
SELECT coalesce((SELECT max(block_num) FROM cosigned), 0), coalesce((SELECT block_num FROM head), 0)`

// Irreversible implements chain.Store.
func (s *Store) Irreversible(ctx context.Context) (int64, error) {
	// The head is read first: validators that are appointed after it cannot take its finality away.
	var cosigned, head int64
	if err := s.Pool.QueryRow(ctx, selectNewestBlocks).Scan(&cosigned, &head); err != nil {
		return 0, translate(err)
	}
	sets, err := s.Index.Find(ctx, index.ByKey(ledger.ValidatorsKey), index.Newest, math.MaxInt)
	if dissolved := slices.IndexFunc(sets, index.Posting.Deletes); dissolved >= 0 {
		sets = sets[:dissolved]
	}
	if err != nil || len(sets) == 0 {
		return max(cosigned, head), err
	}
	appointed, err := s.blocksOf(ctx, positionsOf(sets[len(sets)-1:]))
	if err != nil {
		return 0, err
	}
	return max(cosigned, appointed[0]), nil
}
