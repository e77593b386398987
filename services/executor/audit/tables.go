package audit

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// readEntries fills a block, whose header has passed, from the next frames.
func (v *verifier) readEntries(block *ledger.Block) error {
	for position := block.First; position < block.Size; position = block.First + int64(len(block.Entries)) {
		row, err := v.frames.takeIf(func(row *pgstore.FrameRow) bool { return row.First == position })
		switch {
		case err != nil:
			return err
		case row == nil:
			return fault(block.Num, "the table frames lacks its row for position %d", position)
		case row.Err != nil:
			return fault(block.Num, "%v", row.Err)
		case row.BlockNum != block.Num:
			return fault(block.Num, "block_num is %d in the table frames, at position %d", row.BlockNum, position)
		case position+int64(len(row.Entries)) > block.Size:
			return fault(block.Num, "its frame at position %d goes past its end", position)
		}
		block.Entries = append(block.Entries, row.Entries...)
	}
	return nil
}

// readParts gives a block its sealed parts. Only those of a recorded gap may be missing.
func (v *verifier) readParts(ctx context.Context, block *ledger.Block) error {
	if err := v.db.AttachParts(ctx, block.First, block.Entries); errors.Is(err, frame.ErrPartsDamaged) {
		return fault(block.Num, "the table parts: %v", err)
	} else if err != nil {
		return err
	}
	for _, entry := range block.Entries {
		if !ledger.IsSealedLeaf(entry.Receipt) || !entry.Parts.HasHidden() {
			continue
		}
		receipt, err := ledger.DecodeReceipt(entry.Receipt)
		if err == nil && !slices.ContainsFunc(ledger.Sealers(receipt.SealedBy), func(name string) bool {
			gap, recorded := v.gaps[name]
			return recorded && gap.BlockNum <= block.Num
		}) {
			return &Fault{Block: block.Num, Transaction: receipt.ID, Reason: "the table parts lacks its sealed parts"}
		}
	}
	return nil
}

// compareRow checks that the row of a block which has passed is the one that committing it writes.
func compareRow(block *chain.Block, row *pgstore.BlockRow) error {
	want := pgstore.Derive(block)
	switch {
	case row.SizeBytes != want.SizeBytes:
		return fault(block.Num, "size_bytes is %d in the table blocks, but it has %d", row.SizeBytes, want.SizeBytes)
	case !bytes.Equal(row.LogHashes, want.LogHashes):
		return fault(block.Num, "log_hashes in the table blocks are not those of its receipts")
	case !bytes.Equal(row.Nonces, want.Nonces):
		return fault(block.Num, "nonces in the table blocks are not those of its transactions")
	}
	return nil
}
