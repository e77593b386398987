package pgstore

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// TimeAt implements chain.Store.
func (s *Store) TimeAt(ctx context.Context, position int64) (time.Time, error) {
	var leaf []byte
	if err := s.Pool.QueryRow(ctx, `SELECT receipt FROM transactions WHERE position = $1`, position).
		Scan(&leaf); err != nil {
		return time.Time{}, translate(err)
	}
	receipt, err := ledger.DecodeReceipt(leaf)
	if err != nil {
		return time.Time{}, err
	}
	return receipt.Time, nil
}
