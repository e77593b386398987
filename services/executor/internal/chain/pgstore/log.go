package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"
)

// A stored hash lies in the block of the leaf that completed it. Before a block lie two hashes for
// each leaf, less one for each bit that is set in their count.
const selectLogHash = `
SELECT substring(log_hashes FROM (($2 - (2 * first - length(replace(first::bit(64)::text, '0',
    '')))) * 32 + 1)::int FOR 32)
FROM blocks WHERE first <= $1 ORDER BY first DESC LIMIT 1`

// Hashes implements chain.Store.
func (s *Store) Hashes(ctx context.Context) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		batch := &pgx.Batch{}
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			batch.Queue(selectLogHash, (n+1)<<level-1, index).QueryRow(func(row pgx.Row) error {
				return row.Scan((*hashColumn)(&hashes[i]))
			})
		}
		if err := s.Pool.SendBatch(ctx, batch).Close(); err != nil {
			return nil, fmt.Errorf("read the Merkle log: %w", translate(err))
		}
		return hashes, nil
	})
}
