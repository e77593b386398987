package pgstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

// FrameRow is a row of frames, unpacked. Err says why Entries cannot be what the row holds.
type FrameRow struct {
	First, BlockNum int64
	Entries         []ledger.Entry
	Err             error
}

// FrameRows scans the frames in order.
func (in *Inspection) FrameRows(ctx context.Context) iter.Seq2[FrameRow, error] {
	const query = `SELECT first, block_num, leaf_hash, identity, packed FROM frames ORDER BY first`
	return scan(ctx, in, query, func(rows pgx.Rows) (row FrameRow, err error) {
		var leafHash, large, packed []byte
		if err := rows.Scan(&row.First, &row.BlockNum, &leafHash, &large, borrowed(&packed)); err != nil {
			return row, err
		}
		row.Entries, err = unpackRow(leafHash, large, packed)
		if err != nil {
			row.Err = fmt.Errorf("position %d of the table frames: %w", row.First, err)
		}
		return row, nil
	})
}

func unpackRow(leafHash, large, packed []byte) (entries []ledger.Entry, err error) {
	reader := frame.NewReader()
	defer reader.Close()
	if err := reader.Open(packed); err != nil {
		return nil, err
	}
	for i := range reader.Len() {
		entries = append(entries, reader.Entry(i, true))
	}
	want := storedLeafHash(entries[0])
	if !bytes.Equal(leafHash, want) || (leafHash == nil) != (want == nil) || want != nil && len(entries) > 1 {
		return nil, errors.New("leaf_hash is not that of its receipt")
	}
	var wantLarge identity
	if want != nil {
		tx, _, err := entries[0].Open()
		if err != nil {
			return nil, err
		}
		wantLarge = identityOf(tx)
		if tx.Body == "" && identity(large).isSigned() { // its nonce is among its parts
			wantLarge = append(wantLarge, large[idBytes:]...)
		}
	}
	if !bytes.Equal(large, wantLarge) || (large == nil) != (wantLarge == nil) {
		return nil, errors.New("identity is not that of its transaction")
	}
	return entries, nil
}
