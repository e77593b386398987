package pgstore

import (
	"context"
	"slices"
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
	// Viewer is who asks. A sealed part puts a transaction in Party's statement only for those who see that part.
	Viewer ledger.Viewer
}

func (only Selection) seesAllOfParty() bool { return only.Viewer.Sees(ledger.Audience(only.Party)) }

func (only Selection) query(before int64) index.Query {
	query := index.Query{From: only.From, Before: before}
	require := func(value string, anyOf ...index.Term) {
		if value != "" {
			query.All = append(query.All, anyOf)
		}
	}
	// Those that are likely to be rare come first.
	require(only.Sender, index.BySender(only.Sender))
	party := index.ByParty(only.Party)
	if only.seesAllOfParty() {
		party = append(party, index.ByAudience(only.Party))
	}
	require(only.Party, party...)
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
	if err == nil && !only.seesAllOfParty() && len(only.Viewer.Names) > 0 {
		var shared []int64
		only.From = max(only.From, next)
		shared, err = s.sharedPositions(ctx, only, before, limit+1)
		positions = slices.Compact(slices.Sorted(slices.Values(append(positions, shared...))))
		slices.Reverse(positions)
	}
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

// sharedPositions finds the transactions with a sealed part that is for both the viewer and the party. It never
// stops early, since the place would tell of the party's other business.
func (s *Store) sharedPositions(
	ctx context.Context, only Selection, before int64, limit int,
) (shared []int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, chain.MaxHiddenSearch)
	defer cancel()
	party, own := only.Party, []index.Term{}
	for _, name := range only.Viewer.Names {
		own = append(own, index.ByAudience(name))
	}
	own = slices.CompactFunc(own, slices.Equal)
	// Most parties have no sealed part, and one seek shows that.
	if found, err := s.Index.Find(ctx, index.ByAudience(party), before, 1); err != nil || len(found) == 0 {
		return nil, err
	}
	only.Party = ""
	query := only.query(before)
	query.All = append([][]index.Term{own, {index.ByAudience(party)}}, query.All...)
	for query.Before > query.From && len(shared) < limit && err == nil {
		var candidates []int64
		candidates, query.Before, err = s.Index.Select(ctx, query, limit)
		if err != nil {
			break
		}
		err = s.readAll(ctx, candidates, receiptsOnly, func(c chain.Committed) error {
			for audience := range c.Parts.Audiences() {
				if audience.Has(party) && only.Viewer.Sees(audience) {
					shared = append(shared, c.Position)
					break
				}
			}
			return nil
		})
	}
	return shared, chain.SearchError(ctx, err)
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
