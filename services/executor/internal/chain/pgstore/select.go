package pgstore

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// Selection narrows a list of transactions. An empty member does not.
type Selection struct {
	Sender, Party string
	// Contract and Action may be met by different actions of a transaction.
	Contract, Action string
	Status           ledger.Status
	// From is the oldest position that is wanted.
	From int64
}

func (only Selection) query(before int64) index.Query {
	query := index.Query{From: only.From, Before: before}
	require := func(value string, anyOf ...index.Term) {
		if value != "" {
			query.All = append(query.All, anyOf)
		}
	}
	// Those that are likely to be rare come first.
	require(only.Sender, index.BySender(only.Sender))
	require(only.Party, index.ByParty(only.Party)...)
	if only.Status == ledger.StatusExecuted {
		query.None = []index.Term{index.ByStatus(ledger.StatusFailed), index.ByStatus(ledger.StatusAborted)}
	} else {
		require(string(only.Status), index.ByStatus(only.Status))
	}
	require(only.Action, index.ByAction(only.Action))
	require(only.Contract, index.ByContract(only.Contract))
	return query
}

// Transactions returns a page of those below a position, newest first. The next page begins below the position
// next, unless that is 0. A page may be short or empty although more follow.
func (s *Store) Transactions(
	ctx context.Context, only Selection, before int64, limit int,
) (found []chain.Committed, next int64, err error) {
	positions, next, err := s.selectPositions(ctx, only.query(before), limit+1)
	if err != nil {
		return nil, 0, err
	}
	wanted := positions[:min(limit, len(positions))]
	found = make([]chain.Committed, 0, len(wanted))
	err = s.readPage(ctx, wanted, receiptsOnly, func(c chain.Committed) (int, error) {
		found = append(found, c)
		return len(c.Leaf) + c.Parts.SizeBytes(), nil
	})
	if err == nil && len(found) < len(positions) {
		next = found[len(found)-1].Position
	}
	return found, next, err
}

func (s *Store) selectPositions(
	ctx context.Context, query index.Query, limit int,
) (positions []int64, next int64, err error) {
	if len(query.All)+len(query.None) > 0 {
		return s.Index.Select(ctx, query, limit)
	}
	var size int64
	err = s.Pool.QueryRow(ctx, selectSize).Scan(&size)
	for position := min(query.Before, size) - 1; position >= query.From && len(positions) < limit; position-- {
		positions = append(positions, position)
	}
	return positions, 0, translate(err)
}

// Block time never goes back, so a binary search needs no index that every commit would have to write.
const selectSizeBefore = `
WITH RECURSIVE search (low, high) AS (
    SELECT 0::bigint, coalesce(max(block_num), 0) FROM blocks
  UNION ALL
    SELECT CASE WHEN early THEN middle ELSE low END, CASE WHEN early THEN high ELSE middle - 1 END
    FROM search, LATERAL (
        SELECT block_num AS middle, block_time < $1 AS early FROM blocks
        WHERE block_num = (low + high + 1) / 2 LIMIT 1) probe
    WHERE low < high)
SELECT coalesce((SELECT size FROM blocks WHERE block_num = (SELECT max(low) FROM search)), 0)`

// SizeBefore counts the transactions in the blocks that are earlier than a time.
func (s *Store) SizeBefore(ctx context.Context, limit time.Time) (size int64, err error) {
	// Postgres keeps microseconds, as block times do.
	limit = limit.Add(time.Microsecond - 1).Truncate(time.Microsecond)
	err = s.Pool.QueryRow(ctx, selectSizeBefore, limit).Scan(&size)
	return size, translate(err)
}
