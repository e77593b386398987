package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

const insertPending = `
INSERT INTO pending (id, format, body, auth, key_id, scope, request, accepted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`

func (w *writer) SavePending(ctx context.Context, pending []chain.Pending) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return w.transact(ctx, nil, func(tx *pipeline) error {
		for _, p := range pending {
			var scope, request []byte
			if key := p.Idempotency; key != nil {
				scope, request = key.Scope[:], key.Request[:]
			}
			tx.Queue(insertPending, p.Transaction.ID[:], ledger.FormatVersion, p.Transaction.Body,
				string(p.Auth), p.KeyID, scope, request, p.AcceptedAt)
		}
		return nil
	})
}

// finishPending moves the block's transactions out of the pending, and records their keys.
func finishPending(tx *pipeline, entries []chain.Entry) {
	var finished, scopes, requests, ids [][]byte
	for _, entry := range entries {
		if entry.WasPending {
			finished = append(finished, entry.Receipt.ID[:])
		}
		if key := entry.Idempotency; key != nil {
			scopes, requests = append(scopes, key.Scope[:]), append(requests, key.Request[:])
			ids = append(ids, entry.Receipt.ID[:])
		}
	}
	if len(finished) > 0 {
		tx.Queue(`DELETE FROM pending WHERE id = ANY($1)`, finished)
	}
	if len(ids) > 0 {
		tx.Queue(insertIdempotencyKeys, scopes, requests, ids)
	}
}

const selectPending = `
SELECT id, format, body, auth, key_id, scope, request, accepted_at FROM pending ORDER BY accepted_at, id`

// Pending implements chain.Store.
func (s *Store) Pending(ctx context.Context) ([]chain.Pending, error) {
	rows, _ := s.Pool.Query(ctx, selectPending)
	pending, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (p chain.Pending, err error) {
		var format int
		var body string
		var id ledger.Hash
		var scope, request []byte
		err = row.Scan((*hashColumn)(&id), &format, &body, &p.Auth, &p.KeyID, &scope, &request, &p.AcceptedAt)
		if err != nil {
			return p, err
		}
		if format != ledger.FormatVersion {
			return p, fmt.Errorf("pending transaction format %d is not supported", format)
		}
		if scope != nil {
			p.Idempotency = &chain.Idempotency{Scope: chain.DedupKey(scope), Request: ledger.Hash(request)}
		}
		p.Transaction, err = ledger.ParseTransactionWithID(body, id)
		return p, err
	})
	return pending, translate(err)
}
