package pgstore

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

// storedLevel is the lowest level of the Merkle log that is stored. A hash below it is computed from its receipts,
// which lie in one group of groupSize. The stored hashes are so a log of their own, whose leaves are the groups.
const (
	storedLevel = 4
	groupSize   = 1 << storedLevel
)

// storedHashes returns the column log_hashes, given all hashes that ledger.Log.Append made from a position on.
func storedHashes(first int64, all []byte) []byte {
	stored := []byte{}
	for position := first; len(all) > 0; position++ {
		made := min(len(all), (1+bits.TrailingZeros64(^uint64(position)))*tlog.HashSize)
		stored, all = append(stored, all[min(made, storedLevel*tlog.HashSize):made]...), all[made:]
	}
	return stored
}

// A stored hash lies in the block of the leaf that completed it. Before a block lie two hashes for
// each whole group, less one for each bit that is set in their count.
const selectLogHashes = `
SELECT (SELECT substring(log_hashes FROM ((index - (2 * (first / 16) -
            length(replace((first / 16)::bit(64)::text, '0', '')))) * 32 + 1)::int FOR 32)
        FROM blocks WHERE first <= leaf ORDER BY first DESC LIMIT 1)
FROM unnest($1::bigint[], $2::bigint[]) AS wanted (leaf, index)`

const selectLeaves = `
SELECT first, leaf_hash, CASE WHEN leaf_hash IS NULL THEN packed END FROM frames
WHERE first >= (SELECT max(first) FROM frames WHERE first <= $1) AND first < $2`

// Hashes implements chain.Store.
func (s *Store) Hashes(ctx context.Context) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes, err := s.readHashes(ctx, indexes)
		if err != nil {
			return nil, fmt.Errorf("read the Merkle log: %w", translate(err))
		}
		return hashes, nil
	})
}

func (s *Store) readHashes(ctx context.Context, indexes []int64) ([]tlog.Hash, error) {
	var lastLeaves, storedIndexes []int64
	groupEnds := map[int64]int64{}
	for _, index := range indexes {
		level, n := tlog.SplitStoredHashIndex(index)
		if end := (n + 1) << level; level < storedLevel {
			group := (end - 1) / groupSize
			groupEnds[group] = max(groupEnds[group], end)
		} else {
			lastLeaves = append(lastLeaves, end-1)
			storedIndexes = append(storedIndexes, tlog.StoredHashIndex(level-storedLevel, n))
		}
	}
	var stored []tlog.Hash
	batch, leaves := &pgx.Batch{}, leafHashes{}
	batch.Queue(selectLogHashes, lastLeaves, storedIndexes).Query(func(rows pgx.Rows) (err error) {
		stored, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (hash tlog.Hash, err error) {
			err = row.Scan((*hashColumn)(&hash))
			return hash, err
		})
		return err
	})
	for _, group := range slices.Sorted(maps.Keys(groupEnds)) {
		from, to := group*groupSize, groupEnds[group]
		batch.Queue(selectLeaves, from, to).Query(func(rows pgx.Rows) error { return leaves.read(rows, from, to) })
	}
	if err := s.Pool.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		if level, n := tlog.SplitStoredHashIndex(index); level < storedLevel {
			hashes[i] = leaves.node(level, n)
		} else {
			hashes[i], stored = stored[0], stored[1:]
		}
	}
	return hashes, nil
}

// leafHashes are by position.
type leafHashes map[int64]tlog.Hash

// read adds the hashes from a position up to another, from rows of selectLeaves.
func (l leafHashes) read(rows pgx.Rows, from, to int64) error {
	current := openFrame{Reader: frame.NewReader()}
	defer current.Close()
	var hash, packed []byte
	_, err := pgx.ForEachRow(rows, []any{&current.first, borrowed(&hash), borrowed(&packed)}, func() error {
		if len(hash) == tlog.HashSize {
			l[current.first] = tlog.Hash(hash)
			return nil
		}
		err := current.open(packed)
		for position := max(from, current.first); position < to && current.holds(position); position++ {
			l[position] = tlog.RecordHash(current.at(position, receiptsOnly).Leaf)
		}
		return err
	})
	for position := from; err == nil && position < to; position++ {
		if _, found := l[position]; !found {
			return fmt.Errorf("no frame holds position %d", position)
		}
	}
	return err
}

func (l leafHashes) node(level int, n int64) tlog.Hash {
	if level == 0 {
		return l[n]
	}
	return tlog.NodeHash(l.node(level-1, 2*n), l.node(level-1, 2*n+1))
}
