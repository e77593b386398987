package pgstore

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Rewriting is one transaction that gives stored blocks more of their sealed parts, and mends what follows from them.
type Rewriting struct {
	tx pgx.Tx
	// first is the lowest position that has been rewritten, and firstNonce that of a block whose nonces changed.
	first, firstNonce int64
}

// It waits for the network between its statements, and may be long.
const beginRewriting = `
BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0`

const fenceRewriting = `
SELECT require(EXISTS (SELECT FROM lease WHERE holder = $1), 'another executor has taken over')
FROM (SELECT FROM head FOR UPDATE) locked`

// BeginRewriting needs the lease. It ends the work of the last term, whose chain must not be used again.
func (s *Store) BeginRewriting(ctx context.Context) (*Rewriting, error) {
	s.replaceNonceIndex(nil)
	s.Index.Stop()
	tx, err := s.reserved.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginRewriting})
	if err != nil {
		return nil, translate(err)
	}
	r := &Rewriting{tx: tx, first: math.MaxInt64, firstNonce: math.MaxInt64}
	if _, err := tx.Exec(ctx, fenceRewriting, s.name); err != nil {
		r.Close(ctx)
		return nil, translate(err)
	}
	return r, nil
}

// Close undoes all, unless Commit has returned nil.
func (r *Rewriting) Close(ctx context.Context) { _ = r.tx.Rollback(context.WithoutCancel(ctx)) }

const (
	deleteBlockParts = `DELETE FROM parts WHERE first >= $1 AND first < $2`
	updateNonces     = `UPDATE blocks SET nonces = $2 WHERE block_num = $1 AND nonces <> $2`
	updateIdentities = `
UPDATE frames SET identity = known.identity FROM unnest($1::bigint[], $2::bytea[]) AS known (first, identity)
WHERE frames.first = known.first AND frames.identity IS NOT NULL`
	deleteKeys = `
DELETE FROM state USING unnest($1::text[], $2::text[]) AS gone (contract, key)
WHERE state.contract = gone.contract AND state.key = gone.key`
)

// Rewrite replaces a stored block's parts, and makes its writes to some keys again. Blocks must come in order, and
// up to the newest.
func (r *Rewriting) Rewrite(ctx context.Context, block *chain.Block, rewrites func(ledger.Key) bool) error {
	tx := &pipeline{conn: r.tx.Conn()}
	var positions []int64
	var identities [][]byte
	for i := range block.Entries {
		entry := &block.Entries[i]
		entry.Replaced = make([]state.Version, len(entry.Receipt.Writes))
		if entry.Receipt.IsSealed() {
			positions = append(positions, block.First+int64(i))
			identities = append(identities, identityOf(entry.Transaction))
		}
	}
	if len(positions) > 0 {
		r.first = min(r.first, block.First)
		tx.Queue(deleteBlockParts, block.First, block.Size)
		writeParts(tx, packParts(block))
		// A signed transaction's nonce is among its parts.
		tx.Queue(updateIdentities, positions, identities)
		tx.Queue(updateNonces, block.Num, Derive(block).Nonces).Exec(func(done pgconn.CommandTag) error {
			if done.RowsAffected() > 0 {
				r.firstNonce = min(r.firstNonce, block.First)
			}
			return nil
		})
	}
	var all, kept changeRows
	for _, change := range block.NetChanges() {
		if rewrites(change.Key) {
			all.add(&change, 1)
			if change.Value != nil {
				kept.add(&change, 1)
			}
		}
	}
	if len(all.keys) > 0 {
		tx.Queue(deleteKeys, all.contracts, all.keys)
		tx.Queue(insertRows, kept.contracts, kept.keys, kept.values, kept.positions, block.Num)
	}
	if tx.Len() == 0 {
		return nil
	}
	return translate(tx.flush(ctx))
}

// The next term builds both again from the blocks.
const (
	dropLaterRuns = `UPDATE index_runs SET published = false WHERE size > $1`
	unmergeNonces = `
WITH unmerged AS (UPDATE nonces_merged SET size = 0 WHERE size > $1 RETURNING 1),
emptied AS (UPDATE nonces SET entries = '' WHERE low = 0 AND EXISTS (SELECT FROM unmerged))
DELETE FROM nonces WHERE low <> 0 AND EXISTS (SELECT FROM unmerged)`
)

// Commit stores all, with the gaps that are left.
func (r *Rewriting) Commit(ctx context.Context, gaps chain.Gaps) error {
	batch := &pgx.Batch{}
	batch.Queue(lockIndex)
	batch.Queue(dropLaterRuns, r.first)
	batch.Queue(unmergeNonces, r.firstNonce)
	queueGaps(batch, gaps)
	if err := r.tx.SendBatch(ctx, batch).Close(); err != nil {
		return translate(err)
	}
	return translate(r.tx.Commit(ctx))
}
