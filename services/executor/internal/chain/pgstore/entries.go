package pgstore

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// parts says how much of a transaction a reader needs.
type parts int

const (
	receiptsOnly parts = iota
	withBodies
	withBlockTimes // for readFramesAt
)

// visitor is given each transaction that is read, and may keep it. It must not use the connection that is
// being read. Its error ends the read.
type visitor func(chain.Committed) error

// borrowed scans a bytea without a copy. The bytes last until the next row.
func borrowed(into *[]byte) *pgtype.DriverBytes { return (*pgtype.DriverBytes)(into) }

const selectFramesBetween = `
SELECT first, block_num, packed FROM frames
WHERE first >= (SELECT max(first) FROM frames WHERE first <= $1) AND first < $2 ORDER BY first`

// readFramesBetween visits the transactions from a position up to another, which is left out, in order.
func readFramesBetween(ctx context.Context, db querier, from, to int64, want parts, visit visitor) error {
	if from >= to {
		return nil
	}
	rows, _ := db.Query(ctx, selectFramesBetween, max(from, 0), to)
	current := openFrame{Reader: frame.NewReader()}
	defer current.Close()
	var packed []byte
	_, err := pgx.ForEachRow(rows, []any{&current.first, &current.blockNum, borrowed(&packed)}, func() error {
		err := current.open(packed)
		for position := max(from, current.first); err == nil && position < to && current.holds(position); position++ {
			err = visit(current.at(position, want))
		}
		return err
	})
	return translate(err)
}

// A frame or a time is left out where the row before had it too. A lateral join keeps the order of the positions.
// The rows end once their frames fill a page, since Postgres sends all of them even to a reader that has stopped.
const selectFramesAt = `
SELECT place, bytes, first, block_num, packed, block_time FROM (
    SELECT place, sum(length(packed)) OVER so_far AS bytes, length(packed), first, block_num,
           CASE WHEN first = lag(first) OVER so_far THEN NULL ELSE packed END AS packed,
           CASE WHEN $2 AND block_num IS DISTINCT FROM lag(block_num) OVER so_far
                THEN (SELECT block_time FROM blocks WHERE blocks.block_num = frame.block_num) END AS block_time
    FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (position, place),
    LATERAL (SELECT first, block_num, packed FROM frames WHERE first <= position ORDER BY first DESC LIMIT 1) frame
    WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)) found
WHERE bytes - length < $3::bigint`

// readFramesAt visits the transactions at some positions, in the order given, with one query unless they are large.
// It passes over a position that no block holds.
func readFramesAt(ctx context.Context, db querier, positions []int64, want parts, visit visitor) error {
	current := openFrame{Reader: frame.NewReader()}
	defer current.Close()
	for len(positions) > 0 {
		var place, bytes int64
		var packed []byte
		var blockTime pgtype.Timestamptz
		rows, _ := db.Query(ctx, selectFramesAt, positions, want == withBlockTimes, maxPageBytes)
		columns := []any{&place, &bytes, &current.first, &current.blockNum, borrowed(&packed), &blockTime}
		_, err := pgx.ForEachRow(rows, columns, func() error {
			if blockTime.Valid {
				current.blockTime = blockTime.Time.UTC()
			}
			if packed != nil {
				if err := current.open(packed); err != nil {
					return err
				}
			}
			if !current.holds(positions[place-1]) {
				return nil
			}
			return visit(current.at(positions[place-1], want))
		})
		if err != nil || bytes < maxPageBytes {
			return translate(err)
		}
		positions = positions[place:]
	}
	return nil
}

// openFrame is a row of frames that is being read.
type openFrame struct {
	*frame.Reader
	first, blockNum int64
	blockTime       time.Time
}

func (f *openFrame) open(packed []byte) error {
	if err := f.Open(packed); err != nil {
		return fmt.Errorf("position %d: %w", f.first, err)
	}
	return nil
}

func (f *openFrame) holds(position int64) bool {
	return position >= f.first && position-f.first < int64(f.Len())
}

func (f *openFrame) at(position int64, want parts) chain.Committed {
	entry := f.Entry(int(position-f.first), want == withBodies)
	return chain.Committed{
		Position: position, BlockNum: f.blockNum, BlockTime: f.blockTime, Leaf: entry.Receipt, Body: entry.Body,
	}
}

// frameRows are new rows of frames, by column.
type frameRows struct {
	firsts, blockNums              []int64
	leafHashes, packed, identities [][]byte
}

// add packs the entries of one block. It asks identify for the large ones, by their positions.
func (f *frameRows) add(
	packer *frame.Packer, blockNum, first int64, entries []ledger.Entry, identify func(position int64) identity,
) {
	for _, packed := range packer.Pack(entries) {
		leafHash, large := storedLeafHash(entries[0]), identity(nil)
		if leafHash != nil {
			large = identify(first)
		}
		f.firsts, f.blockNums = append(f.firsts, first), append(f.blockNums, blockNum)
		f.leafHashes, f.identities = append(f.leafHashes, leafHash), append(f.identities, large)
		f.packed = append(f.packed, packed.Bytes)
		first, entries = first+int64(packed.Count), entries[packed.Count:]
	}
}

// storedLeafHash returns the column leaf_hash for a frame's first entry.
func storedLeafHash(entry ledger.Entry) []byte {
	if len(entry.Body)+len(entry.Receipt) <= frame.MaxUnpackedBytes {
		return nil
	}
	hash := tlog.RecordHash(entry.Receipt)
	return hash[:]
}
