package pgstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// History implements chain.Store.
func (s *Store) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]chain.Revision, bool, error) {
	postings, err := s.Index.Find(ctx, index.ByKey(key), before, limit+1)
	if err != nil {
		return nil, false, err
	}
	revisions, err := s.revisionsOf(ctx, key, postings[:min(limit, len(postings))])
	return revisions, len(revisions) < len(postings), err
}

// Revisions implements state.Database.
func (s *Store) Revisions(
	ctx context.Context, key ledger.Key, before int64, limit int,
) (page []contract.Revision, _ error) {
	for len(page) < limit { // a posting may be of a sealed write
		wanted := limit - len(page)
		postings, err := s.Index.Find(ctx, index.ByKey(key), before, wanted)
		if err != nil || len(postings) == 0 {
			return page, err
		}
		err = s.readAll(ctx, positionsOf(postings), receiptsOnly, func(c chain.Committed) (err error) {
			page, err = contract.AppendRevision(page, key, c.Position, c.Leaf)
			return err
		})
		if err != nil || len(postings) < wanted {
			return page, err
		}
		before = postings[wanted-1].Position
	}
	return page, nil
}

// revisionsOf reads a key's postings in order, until they fill a page.
func (s *Store) revisionsOf(ctx context.Context, key ledger.Key, postings []index.Posting) ([]chain.Revision, error) {
	revisions := make([]chain.Revision, 0, len(postings))
	err := s.readPage(ctx, positionsOf(postings), withBlockTimes, func(c chain.Committed) (int, error) {
		posting := postings[len(revisions) : len(revisions)+1]
		id, err := idOf(c.Leaf)
		write := ledger.Write{Value: valueOf(posting[0])}
		if err == nil && (posting[0].Value == nil || c.Parts != nil) {
			var writes []ledger.Write
			writes, err = writesOf(c)
			if err == nil {
				write, err = findWrite(writes, key, c.Parts)
			}
		}
		revision := chain.Revision{BlockNum: c.BlockNum, BlockTime: c.BlockTime, Position: c.Position, ID: id}
		revisions = append(revisions, revision.With(write))
		return len(c.Leaf) + c.Parts.SizeBytes(), err // a small value may cost a large receipt
	})
	return revisions, err
}

// valueOf is nil where the key does not exist.
func valueOf(posting index.Posting) jsonx.Raw {
	if posting.Deletes() {
		return nil
	}
	return slices.Clone(posting.Value)
}

// writesOf returns a transaction's writes, with the sealed ones that the store holds.
func writesOf(c chain.Committed) ([]ledger.Write, error) {
	if c.Parts != nil {
		receipt, err := ledger.OpenReceipt(c.Leaf, c.Parts)
		if err != nil {
			return nil, fmt.Errorf("position %d: %w", c.Position, err)
		}
		return receipt.Writes, nil
	}
	var receipt struct {
		Writes []ledger.Write `json:"writes"`
	}
	err := jsonx.Unmarshal(c.Leaf, &receipt)
	return receipt.Writes, err
}

func findWrite(writes []ledger.Write, key ledger.Key, parts ledger.Parts) (ledger.Write, error) {
	if at, found := slices.BinarySearchFunc(writes, key, ledger.Write.Compare); found {
		return writes[at], nil
	}
	if slices.ContainsFunc(parts, func(part ledger.Part) bool { return part.Gone }) {
		// The index has yet to lose the posting.
		return ledger.Write{Key: key, Audience: ledger.Nobody, Erased: true}, nil
	}
	return ledger.Write{}, errNotInBlocks
}

// copyValues gives postings of keys the values that a transaction stored, and returns their size.
func copyValues(c chain.Committed, postings []*index.Posting) (size int, err error) {
	writes, err := writesOf(c)
	if err != nil {
		return 0, err
	}
	for _, posting := range postings {
		write, err := findWrite(writes, posting.Term.Key(), c.Parts)
		if err != nil {
			return 0, err
		}
		posting.Value = write.Stored()
		if posting.Value == nil {
			return 0, errNotInBlocks
		}
		size += len(posting.Value)
	}
	return size, nil
}

// loadValues reads the values that postings of keys do not carry. It stops with errEnough once the values
// have more than maxBytes, and then some have none.
func (s *Store) loadValues(ctx context.Context, postings []index.Posting, maxBytes int) error {
	wanting, size := map[int64][]*index.Posting{}, 0
	var positions []int64
	for i := range postings {
		posting := &postings[i]
		if posting.Position < 0 || posting.Value != nil {
			continue
		}
		if wanting[posting.Position] == nil {
			positions = append(positions, posting.Position)
		}
		wanting[posting.Position] = append(wanting[posting.Position], posting)
	}
	return s.readAll(ctx, positions, receiptsOnly, func(c chain.Committed) error {
		copied, err := copyValues(c, wanting[c.Position])
		size += copied
		if err == nil && size > maxBytes {
			return errEnough
		}
		return err
	})
}

const selectBlocksOf = `
SELECT coalesce((SELECT block_num FROM blocks WHERE first <= position ORDER BY first DESC LIMIT 1), 0)
FROM unnest($1::bigint[]) AS position`

// blocksOf returns the number of each position's block.
func (s *Store) blocksOf(ctx context.Context, positions []int64) ([]int64, error) {
	if len(positions) == 0 {
		return nil, nil
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(positions)))
	rows, _ := s.Pool.Query(ctx, selectBlocksOf, distinct)
	found, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, translate(err)
	}
	nums := make([]int64, len(positions))
	for i, position := range positions {
		at, _ := slices.BinarySearch(distinct, position)
		nums[i] = found[at]
	}
	return nums, nil
}
