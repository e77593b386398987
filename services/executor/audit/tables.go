package audit

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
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
		wrong := compareTransaction(block.Num, entry, stored[i])
		if wrong == "" {
			var err error
			wrong, err = v.compareHistory(block.Num, stored[i].Position, entry.Receipt.Writes)
			if err != nil {
				return err
			}
		}
		if wrong != "" {
			return &Fault{Block: block.Num, Transaction: entry.Receipt.ID, Reason: wrong}
		}
	}
	switch {
	case row.SizeBytes != sizeBytes:
		return fault(block.Num, "size_bytes is %d in the table blocks, but it has %d", row.SizeBytes, sizeBytes)
	case !bytes.Equal(row.LogHashes, block.LogHashes):
		return fault(block.Num, "log_hashes in the table blocks are not those of its receipts")
	}
	return v.compareActivity(block)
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

// compareHistory says how the history's rows up to a position differ from that receipt's writes.
func (v *verifier) compareHistory(blockNum, position int64, writes []ledger.Write) (string, error) {
	const notWritten = "not written"
	differs := func(key ledger.Key, inTable, inBlock string) (string, error) {
		return check.Values("key "+key.String(), inTable, inBlock).Between("in the table history", "in the block"), nil
	}
	for ; ; writes = writes[1:] {
		row, err := v.history.takeIf(func(row *pgstore.KeyRow) bool { return row.Position <= position })
		if err != nil || row == nil && len(writes) == 0 {
			return "", err
		}
		if row != nil && (len(writes) == 0 || row.Position < position || row.Compare(writes[0].Key) < 0) {
			return differs(row.Key, revision(row.Value, row.BlockNum), notWritten)
		}
		write := writes[0]
		if jsonx.IsNull(write.Value) {
			write.Value = nil
		}
		if row == nil || row.Key != write.Key {
			return differs(write.Key, notWritten, revision(write.Value, blockNum))
		}
		if row.BlockNum != blockNum || !bytes.Equal(row.Value, write.Value) ||
			(row.Value == nil) != (write.Value == nil) {
			return differs(write.Key, revision(row.Value, row.BlockNum), revision(write.Value, blockNum))
		}
	}
}

func revision(value []byte, blockNum int64) string {
	if value == nil {
		return fmt.Sprintf("deleted by block %d", blockNum)
	}
	return fmt.Sprintf("%s (block %d)", value, blockNum)
}

func (v *verifier) compareActivity(block *chain.Block) error {
	var inTable, inBlock []string
	activity := block.Activity()
	for _, name := range slices.Sorted(maps.Keys(activity)) {
		positions := strings.ReplaceAll(strings.Trim(fmt.Sprint(activity[name]), "[]"), " ", ",")
		inBlock = append(inBlock, fmt.Sprintf("(%s %d {%s})", name, block.First, positions))
	}
	for len(inTable) <= len(inBlock) {
		row, err := v.activity.takeIf(func(row *pgstore.ActivityRow) bool { return row.First < block.Size })
		if err != nil {
			return err
		}
		if row == nil {
			break
		}
		inTable = append(inTable, fmt.Sprintf("(%s %d %s)", row.Contract, row.First, row.Positions))
	}
	if d := check.Values("the contracts' activity", fmt.Sprint(inTable), fmt.Sprint(inBlock)); d != nil {
		return fault(block.Num, "%s", d.Between("in the table contract_activity", "in the block"))
	}
	return nil
}
