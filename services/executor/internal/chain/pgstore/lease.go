package pgstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// Lease says who the active executor is.
type Lease struct {
	Held   bool // by this store
	Holder string
	URL    string
	// Epoch is that of the newest term, or 0.
	Epoch int64
}

const (
	// A holder that has lost its connections may live, and answer from memory until its time is up.
	// So that time is waited out, unless its address is now the taker's, or it answers nobody.
	takeLease = `
UPDATE lease SET holder = $1, url = $2, expires_at = clock_timestamp() + $3
WHERE holder = $1 OR expires_at < clock_timestamp()
   OR (url = nullif($2, '') OR expires_at = 'infinity')
      AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = lease.holder)`

	occupyLease = `
UPDATE lease SET holder = $1, url = '', expires_at = 'infinity'
WHERE expires_at < clock_timestamp() OR NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = lease.holder)`
)

// HoldLease takes or renews the lease if it can. Only Postgres's clock is consulted.
func (s *Store) HoldLease(ctx context.Context, url string, duration time.Duration) (Lease, error) {
	var lease Lease
	batch := &pgx.Batch{}
	batch.Queue(requireFsync, postgres.NoFsync)
	batch.Queue(takeLease, s.name, url, duration)
	batch.Queue(`SELECT holder, url, coalesce((SELECT epoch FROM head), 0) FROM lease`).
		QueryRow(func(row pgx.Row) error {
			return row.Scan(&lease.Holder, &lease.URL, &lease.Epoch)
		})
	err := s.reserved.SendBatch(ctx, batch).Close()
	lease.Held = err == nil && lease.Holder == s.name
	return lease, err
}

// OccupyLease takes the lease for work that answers no request, for as long as the store has a
// connection. It reports false if the lease is in use.
func (s *Store) OccupyLease(ctx context.Context) (bool, error) {
	taken, err := s.reserved.Exec(ctx, occupyLease, s.name)
	return taken.RowsAffected() == 1, err
}

// ReleaseLease lets a standby take over at once.
func (s *Store) ReleaseLease(ctx context.Context) error {
	_, err := s.reserved.Exec(ctx, `UPDATE lease SET expires_at = '-infinity' WHERE holder = $1`, s.name)
	return err
}

// A frozen executor may hold the head row, and only ending its connection frees that.
const endOtherWriters = `
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND application_name LIKE 'indenture-executor-%' AND application_name <> $1
  AND backend_xid IS NOT NULL AND EXISTS (SELECT FROM lease WHERE holder = $1)`

const raiseEpoch = `
INSERT INTO head (ledger, epoch, block_num, block_id) SELECT $1, 1, 0, $2 FROM lease WHERE holder = $3
ON CONFLICT (one) DO UPDATE SET epoch = head.epoch + 1 WHERE head.ledger = $1
RETURNING epoch`

// Begin implements chain.Store. It fails with chain.ErrFenced unless this store holds the lease.
func (s *Store) Begin(ctx context.Context, ledgerID string) (chain.Writer, error) {
	if stored, err := s.LedgerID(ctx); err != nil {
		return nil, err
	} else if stored != "" && stored != ledgerID {
		return nil, fmt.Errorf("%w: %s, not %s", chain.ErrOtherLedger, stored, ledgerID)
	}
	if _, err := s.reserved.Exec(ctx, endOtherWriters, s.name); err != nil {
		return nil, translate(err)
	}
	w := &writer{pool: s.reserved}
	err := s.reserved.QueryRow(ctx, raiseEpoch, ledgerID, make([]byte, 32), s.name).Scan(&w.epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, chain.ErrFenced
	}
	if err != nil {
		return nil, translate(err)
	}
	w.nonces, err = openNonceIndex(ctx, s.Pool.Pool)
	if err != nil {
		return nil, err
	}
	s.replaceNonceIndex(w.nonces)
	return s.withIndex(ctx, w)
}

// LedgerID returns "" for a database that holds no ledger yet.
func (s *Store) LedgerID(ctx context.Context) (string, error) {
	var id string
	err := s.Pool.QueryRow(ctx, `SELECT coalesce((SELECT ledger FROM head), '')`).Scan(&id)
	return id, translate(err)
}
