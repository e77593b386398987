package pgstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

const insertParts = `
INSERT INTO parts SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::integer[]), unnest($4::bytea[])`

func packParts(block *chain.Block) []frame.PartsRow {
	var packer frame.PartsPacker
	for i := range block.Entries {
		packer.Add(block.First+int64(i), block.Entries[i].Receipt.Parts)
	}
	return packer.Rows()
}

func writeParts(tx *pipeline, rows []frame.PartsRow) {
	if len(rows) == 0 {
		return
	}
	firsts, lasts := make([]int64, len(rows)), make([]int64, len(rows))
	sizes, packed := make([]int32, len(rows)), make([][]byte, len(rows))
	for i, row := range rows {
		firsts[i], lasts[i], sizes[i], packed[i] = row.First, row.Last, int32(row.SizeBytes), row.Packed
	}
	tx.Queue(insertParts, firsts, lasts, sizes, packed)
}

// This is selectFramesAt for parts. A position without parts has a row without any.
const selectPartsAt = `
SELECT first, packed FROM (
    SELECT first, size_bytes, sum(size_bytes) OVER so_far AS bytes,
           CASE WHEN first = lag(first) OVER so_far THEN NULL ELSE packed END AS packed
    FROM (SELECT first, coalesce(size_bytes, 0) AS size_bytes, packed FROM unnest($1::bigint[]) AS position
          LEFT JOIN LATERAL (SELECT * FROM parts WHERE first <= position ORDER BY first DESC LIMIT 1) nearest
          ON last >= position) wanted
    WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) found
WHERE bytes - size_bytes < $2::bigint`

// readParts returns the parts at the first of some positions: at least one, and as many as fill a page.
func readParts(ctx context.Context, db querier, positions []int64) (found []ledger.Parts, err error) {
	wanted := make(map[int64]bool, len(positions))
	for _, position := range positions {
		wanted[position] = true
	}
	var first *int64
	var packed []byte
	var inRow map[int64]ledger.Parts
	rows, _ := db.Query(ctx, selectPartsAt, positions, 2*maxPageBytes)
	_, err = pgx.ForEachRow(rows, []any{&first, borrowed(&packed)}, func() (err error) {
		if packed != nil {
			inRow, err = frame.UnpackParts(*first, packed, func(position int64) bool { return wanted[position] })
		}
		if err != nil {
			return fmt.Errorf("position %d: %w", *first, err)
		}
		found = append(found, inRow[positions[len(found)]])
		return nil
	})
	return found, translate(err)
}

// partsQueue stands between a read of frames and its visitor. From the first sealed transaction on it keeps what
// is read, since the parts can be fetched only once the connection is free.
type partsQueue struct {
	visit   visitor
	waiting []chain.Committed
	bytes   int
}

// errQueueFull interrupts a read of frames, which goes on after the queue's last transaction.
var errQueueFull = errors.New("enough transactions wait for their parts")

func (q *partsQueue) take(c chain.Committed) error {
	if len(q.waiting) == 0 && !ledger.IsSealedLeaf(c.Leaf) {
		return q.visit(c)
	}
	q.waiting, q.bytes = append(q.waiting, c), q.bytes+len(c.Leaf)+len(c.Body)
	if q.bytes >= maxPageBytes/4 {
		return errQueueFull
	}
	return nil
}

// flush visits the waiting transactions, each with its parts.
func (q *partsQueue) flush(ctx context.Context, db querier) (err error) {
	var sealed []int64
	for _, c := range q.waiting {
		if ledger.IsSealedLeaf(c.Leaf) {
			sealed = append(sealed, c.Position)
		}
	}
	var fetched []ledger.Parts
	for _, c := range q.waiting {
		if len(sealed) > 0 && sealed[0] == c.Position {
			if len(fetched) == 0 {
				if fetched, err = readParts(ctx, db, sealed); err != nil {
					return err
				}
			}
			c.Parts, fetched, sealed = fetched[0], fetched[1:], sealed[1:]
		}
		if err := q.visit(c); err != nil {
			return err
		}
	}
	return nil
}

// readBetween is readFramesBetween with each transaction's parts.
func readBetween(ctx context.Context, db querier, from, to int64, want parts, visit visitor) error {
	for {
		queue := partsQueue{visit: visit}
		ended := readFramesBetween(ctx, db, from, to, want, queue.take)
		if ended != nil && !errors.Is(ended, errQueueFull) {
			return ended
		}
		if err := queue.flush(ctx, db); err != nil || ended == nil {
			return err
		}
		from = queue.waiting[len(queue.waiting)-1].Position + 1
	}
}

// readAt is readFramesAt with each transaction's parts.
func readAt(ctx context.Context, db querier, positions []int64, want parts, visit visitor) error {
	for {
		queue := partsQueue{visit: visit}
		ended := readFramesAt(ctx, db, positions, want, queue.take)
		if ended != nil && !errors.Is(ended, errQueueFull) {
			return ended
		}
		if err := queue.flush(ctx, db); err != nil || ended == nil {
			return err
		}
		positions = positions[slices.Index(positions, queue.waiting[len(queue.waiting)-1].Position)+1:]
	}
}

// AttachParts gives entries from a position on the parts that the snapshot holds of them.
func (in *Inspection) AttachParts(ctx context.Context, first int64, entries []ledger.Entry) error {
	queue := partsQueue{visit: func(c chain.Committed) error {
		entries[c.Position-first].Parts = c.Parts
		return nil
	}}
	for i, entry := range entries {
		queue.waiting = append(queue.waiting, chain.Committed{Position: first + int64(i), Leaf: entry.Receipt})
	}
	return queue.flush(ctx, in.holder)
}
