package pgstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

// ErrNotUpgraded refuses to read a database whose blocks are not all packed.
var ErrNotUpgraded = errors.New("the database is of an earlier release, or its upgrade is unfinished; " +
	"start this release's executor or validator on it, which upgrades it in place")

// One step of the upgrade packs this much, or one block.
const (
	maxStepBlocks = 2000
	maxStepBytes  = 4 << 20
)

const progressPause = 5 * time.Second

// The catalogue is read as a table, because to_regclass may answer from a cache that is older than a lock.
const selectUpgrading = `
SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = to_regnamespace('executor') AND relname = 'unpacked_blocks')`

// upgrade packs the blocks that release 1 stored, and then drops their tables. Each step is one transaction that
// goes on after the newest packed block, so the work survives a crash, and executors that start together take turns.
func (s *Store) upgrade(ctx context.Context) error {
	var packer frame.Packer
	var reported time.Time
	for {
		var step upgradeStep
		if err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return step.run(ctx, tx, &packer) }); err != nil {
			return fmt.Errorf("upgrade the database: %w", translate(err))
		}
		if len(step.blocks) == 0 {
			if !reported.IsZero() {
				slog.Info("the blocks are packed")
			}
			return nil
		}
		size := step.blocks[len(step.blocks)-1].Size
		if err := mergeNonces(ctx, s.Pool.Pool, size-size%maxMergedNonces); err != nil {
			return fmt.Errorf("upgrade the database: %w", err)
		}
		if time.Since(reported) >= progressPause {
			slog.Info("upgrading the database: packing its blocks", "transactions", size, "of", step.total)
			reported = time.Now()
		}
	}
}

type upgradeStep struct {
	blocks []unpackedBlock
	// total is the number of transactions in the ledger.
	total int64
}

type unpackedBlock struct {
	Num, First, Size int64
	LogHashes        []byte
}

// An executor that froze in a step must let go of the lock.
const lockUpgrade = `
SET LOCAL idle_in_transaction_session_timeout = '1min'; SET LOCAL statement_timeout = 0;
SELECT pg_advisory_xact_lock(hashtext('indenture upgrade'))`

const selectUnpackedBlocks = `
SELECT block_num, first, size, log_hashes FROM (
    SELECT *, sum(size_bytes) OVER (ORDER BY block_num) - size_bytes AS bytes_before
    FROM unpacked_blocks WHERE block_num > (SELECT coalesce(max(block_num), 0) FROM blocks)
    ORDER BY block_num LIMIT $1) blocks
WHERE bytes_before < $2`

func (u *upgradeStep) run(ctx context.Context, tx pgx.Tx, packer *frame.Packer) error {
	if _, err := tx.Exec(ctx, lockUpgrade); err != nil {
		return err
	}
	var upgrading bool
	err := tx.QueryRow(ctx, selectUpgrading).Scan(&upgrading)
	if err != nil || !upgrading {
		return err
	}
	rows, _ := tx.Query(ctx, selectUnpackedBlocks, maxStepBlocks, maxStepBytes)
	u.blocks, err = pgx.CollectRows(rows, pgx.RowToStructByPos[unpackedBlock])
	if err != nil {
		return err
	}
	if len(u.blocks) == 0 {
		return dropUnpacked(ctx, tx)
	}
	const selectTotal = `SELECT size FROM unpacked_blocks ORDER BY block_num DESC LIMIT 1`
	if err := tx.QueryRow(ctx, selectTotal).Scan(&u.total); err != nil {
		return err
	}
	return u.pack(ctx, tx, packer)
}

const selectUnpackedTransactions = `
SELECT id || coalesce(uuid_send(nonce), ''), body, receipt FROM unpacked_transactions
WHERE position >= $1 AND position < $2 ORDER BY position`

const insertPackedBlocks = `
WITH framed AS (
    INSERT INTO frames SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::bytea[], $5::bytea[]))
INSERT INTO blocks (
    block_num, format, id, previous, block_time, first, size, root, size_bytes, checkpoint, votes, log_hashes, nonces)
SELECT block_num, format, id, previous, block_time, first, size, root, size_bytes, checkpoint, votes, hashes, nonces
FROM unnest($6::bigint[], $7::bytea[], $8::bytea[]) AS packed (block_num, hashes, nonces)
JOIN unpacked_blocks USING (block_num)`

const adviceOnDamage = "the database was damaged before the upgrade, so restore a backup or import an export"

func (u *upgradeStep) pack(ctx context.Context, tx pgx.Tx, packer *frame.Packer) error {
	var entries []ledger.Entry
	var identities []identity
	var hashes, stored []byte
	var entry ledger.Entry
	first, size := u.blocks[0].First, u.blocks[len(u.blocks)-1].Size
	rows, _ := tx.Query(ctx, selectUnpackedTransactions, first, size)
	if _, err := pgx.ForEachRow(rows, []any{&stored, &entry.Body, (*[]byte)(&entry.Receipt)}, func() error {
		if found := identity(stored); found.isWellFormed() {
			entries, identities = append(entries, entry), append(identities, found)
			hashes = nonces.AppendHash(hashes, found.shortHash())
		}
		return nil
	}); err != nil {
		return err
	}
	identify := func(position int64) identity { return identities[position-first] }
	var frames frameRows
	var nums []int64
	var logHashes, blockNonces [][]byte
	var packed int64
	for _, block := range u.blocks {
		from, to := block.First-first, block.Size-first
		if int64(len(entries)) != size-first || from != packed || from >= to || block.Size > size {
			return fmt.Errorf("the blocks from %d to %d do not fit their transactions: %s", block.Num,
				u.blocks[len(u.blocks)-1].Num, adviceOnDamage)
		}
		frames.add(packer, block.Num, block.First, entries[from:to], identify)
		packed = to
		nums, logHashes = append(nums, block.Num), append(logHashes, storedHashes(block.First, block.LogHashes))
		blockNonces = append(blockNonces, hashes[from*nonces.HashBytes:to*nonces.HashBytes])
	}
	_, err := tx.Exec(ctx, insertPackedBlocks, frames.firsts, frames.blockNums, frames.leafHashes, frames.packed,
		frames.identities, nums, logHashes, blockNonces)
	if err != nil {
		return err
	}
	return readBack(ctx, tx, first, entries)
}

// readBack makes sure that the frames hold the old rows exactly, since those are about to be dropped.
func readBack(ctx context.Context, tx pgx.Tx, first int64, entries []ledger.Entry) error {
	same := 0
	err := readBetween(ctx, tx, first, first+int64(len(entries)), withBodies, func(c chain.Committed) error {
		if old := entries[c.Position-first]; c.Body == old.Body && bytes.Equal(c.Leaf, old.Receipt) {
			same++
		}
		return nil
	})
	if err == nil && same != len(entries) {
		return fmt.Errorf("the transactions from position %d change when packed; their old rows are kept", first)
	}
	return err
}

// A transaction that no block holds would be lost with its table. A restore makes that table anew, and leaves it
// empty if the backup's blocks were packed.
const selectAllPacked = `
SELECT coalesce(max(position) + 1 = (SELECT coalesce(sum(size - first), 0) FROM blocks), true)
FROM unpacked_transactions`

func dropUnpacked(ctx context.Context, tx pgx.Tx) error {
	var all bool
	if err := tx.QueryRow(ctx, selectAllPacked).Scan(&all); err != nil {
		return err
	}
	if !all {
		return errors.New("some transactions are in no block: " + adviceOnDamage)
	}
	_, err := tx.Exec(ctx, `DROP TABLE unpacked_blocks, unpacked_transactions`)
	return err
}
