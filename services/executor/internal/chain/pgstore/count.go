package pgstore

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

const countRange = `SELECT count(*) FROM state WHERE contract = $1 AND key >= $2 AND key < $3`

// Count returns how many keys of the newest state lie in a range.
func (s *Store) Count(ctx context.Context, keys ledger.Range) (count int64, err error) {
	start, end := bounds(keys)
	err = s.Pool.QueryRow(ctx, countRange, keys.Contract, start, end).Scan(&count)
	return count, err
}
