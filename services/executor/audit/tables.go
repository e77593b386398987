package audit

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
)

// compareTables checks that the rows of a block which has passed are those that committing it writes.
func (v *verifier) compareTables(block *chain.Block, row *pgstore.BlockRow, stored []*pgstore.TransactionRow) error {
	var sizeBytes int64
	for i := range block.Entries {
		entry := &block.Entries[i]
		sizeBytes += int64(entry.SizeBytes())
		if wrong := compareTransaction(block.Num, entry, stored[i]); wrong != "" {
			return &Fault{Block: block.Num, Transaction: entry.Receipt.ID, Reason: wrong}
		}
	}
	switch {
	case row.SizeBytes != sizeBytes:
		return fault(block.Num, "size_bytes is %d in the table blocks, but it has %d", row.SizeBytes, sizeBytes)
	case !bytes.Equal(row.LogHashes, block.LogHashes):
		return fault(block.Num, "log_hashes in the table blocks are not those of its receipts")
	}
	return nil
}

func compareTransaction(blockNum int64, entry *chain.Entry, row *pgstore.TransactionRow) string {
	var nonce []byte
	if entry.Transaction.Signature != nil {
		key := entry.Transaction.NonceKey()
		nonce = key[:]
	}
	if row.BlockNum == blockNum && row.Sender == entry.Receipt.Sender && bytes.Equal(row.ID, entry.Receipt.ID[:]) &&
		bytes.Equal(row.Nonce, nonce) {
		return ""
	}
	return cmp.Or(
		check.Values("block_num", fmt.Sprint(row.BlockNum), fmt.Sprint(blockNum)),
		check.Values("sender", row.Sender, entry.Receipt.Sender),
		check.Values("id", fmt.Sprintf("%x", row.ID), entry.Receipt.ID.String()),
		check.Values("nonce", fmt.Sprintf("'%x'", row.Nonce), fmt.Sprintf("'%x'", nonce)),
	).Between("in the table transactions", "in the block")
}
