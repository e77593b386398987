package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Transaction implements chain.Store.
func (s *Store) Transaction(ctx context.Context, id ledger.Hash) (*chain.Committed, error) {
	var c chain.Committed
	row := s.Pool.QueryRow(ctx, `SELECT position, block_num, receipt, body FROM transactions WHERE id = $1`, id[:])
	return orNil(&c, row.Scan(&c.Position, &c.BlockNum, &c.Leaf, &c.Body))
}

// ReceiptBefore implements state.Database.
func (s *Store) ReceiptBefore(ctx context.Context, id ledger.Hash, size int64) (*ledger.Receipt, error) {
	found, err := s.Transaction(ctx, id)
	if err != nil || found == nil || found.Position >= size {
		return nil, err
	}
	return ledger.DecodeReceipt(found.Leaf)
}

// Selection narrows a list of transactions. An empty member does not.
type Selection struct{ Sender, Contract string }

const (
	listAll = `
SELECT position, block_num, receipt FROM transactions WHERE position < $1 ORDER BY position DESC LIMIT $2`

	// Only the index by sender fits these row comparisons. The planner might otherwise walk all positions.
	listBySender = `
SELECT position, block_num, receipt FROM transactions WHERE sender >= $3 AND (sender, position) < ($3, $1)
ORDER BY sender DESC, position DESC LIMIT $2`

	// The order of the outer scan is kept, so no more than a page is read.
	listByContract = `
SELECT found.* FROM (SELECT positions FROM contract_activity WHERE contract = $3 AND first < $1
    ORDER BY first DESC) activity,
LATERAL (SELECT position, block_num, receipt FROM transactions
         WHERE position < $1 AND position = ANY(positions) AND $4 IN ('', sender)
         ORDER BY position DESC) found LIMIT $2`
)

// Transactions returns a page of those below a position, newest first.
func (s *Store) Transactions(
	ctx context.Context, only Selection, before int64, limit int,
) ([]chain.Committed, bool, error) {
	var rows pgx.Rows
	switch {
	case only.Contract != "":
		rows, _ = s.Pool.Query(ctx, listByContract, before, limit+1, only.Contract, only.Sender)
	case only.Sender != "":
		rows, _ = s.Pool.Query(ctx, listBySender, before, limit+1, only.Sender)
	default:
		rows, _ = s.Pool.Query(ctx, listAll, before, limit+1)
	}
	return page(rows, limit, func(rows pgx.Rows) (chain.Committed, error) {
		var c chain.Committed
		err := rows.Scan(&c.Position, &c.BlockNum, &c.Leaf)
		return c, err
	})
}
