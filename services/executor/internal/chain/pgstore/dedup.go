package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

func nonceOf(tx *ledger.Transaction) pgtype.UUID {
	if tx.Signature == nil {
		return pgtype.UUID{}
	}
	return pgtype.UUID{Bytes: tx.NonceKey(), Valid: true}
}

const insertIdempotencyKeys = `
INSERT INTO idempotency_keys (scope, request, id, created_at)
SELECT *, now() FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])`

const selectOriginals = `
SELECT uuid_send(nonce), id, NULL FROM transactions WHERE nonce = ANY($1)
UNION ALL SELECT scope, id, request FROM idempotency_keys WHERE scope = ANY($2)`

// FindByDedupKeys implements chain.Store.
func (s *Store) FindByDedupKeys(
	ctx context.Context, nonces, scopes []chain.DedupKey,
) (map[chain.DedupKey]chain.Original, error) {
	if len(nonces)+len(scopes) == 0 {
		return nil, nil
	}
	uuids, scopeBytes := make(pgtype.FlatArray[pgtype.UUID], len(nonces)), make([][]byte, len(scopes))
	for i, nonce := range nonces {
		uuids[i] = pgtype.UUID{Bytes: nonce, Valid: true}
	}
	for i := range scopes {
		scopeBytes[i] = scopes[i][:]
	}
	originals := map[chain.DedupKey]chain.Original{}
	var key, id, request []byte
	rows, _ := s.Pool.Query(ctx, selectOriginals, uuids, scopeBytes)
	_, err := pgx.ForEachRow(rows, []any{&key, &id, &request}, func() error {
		original := chain.Original{ID: ledger.Hash(id)}
		copy(original.Request[:], request)
		originals[chain.DedupKey(key)] = original
		return nil
	})
	return originals, translate(err)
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
