// Package store keeps the copier's tables.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// ErrFenced means that the leader has been claimed since, and nothing was written.
var ErrFenced = errors.New("another replica has taken the leader")

// Store is the schema of the copier.
type Store struct{ pool postgres.DB }

// New returns the store behind a pool.
func New(pool postgres.DB) *Store { return &Store{pool} }

// Follow is a follow with what the rules need not know of it.
type Follow struct {
	rules.Follow
	Num, LeaderID, Revision int64
	Owner, Venue, Leader    string
	CreatedAt               time.Time
	SealedKey               []byte

	// Webhook is nil if the follow has none. It is only read.
	Webhook *WebhookStatus

	// These are the leader's, and are only read.
	Status        LeaderStatus
	OutsideWindow int64
	Served        bool
}

// Working reports whether the follow still needs a replica.
func (f *Follow) Working() bool { return f.State != rules.Stopped || f.Busy() }

// Finished reports whether the follow can never trade again, and so has no use for its key.
func (f *Follow) Finished() bool { return f.State == rules.Stopped && f.Flat() }

// LeaderStatus is how the watching of a leader goes.
type LeaderStatus struct {
	Interval rules.Duration `json:"interval,omitzero"`
	// Slowed is set when the venue's rate limit has lengthened the interval.
	Slowed bool   `json:"slowed,omitzero"`
	Error  string `json:"error,omitzero"`
	// Gap describes the last time that fills went missing.
	Gap   string    `json:"gap,omitzero"`
	GapAt time.Time `json:"gap_at,omitzero"`
	// Checkpoint is the feed's note of how far it has read.
	Checkpoint string `json:"checkpoint,omitzero"`
}

const selectFollows = `
	SELECT f.num, f.id, f.owner, f.leader_id, l.venue, l.account, f.follower, f.quote, f.mode, f.state, f.revision,
	       f.created_at, f.since, f.sealed_key, f.format, f.settings, f.progress, l.status, l.outside_window,
	       EXISTS (SELECT FROM replicas r WHERE r.id = l.holder AND r.lease_until > now()),
	       (SELECT json_build_object('host', host, 'failures', failures, 'last_error', last_error)
	        FROM webhooks WHERE follow_num = f.num)
	FROM follows f JOIN leaders l ON l.id = f.leader_id `

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// collect runs a query and scans each row. A failed query reports through its rows.
func collect[T any](ctx context.Context, db querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, scan)
}

func scanFollow(row pgx.CollectableRow) (*Follow, error) {
	var f Follow
	var format int
	var settings, progress, status []byte
	err := row.Scan(&f.Num, &f.ID, &f.Owner, &f.LeaderID, &f.Venue, &f.Leader, &f.Follower, &f.Quote, &f.Mode, &f.State,
		&f.Revision,
		&f.CreatedAt, &f.Since, &f.SealedKey,
		&format, &settings, &progress, &status, &f.OutsideWindow, &f.Served, &f.Webhook)
	if err != nil {
		return nil, err
	}
	f.Settings = rules.DefaultSettings() // for those that are newer than the follow
	err = errors.Join(jsonx.Unmarshal(settings, &f.Settings), jsonx.Unmarshal(progress, &f.Progress),
		jsonx.Unmarshal(status, &f.Status))
	if err == nil && format == 1 {
		f.UpgradeFormat1(time.Now())
	}
	return &f, err
}

func scanJSON[T any](row pgx.CollectableRow) (value T, err error) {
	var encoded []byte
	err = row.Scan(&encoded)
	if err == nil {
		err = jsonx.Unmarshal(encoded, &value)
	}
	return value, err
}

func encode(value any) []byte { return jsonx.MustMarshal(value) }
