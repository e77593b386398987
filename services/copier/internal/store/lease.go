package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Leases run on the database's clock, so replicas' clocks need not agree.
const (
	listLeaders = `
		SELECT l.id, l.venue, l.account, coalesce(r.id, '') FROM leaders l
		LEFT JOIN replicas r ON r.id = l.holder AND r.lease_until > now()
		WHERE l.id IN (SELECT leader_id FROM follows WHERE working) AND l.venue = ANY ($1) ORDER BY l.id`
	renewLease = `
		WITH renewed AS (
			INSERT INTO replicas VALUES ($1, now() + $2::interval)
				ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until
		), forgotten AS (
			DELETE FROM replicas WHERE id <> $1 AND lease_until < now() - interval '1 hour')
		SELECT 1 + count(*) FROM replicas WHERE id <> $1 AND lease_until > now()`
)

// Leader is an account that has a working follow.
type Leader struct {
	ID             int64
	Venue, Account string
	// Holder is the replica whose lease covers it, or empty.
	Holder string
}

// Leaders lists those of some venues.
func (s *Store) Leaders(ctx context.Context, venues []string) ([]Leader, error) {
	return collect(ctx, s.pool, pgx.RowToStructByPos[Leader], listLeaders, venues)
}

// Renew extends a replica's lease, and counts the replicas that have one.
func (s *Store) Renew(ctx context.Context, replica string, lease time.Duration) (replicas int, err error) {
	err = s.pool.QueryRow(ctx, renewLease, replica, lease).Scan(&replicas)
	return replicas, err
}

// Release lets another replica have a leader.
func (s *Store) Release(ctx context.Context, replica string, leader int64) error {
	_, err := s.pool.Exec(ctx, `UPDATE leaders SET holder = '' WHERE id = $1 AND holder = $2`, leader, replica)
	return err
}

// Resign ends a replica's lease at once.
func (s *Store) Resign(ctx context.Context, replica string) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM replicas WHERE id = $1`, replica)
	return err
}
