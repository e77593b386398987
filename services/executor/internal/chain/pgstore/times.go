package pgstore

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// TimeAt implements chain.Store.
func (s *Store) TimeAt(ctx context.Context, position int64) (time.Time, error) {
	var leaf []byte
	if err := readFramesBetween(ctx, s.Pool, position, position+1, receiptsOnly, func(c chain.Committed) error {
		leaf = c.Leaf
		return nil
	}); err != nil {
		return time.Time{}, err
	}
	receipt, err := ledger.DecodeReceipt(leaf)
	if err != nil {
		return time.Time{}, err
	}
	return receipt.Time, nil
}
