package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
)

// Standing is how a database stands to a block that was once committed.
type Standing struct {
	Head int64
	// Holds is also set by a Postgres standby, which may be about to replay the block.
	Holds bool
	// LossAccepted means that the ledger has gone on without the block, on an operator's word.
	LossAccepted bool
}

const selectStanding = `
SELECT coalesce((SELECT block_num FROM head), 0),
       EXISTS (SELECT FROM blocks WHERE block_num = $1 AND id = $2) OR pg_is_in_recovery(),
       coalesce((SELECT bool_or(lost_id = $2) FROM resumptions), false)`

// Standing looks a block up.
func (s *Store) Standing(ctx context.Context, num int64, id ledger.Hash) (standing Standing, err error) {
	err = s.Pool.QueryRow(ctx, selectStanding, num, id[:]).Scan(&standing.Head, &standing.Holds, &standing.LossAccepted)
	return standing, err
}

const insertResumption = `
INSERT INTO resumptions VALUES ($1, $2, $3)
ON CONFLICT (after_block) DO UPDATE SET lost_block = $2, lost_id = $3 WHERE $2 > 0`

// AddResumption stores a resumption for the executor to record.
func (s *Store) AddResumption(ctx context.Context, r system.Resumption) error {
	_, err := s.reserved.Exec(ctx, insertResumption, r.AfterBlock, r.LostBlock, r.LostID[:])
	return err
}

// PostponeResumption moves a restore's resumption past the blocks that an import adds to the copy.
func (s *Store) PostponeResumption(ctx context.Context, after, to int64) error {
	const postpone = `UPDATE resumptions SET after_block = $2 WHERE after_block = $1 AND lost_block = 0`
	_, err := s.reserved.Exec(ctx, postpone, after, to)
	return err
}

// Resumptions lists them all, recorded or not, oldest first.
func (s *Store) Resumptions(ctx context.Context) ([]system.Resumption, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT after_block, lost_block, lost_id FROM resumptions ORDER BY after_block`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r system.Resumption, err error) {
		err = row.Scan(&r.AfterBlock, &r.LostBlock, (*hashColumn)(&r.LostID))
		return r, err
	})
}
