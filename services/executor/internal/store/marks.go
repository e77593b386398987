package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/indenture/indenture/internal/ledger"
)

// Mark is a hash that only one transaction may bear: of a sender with a nonce, or with an
// idempotency key.
type Mark = [16]byte

// Idempotency ties a transaction to the request that made it.
type Idempotency struct {
	Scope   Mark
	Request ledger.Hash
}

// Bearer is the transaction that has a mark. Request is zero where the mark is a nonce.
type Bearer struct{ ID, Request ledger.Hash }

func nonceOf(tx *ledger.Transaction) pgtype.UUID {
	if tx.Signature == nil {
		return pgtype.UUID{}
	}
	return pgtype.UUID{Bytes: tx.NonceKey(), Valid: true}
}

const insertIdempotencyKeys = `
INSERT INTO idempotency_keys (scope, request, id, created_at)
SELECT *, now() FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])`

const selectBearers = `
SELECT uuid_send(nonce), id, NULL FROM transactions WHERE nonce = ANY($1)
UNION ALL SELECT scope, id, request FROM idempotency_keys WHERE scope = ANY($2)`

// Bearers finds the committed transactions that have any of the marks.
func (s *Store) Bearers(ctx context.Context, nonces, scopes []Mark) (map[Mark]Bearer, error) {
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
	bearers := map[Mark]Bearer{}
	var mark, id, request []byte
	rows, _ := s.Pool.Query(ctx, selectBearers, uuids, scopeBytes)
	_, err := pgx.ForEachRow(rows, []any{&mark, &id, &request}, func() error {
		bearer := Bearer{ID: ledger.Hash(id)}
		copy(bearer.Request[:], request)
		bearers[Mark(mark)] = bearer
		return nil
	})
	return bearers, err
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
