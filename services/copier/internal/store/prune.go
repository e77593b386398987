package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// KeptRecords is how many of a journal's newest records stay, however old they are.
	KeptRecords = 1000
	pruneBatch  = 5000

	// Both ends of a journal are found in its index.
	prunableJournals = `
		SELECT f.num, newest.num - $2 FROM follows f,
			LATERAL (SELECT num, stored_at FROM journal WHERE follow_num = f.num ORDER BY num LIMIT 1) oldest,
			LATERAL (SELECT num FROM journal WHERE follow_num = f.num ORDER BY num DESC LIMIT 1) newest
		WHERE oldest.stored_at < now() - $1::interval AND oldest.num <= newest.num - $2`
	pruneJournal = `
		DELETE FROM journal WHERE follow_num = $1 AND stored_at < now() - $2::interval
		AND num <= least($3, (SELECT min(num) FROM journal WHERE follow_num = $1) + $4 - 1)`
)

// PruneJournals deletes the records that are older than retention. A follow's totals are kept apart
// from its journal, and so stay.
func (s *Store) PruneJournals(ctx context.Context, retention time.Duration) error {
	type journal struct{ Follow, Last int64 }
	journals, err := collect(ctx, s.pool, pgx.RowToStructByPos[journal], prunableJournals, retention, KeptRecords)
	if err != nil {
		return err
	}
	for _, j := range journals {
		for deleted := int64(pruneBatch); deleted == pruneBatch; {
			tag, err := s.pool.Exec(ctx, pruneJournal, j.Follow, retention, j.Last, pruneBatch)
			if err != nil {
				return err
			}
			deleted = tag.RowsAffected()
		}
	}
	return nil
}
