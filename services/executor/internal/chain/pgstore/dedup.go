package pgstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/nonces"
)

const insertIdempotencyKeys = `
INSERT INTO idempotency_keys (scope, request, id, created_at)
SELECT *, now() FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])`

// FindByDedupKeys implements chain.Store. It needs a term.
func (s *Store) FindByDedupKeys(
	ctx context.Context, nonceKeys, scopes []chain.DedupKey,
) (map[chain.DedupKey]chain.Original, error) {
	originals := map[chain.DedupKey]chain.Original{}
	if err := s.findByNonces(ctx, nonceKeys, originals); err != nil {
		return nil, err
	}
	return originals, s.findByScopes(ctx, scopes, originals)
}

func (s *Store) findByNonces(
	ctx context.Context, keys []chain.DedupKey, originals map[chain.DedupKey]chain.Original,
) error {
	index := s.nonces.Load()
	if index == nil {
		return chain.ErrFenced
	}
	hashes := make([]nonces.Hash, len(keys))
	for i := range keys {
		hashes[i] = nonces.Shorten(keys[i][:])
	}
	used := map[chain.DedupKey]ledger.Hash{}
	err := index.visitCandidates(ctx, s.Pool, hashes, func(earlier identity) error {
		if earlier.isSigned() {
			used[earlier.nonceKey()] = earlier.id()
		}
		return nil
	})
	for _, key := range keys {
		if id, found := used[key]; found {
			originals[key] = chain.Original{ID: id}
		}
	}
	return err
}

func (s *Store) findByScopes(
	ctx context.Context, scopes []chain.DedupKey, originals map[chain.DedupKey]chain.Original,
) error {
	if len(scopes) == 0 {
		return nil
	}
	wanted := make([][]byte, len(scopes))
	for i := range scopes {
		wanted[i] = scopes[i][:]
	}
	var scope []byte
	var original chain.Original
	rows, _ := s.Pool.Query(ctx, `SELECT scope, id, request FROM idempotency_keys WHERE scope = ANY($1)`, wanted)
	_, err := pgx.ForEachRow(rows, []any{&scope, (*hashColumn)(&original.ID), (*hashColumn)(&original.Request)},
		func() error {
			originals[chain.DedupKey(scope)] = original
			return nil
		})
	return translate(err)
}

// visitCandidates reads the committed transactions whose nonces have any of the short hashes.
func (n *nonceIndex) visitCandidates(
	ctx context.Context, db querier, hashes []nonces.Hash, visit func(identity) error,
) error {
	found, err := n.candidates(ctx, db, hashes)
	if err != nil || len(found) == 0 {
		return err
	}
	positions := make([]int64, len(found))
	for i, entry := range found {
		positions[i] = entry.Position
	}
	slices.Sort(positions)
	return readIdentities(ctx, db, slices.Compact(positions), visit)
}

func readTransactions(
	ctx context.Context, db querier, positions []int64, visit func(chain.Committed, *ledger.Transaction) error,
) error {
	return readAt(ctx, db, positions, withBodies, func(stored chain.Committed) error {
		tx, _, err := stored.Entry().Open()
		if err != nil {
			return fmt.Errorf("the transaction at position %d: %w", stored.Position, err)
		}
		return visit(stored, tx)
	})
}

// admit readies the index for a block, and refuses one that has a replay. The block's commit then has Postgres
// confirm that the index had seen every block before it.
func (n *nonceIndex) admit(ctx context.Context, db querier, block *chain.Block, hashes []nonces.Hash) error {
	if _, size := n.bounds(); size < block.First {
		if err := n.catchUp(ctx, db); err != nil {
			return err
		}
	}
	if _, size := n.bounds(); size != block.First {
		return chain.ErrWrongParent
	}
	if err := n.makeRoom(ctx); err != nil {
		return err
	}
	return n.refuseReplays(ctx, db, block.Entries, hashes)
}

// refuseReplays gives a *chain.DuplicateError if an entry repeats an earlier one, of its own block or of another.
func (n *nonceIndex) refuseReplays(ctx context.Context, db querier, entries []chain.Entry, hashes []nonces.Hash) error {
	compare := func(earlier identity, from int) error {
		hash := earlier.shortHash()
		for i := from; i < len(entries); i++ {
			if hashes[i] != hash {
				continue
			}
			if err := earlier.refuseReplay(entries[i].Transaction); err != nil {
				return err
			}
		}
		return nil
	}
	sorted := slices.Clone(hashes)
	slices.Sort(sorted)
	if len(slices.Compact(sorted)) < len(hashes) {
		for i, entry := range entries {
			if err := compare(identityOf(entry.Transaction), i+1); err != nil {
				return err
			}
		}
	}
	return n.visitCandidates(ctx, db, hashes, func(earlier identity) error { return compare(earlier, 0) })
}

const forgetIdempotencyKeys = `
DELETE FROM idempotency_keys WHERE scope = ANY(ARRAY(
    SELECT scope FROM idempotency_keys WHERE created_at < now() - interval '25 hours' LIMIT 10000))`

// ForgetIdempotencyKeys deletes the keys that are well past the 24 hours promised.
func (s *Store) ForgetIdempotencyKeys(ctx context.Context) error {
	for {
		deleted, err := s.Pool.Exec(ctx, forgetIdempotencyKeys)
		if err != nil || deleted.RowsAffected() == 0 {
			return err
		}
	}
}
