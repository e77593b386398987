package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
)

// Pending is a transaction that outlasted its caller's wait.
type Pending struct {
	Transaction *ledger.Transaction
	Auth        ledger.Auth
	KeyID       string
	Idempotency *Idempotency
	AcceptedAt  time.Time
}

const insertPending = `
INSERT INTO pending (id, format, body, auth, key_id, scope, request, accepted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`

// Park stores transactions so that they survive a crash.
func (w *Writer) Park(ctx context.Context, parked []Pending) error {
	return w.persevere(ctx, func(ctx context.Context) error {
		return w.transact(ctx, func(tx *pipeline) error {
			for _, p := range parked {
				var scope, request []byte
				if key := p.Idempotency; key != nil {
					scope, request = key.Scope[:], key.Request[:]
				}
				tx.Queue(insertPending, p.Transaction.ID[:], ledger.FormatVersion, p.Transaction.Body, string(p.Auth), p.KeyID, scope, request, p.AcceptedAt)
			}
			return nil
		})
	})
}

// finishPending moves the block's transactions out of the pending, and records their keys.
func (b *Block) finishPending(tx *pipeline) {
	var parked, scopes, requests, ids [][]byte
	for _, entry := range b.Entries {
		if entry.Parked {
			parked = append(parked, entry.Receipt.ID[:])
		}
		if key := entry.Idempotency; key != nil {
			scopes, requests, ids = append(scopes, key.Scope[:]), append(requests, key.Request[:]), append(ids, entry.Receipt.ID[:])
		}
	}
	if len(parked) > 0 {
		tx.Queue(`DELETE FROM pending WHERE id = ANY($1)`, parked)
	}
	if len(ids) > 0 {
		tx.Queue(insertIdempotencyKeys, scopes, requests, ids)
	}
}

// Parked returns the stored pending transactions, oldest first. The engine's queue bounds them.
func (s *Store) Parked(ctx context.Context) ([]Pending, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT format, body, auth, key_id, scope, request, accepted_at FROM pending ORDER BY accepted_at, id`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (p Pending, err error) {
		var format int
		var body string
		var scope, request []byte
		if err := row.Scan(&format, &body, &p.Auth, &p.KeyID, &scope, &request, &p.AcceptedAt); err != nil {
			return p, err
		}
		if format != ledger.FormatVersion {
			return p, fmt.Errorf("pending transaction format %d is not supported", format)
		}
		if scope != nil {
			p.Idempotency = &Idempotency{Scope: Mark(scope), Request: ledger.Hash(request)}
		}
		p.Transaction, err = ledger.ParseTransaction(body)
		return p, err
	})
}
