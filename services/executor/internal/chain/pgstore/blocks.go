package pgstore

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// hashColumn scans a bytea into a ledger.Hash.
type hashColumn ledger.Hash

func (h *hashColumn) ScanBytes(stored []byte) error {
	if len(stored) != len(h) {
		return fmt.Errorf("a stored hash has %d bytes", len(stored))
	}
	copy(h[:], stored)
	return nil
}

const selectHeaders = `
SELECT format, (SELECT ledger FROM head), block_num, previous, block_time, first, size, root, id, checkpoint
FROM blocks WHERE block_num < $1 ORDER BY block_num DESC LIMIT $2`

func scanHeader(rows pgx.Rows, more ...any) (*ledger.Block, error) {
	b := &ledger.Block{}
	err := rows.Scan(append([]any{
		&b.Version, &b.Ledger, &b.Num, (*hashColumn)(&b.Previous), &b.Time, &b.First, &b.Size, (*hashColumn)(&b.Root),
		(*hashColumn)(&b.ID), &b.Checkpoint,
	}, more...)...)
	b.Time = b.Time.UTC()
	return b, err
}

// Headers returns a page of the blocks below a number, newest first, without entries and votes.
func (s *Store) Headers(ctx context.Context, before int64, limit int) ([]*ledger.Block, bool, error) {
	rows, _ := s.Pool.Query(ctx, selectHeaders, before, limit+1)
	return page(rows, limit, func(rows pgx.Rows) (*ledger.Block, error) { return scanHeader(rows) })
}

// Header implements chain.Store.
func (s *Store) Header(ctx context.Context, num int64) (*ledger.Block, error) {
	found, _, err := s.Headers(ctx, min(num, math.MaxInt64-1)+1, 1)
	if err != nil || len(found) == 0 || found[0].Num != num {
		return nil, err
	}
	return found[0], nil
}

// Head implements chain.Store.
func (s *Store) Head(ctx context.Context) (*ledger.Block, error) {
	found, _, err := s.Headers(ctx, math.MaxInt64, 1)
	if err != nil || len(found) == 0 {
		return &ledger.Block{}, err
	}
	return found[0], nil
}

const selectBlocks = `
SELECT format, (SELECT ledger FROM head), block_num, previous, block_time, first, size, root, id, checkpoint, votes
FROM (
    SELECT *, sum(size_bytes) OVER (ORDER BY block_num) - size_bytes AS bytes_before
    FROM blocks WHERE block_num >= $1 ORDER BY block_num LIMIT $2) blocks
WHERE bytes_before < $3`

// Blocks implements chain.Store.
func (s *Store) Blocks(ctx context.Context, from int64, limit int) ([]*ledger.Block, error) {
	rows, _ := s.Pool.Query(ctx, selectBlocks, from, limit, maxPageBytes/4)
	blocks, _, err := page(rows, limit, func(rows pgx.Rows) (*ledger.Block, error) {
		var votes []byte
		block, err := scanHeader(rows, &votes)
		if err == nil && votes != nil {
			err = jsonx.Unmarshal(votes, &block.Votes)
		}
		return block, err
	})
	if err != nil || len(blocks) == 0 {
		return nil, err
	}
	at, partsBytes := 0, 0
	err = readBetween(ctx, s.Pool, blocks[0].First, blocks[len(blocks)-1].Size, withBodies,
		func(stored chain.Committed) error {
			for stored.Position >= blocks[at].Size {
				if at++; partsBytes >= maxPageBytes/4 { // a block's size_bytes does not count them
					return errEnough
				}
			}
			blocks[at].Entries = append(blocks[at].Entries, stored.Entry())
			partsBytes += stored.Parts.SizeBytes()
			return nil
		})
	if errors.Is(err, errEnough) {
		return blocks[:at], nil
	}
	return blocks, err
}
