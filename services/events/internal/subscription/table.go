package subscription

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Querier is a pool or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

const (
	columns = `
		name, owner, sink, filter, secret, paused, revision, epoch, origin, cursor, mark, failures,
		last_error, created_at, headers`
	selectRows  = `SELECT ` + columns + ` FROM subscriptions `
	ownedByName = selectRows + `WHERE name = $1 AND $2 IN ('', owner)`

	insertRow = `
		INSERT INTO subscriptions (
			name, owner, sink, filter, secret, paused, epoch, origin, cursor, created_at, headers)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9, $10) ON CONFLICT DO NOTHING`
	updateRow = `
		UPDATE subscriptions SET sink = $2, filter = $3, secret = $4, paused = $5, epoch = $6, origin = $7,
			cursor = $8, mark = $9, headers = $10,
			revision = revision + 1, failures = 0, last_error = ''
		WHERE name = $1`
)

func query(ctx context.Context, db Querier, sql string, args ...any) ([]*Subscription, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Subscription, error) {
		var (
			s                       Subscription
			target, filter, headers []byte
		)
		err := row.Scan(&s.Name, &s.Owner, &target, &filter, &s.Secret, &s.Paused, &s.Revision, &s.Epoch, &s.Origin,
			&s.Cursor, &s.Mark, &s.Failures, &s.LastError, &s.CreatedAt, &headers)
		if err != nil {
			return nil, err
		}
		return &s, errors.Join(jsonx.Unmarshal(target, &s.Target), jsonx.Unmarshal(filter, &s.Filter),
			jsonx.Unmarshal(headers, &s.Headers))
	})
}

func one(name string, found []*Subscription, err error) (*Subscription, error) {
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, problem.New(http.StatusNotFound, "unknown_subscription", "you have no subscription %.80q", name)
	}
	return found[0], nil
}

// Get returns one of an owner's subscriptions, or with no owner anyone's.
func Get(ctx context.Context, db Querier, name, owner string) (*Subscription, error) {
	found, err := query(ctx, db, ownedByName, name, owner)
	return one(name, found, err)
}

// Lock is Get for a subscription that is about to be changed.
func Lock(ctx context.Context, tx pgx.Tx, name, owner string) (*Subscription, error) {
	found, err := query(ctx, tx, ownedByName+` FOR UPDATE`, name, owner)
	return one(name, found, err)
}

// List returns an owner's subscriptions, or with no owner everyone's, by name.
func List(ctx context.Context, db Querier, owner, after string, limit int) ([]*Subscription, error) {
	if owner == "" {
		return query(ctx, db, selectRows+`WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
	}
	return query(ctx, db, selectRows+`WHERE owner = $1 AND name > $2 ORDER BY name LIMIT $3`, owner, after, limit)
}

// Insert adds a subscription at its origin.
func Insert(ctx context.Context, tx pgx.Tx, s *Subscription) error {
	// The lock keeps concurrent requests from passing the limits together.
	if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('indenture subscriptions'))`); err != nil {
		return err
	}
	var owned, all int
	if err := tx.QueryRow(ctx, `SELECT count(*) FILTER (WHERE owner = $1), count(*) FROM subscriptions`, s.Owner).
		Scan(&owned, &all); err != nil {
		return err
	}
	if owned >= MaxPerAccount || all >= MaxInAll {
		return problem.New(http.StatusConflict, "too_many_subscriptions",
			"an account has at most %d subscriptions, and the ledger %d", MaxPerAccount, MaxInAll)
	}
	tag, err := tx.Exec(ctx, insertRow, s.Name, s.Owner, asText(s.Target), asText(s.Filter), s.Secret, s.Paused,
		s.Epoch, s.Origin.String(), s.CreatedAt, asText(s.Headers))
	if err == nil && tag.RowsAffected() == 0 {
		err = problem.New(http.StatusConflict, "subscription_exists", "the name %q is taken", s.Name)
	}
	return err
}

// Update saves a subscription that Lock returned, and has its delivery start afresh.
func Update(ctx context.Context, tx pgx.Tx, s *Subscription) error {
	s.Failures, s.LastError = 0, ""
	_, err := tx.Exec(ctx, updateRow, s.Name, asText(s.Target), asText(s.Filter), s.Secret, s.Paused, s.Epoch,
		s.Origin.String(), s.Cursor.String(), s.Mark, asText(s.Headers))
	return err
}

// Delete removes a subscription.
func Delete(ctx context.Context, tx pgx.Tx, name string) error {
	_, err := tx.Exec(ctx, `DELETE FROM subscriptions WHERE name = $1`, name)
	return err
}

func asText(value any) string { return string(jsonx.MustMarshal(value)) }
