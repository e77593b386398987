package pgstore

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

func (w *writer) Commit(ctx context.Context, block *chain.Block) error {
	return w.transact(ctx, func(ctx context.Context, tx *pipeline) error { return writeBlock(ctx, tx, block) })
}

const moveHead = `
WITH moved AS (UPDATE head SET block_num = $1, block_id = $2 WHERE block_id = $3 RETURNING 1)
SELECT require(count(*) = 1, 'the head is not the parent of the block') FROM moved`

const insertBlock = `
INSERT INTO blocks (
    block_num, format, id, previous, block_time, first, size, root, size_bytes, checkpoint, log_hashes, votes)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`

func writeBlock(ctx context.Context, tx *pipeline, b *chain.Block) error {
	tx.Queue(moveHead, b.Num, b.ID[:], b.Previous[:])
	_, net := b.Changes()
	created := overwrite(tx, b.Num, net)

	var votes jsonx.Raw
	if len(b.Votes) > 0 {
		votes = jsonx.MustMarshal(b.Votes)
	}
	sizeBytes := 0
	for i := range b.Entries {
		sizeBytes += b.Entries[i].SizeBytes()
	}
	tx.Queue(insertBlock, b.Num, b.Version, b.ID[:], b.Previous[:], b.Time, b.First, b.Size, b.Root[:],
		sizeBytes, b.Checkpoint, b.LogHashes, []byte(votes))
	finishPending(tx, b.Entries)

	changeRows := func(changes []chain.Change) func(int, []any) []any {
		return func(i int, row []any) []any {
			c := &changes[i]
			return append(row, c.Position, b.Num, c.Contract, c.Key.Key, []byte(c.Value))
		}
	}
	if err := tx.insert(ctx, stateTable, len(created), changeRows(created)); err != nil {
		return err
	}
	return tx.insert(ctx, transactionsTable, len(b.Entries), func(i int, row []any) []any {
		entry := &b.Entries[i]
		return append(row, b.First+int64(i), b.Num, entry.Receipt.ID[:], nonceOf(entry.Transaction),
			entry.Receipt.Sender, entry.Transaction.Body, entry.Leaf)
	})
}

const lockRows = `SELECT FROM state WHERE contract = $1 AND key = ANY($2) ORDER BY key FOR UPDATE`

const updateRows = `
WITH done AS (
    UPDATE state SET value = c.value, position = c.position, block_num = $6
    FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::bigint[])
        AS c (contract, key, replaces, value, position)
    WHERE state.contract = c.contract AND state.key = c.key AND state.position = c.replaces RETURNING 1)
SELECT require(count(*) = cardinality($1), 'a row is not the version that was read') FROM done`

const deleteRows = `
WITH done AS (
    DELETE FROM state
    USING unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::bigint[])
        AS c (contract, key, replaces, value, position)
    WHERE state.contract = c.contract AND state.key = c.key AND state.position = c.replaces RETURNING 1)
SELECT require(count(*) = cardinality($1), 'a row is not the version that was read') FROM done`

// overwrite updates and deletes rows, each only if it is the version that was read. It returns the
// changes that create a row, for which the primary key makes the same check.
func overwrite(tx *pipeline, blockNum int64, net []chain.Change) (created []chain.Change) {
	var updated, deleted []chain.Change
	var locks []string
	for _, c := range net {
		if c.Contract == ledger.LocksContract {
			locks = append(locks, c.Key.Key)
		}
		switch existed := c.Replaced.Value != nil; {
		case existed && c.Value != nil:
			updated = append(updated, c)
		case existed:
			deleted = append(deleted, c)
		case c.Value != nil:
			created = append(created, c)
		}
	}
	if len(locks) > 0 {
		tx.Queue(lockRows, ledger.LocksContract, locks)
	}
	if len(updated) > 0 {
		tx.Queue(updateRows, append(columns(updated), blockNum)...)
	}
	if len(deleted) > 0 {
		tx.Queue(deleteRows, columns(deleted)...)
	}
	return created
}

func columns(changes []chain.Change) []any {
	n := len(changes)
	contracts, keys, values := make([]string, n), make([]string, n), make([]string, n)
	replaces, positions := make([]int64, n), make([]int64, n)
	for i, c := range changes {
		contracts[i], keys[i], values[i] = c.Contract, c.Key.Key, string(c.Value)
		replaces[i], positions[i] = c.Replaced.Position, c.Position
	}
	return []any{contracts, keys, replaces, values, positions}
}
