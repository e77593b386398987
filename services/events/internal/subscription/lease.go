package subscription

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ErrNotHeld means that the subscription has been deleted, paused, rewound or given to another replica.
var ErrNotHeld = errors.New("this replica no longer delivers the subscription")

// Leases run on the database's clock, so that the replicas' clocks need not agree.
const (
	renewLease = `
		INSERT INTO leases VALUES ($1, now() + $2::interval)
			ON CONFLICT (holder) DO UPDATE SET expires_at = excluded.expires_at`
	dropLeases = `
		DELETE FROM leases WHERE holder IN (SELECT holder FROM leases WHERE expires_at < now() FOR UPDATE SKIP LOCKED)`
	// A filter can be long, and only one part of it bears on the lag.
	surveyRows = `
		SELECT name, sink, filter LIKE '%"irreversible":true}', paused, revision, cursor, failures, coalesce(holder, '')
			FROM subscriptions ORDER BY name`
	claimRows = `
		UPDATE subscriptions SET holder = $1 WHERE name IN (
			SELECT name FROM subscriptions WHERE name = ANY($2) AND holder IS NULL FOR UPDATE SKIP LOCKED)
		RETURNING name`
	releaseRows = `UPDATE subscriptions SET holder = NULL WHERE holder = $1 AND name = ANY($2)`
	loadRow     = `
		UPDATE subscriptions SET loaded_revision = revision
		WHERE name = $1 AND holder = $2 AND NOT paused RETURNING ` + columns
	staleRow = `
		SELECT EXISTS (SELECT FROM subscriptions WHERE name = $1 AND holder IS NOT NULL AND loaded_revision < revision)`
	pauseRow = `UPDATE subscriptions SET paused = true WHERE holder = $1 AND name = $2 AND revision = $3`
	saveRow  = `
		UPDATE subscriptions SET cursor = $4, mark = $5, failures = $6, last_error = $7 WHERE holder = $1 AND name = $2
			AND epoch = $3`
)

// Lease is one replica's right to deliver the subscriptions that it has claimed.
type Lease struct {
	Holder   string
	Duration time.Duration
	pool     *pgxpool.Pool
}

// Listed is enough of a subscription to share it out and to measure it.
type Listed struct {
	Subscription
	Holder string
}

// NewLease names a new holder. It holds nothing before Renew.
func NewLease(pool *pgxpool.Pool, duration time.Duration) *Lease {
	return &Lease{Holder: rand.Text(), Duration: duration, pool: pool}
}

// Renew extends this lease, frees what expired ones held, and counts the replicas.
func (l *Lease) Renew(ctx context.Context) (replicas int, err error) {
	batch := &pgx.Batch{}
	batch.Queue(renewLease, l.Holder, l.Duration)
	batch.Queue(dropLeases)
	batch.Queue(`SELECT count(*) FROM leases`).QueryRow(func(row pgx.Row) error { return row.Scan(&replicas) })
	err = l.pool.SendBatch(ctx, batch).Close()
	return replicas, err
}

// End frees all that the lease holds, so that no other replica has to wait for it to expire.
func (l *Lease) End(ctx context.Context) error {
	_, err := l.pool.Exec(ctx, `DELETE FROM leases WHERE holder = $1`, l.Holder)
	return err
}

// Survey lists every subscription.
func (l *Lease) Survey(ctx context.Context) ([]Listed, error) {
	rows, err := l.pool.Query(ctx, surveyRows)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Listed, err error) {
		var target []byte
		if err := row.Scan(&s.Name, &target, &s.Filter.Irreversible, &s.Paused, &s.Revision, &s.Cursor, &s.Failures,
			&s.Holder); err != nil {
			return s, err
		}
		err = jsonx.Unmarshal(target, &s.Target)
		return s, err
	})
}

// Claim takes those of the named subscriptions that are free, and returns their names.
func (l *Lease) Claim(ctx context.Context, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	rows, err := l.pool.Query(ctx, claimRows, l.Holder, names)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Release frees subscriptions whose delivery has stopped.
func (l *Lease) Release(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := l.pool.Exec(ctx, releaseRows, l.Holder, names)
	return err
}

// Load returns a subscription that this lease holds, and notes that no older revision is delivered.
func (l *Lease) Load(ctx context.Context, name string) (*Subscription, error) {
	found, err := query(ctx, l.pool, loadRow, name, l.Holder)
	if err == nil && len(found) == 0 {
		err = ErrNotHeld
	}
	return one(name, found, err)
}

// Stale reports whether any replica may still deliver a subscription as it was before its last edit.
func (l *Lease) Stale(ctx context.Context, name string) (stale bool, err error) {
	err = l.pool.QueryRow(ctx, staleRow, name).Scan(&stale)
	return stale, err
}

// Pause pauses a subscription that this lease holds, unless it has been edited since Load.
func (l *Lease) Pause(ctx context.Context, s *Subscription) error {
	_, err := l.pool.Exec(ctx, pauseRow, l.Holder, s.Name, s.Revision)
	return err
}

// Save stores the progress and the failures of a subscription that this lease holds.
func (l *Lease) Save(ctx context.Context, s *Subscription) error {
	const maxErrorBytes = 1024
	// The error may quote whatever a receiver answered.
	text := strings.ToValidUTF8(strings.ReplaceAll(s.LastError[:min(len(s.LastError), maxErrorBytes)], "\x00", ""), "")
	tag, err := l.pool.Exec(ctx, saveRow, l.Holder, s.Name, s.Epoch, s.Cursor.String(), s.Mark, s.Failures, text)
	if err == nil && tag.RowsAffected() == 0 {
		err = ErrNotHeld
	}
	return err
}
