package pgstore

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
)

const countRange = `
SELECT count(*) FROM (SELECT FROM state WHERE contract = $1 AND key >= $2 AND key < $3 LIMIT $4) counted`

// Count returns how many keys of the newest state lie in a range, up to a limit.
func (s *Store) Count(ctx context.Context, keys ledger.Range, limit int) (count int64, err error) {
	start, end := bounds(keys)
	err = s.Pool.QueryRow(ctx, countRange, keys.Contract, start, end, limit).Scan(&count)
	return count, err
}
