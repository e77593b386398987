package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Gaps implements chain.Store.
func (s *Store) Gaps(ctx context.Context) (chain.Gaps, error) { return gapsIn(ctx, s.Pool) }

// Gaps returns those of the snapshot.
func (in *Inspection) Gaps(ctx context.Context) (chain.Gaps, error) {
	var migrated bool
	err := in.holder.QueryRow(ctx, `SELECT to_regclass('executor.gaps') IS NOT NULL`).Scan(&migrated)
	if err != nil || !migrated {
		return nil, err
	}
	return gapsIn(ctx, in.holder)
}

func gapsIn(ctx context.Context, db querier) (chain.Gaps, error) {
	gaps := chain.Gaps{}
	var gap chain.Gap
	rows, _ := db.Query(ctx, `SELECT contract, block_num, stale FROM gaps`)
	_, err := pgx.ForEachRow(rows, []any{&gap.Contract, &gap.BlockNum, &gap.Stale}, func() error {
		gaps[gap.Contract] = gap
		return nil
	})
	return gaps, translate(err)
}

// SaveGaps implements chain.Store.
func (s *Store) SaveGaps(ctx context.Context, gaps chain.Gaps) error {
	batch := &pgx.Batch{}
	queueGaps(batch, gaps)
	return translate(s.reserved.SendBatch(ctx, batch).Close())
}

func queueGaps(batch *pgx.Batch, gaps chain.Gaps) {
	contracts := gaps.Contracts()
	blocks, stale := make([]int64, len(contracts)), make([]bool, len(contracts))
	for i, name := range contracts {
		blocks[i], stale[i] = gaps[name].BlockNum, gaps[name].Stale
	}
	batch.Queue(`DELETE FROM gaps`)
	batch.Queue(`INSERT INTO gaps SELECT * FROM unnest($1::text[], $2::bigint[], $3::boolean[])`,
		contracts, blocks, stale)
}

// Viewer returns the reader whose parts the node has fetched, which is an outsider until SaveViewer.
func (s *Store) Viewer(ctx context.Context) (viewer ledger.Viewer, err error) {
	var stored []byte
	if err := s.Pool.QueryRow(ctx, `SELECT coalesce((SELECT viewer FROM fetched_as), '{}')`).Scan(&stored); err != nil {
		return viewer, translate(err)
	}
	err = jsonx.Unmarshal(stored, &viewer)
	return viewer, err
}

// SaveViewer records that the node holds all that a reader may see.
func (s *Store) SaveViewer(ctx context.Context, viewer ledger.Viewer) error {
	const save = `INSERT INTO fetched_as (viewer) VALUES ($1) ON CONFLICT (one) DO UPDATE SET viewer = $1`
	_, err := s.reserved.Exec(ctx, save, string(jsonx.MustMarshal(viewer)))
	return translate(err)
}
