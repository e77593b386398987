package store

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// MaxFollows bounds one owner's follows that are not stopped.
const MaxFollows = 100

const (
	// Admissions take turns, so that two together cannot pass the limit or close a circle.
	lockAdmissions = `SELECT pg_advisory_xact_lock(hashtext('indenture copier admissions'))`
	enterLeader    = `
		INSERT INTO leaders AS l (venue, account, revision) VALUES ($1, $2, 1)
		ON CONFLICT (venue, account) DO UPDATE SET revision = l.revision + 1 RETURNING id, revision, seq`
	touchLeader = `
		UPDATE leaders SET revision = revision + 1
		WHERE id = (SELECT leader_id FROM follows WHERE id = $1 AND owner = $2) RETURNING revision`
	insertFollow = `
		INSERT INTO follows (id, owner, leader_id, follower, quote, mode, state, working, revision, created_at, since,
			settings, progress, sealed_key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, true, $8, $9, $10, $11, $12, $13) RETURNING num`
	updateFollow = `
		UPDATE follows SET format = DEFAULT,
			mode = $2, state = $3, working = $4, revision = $5, settings = $6, progress = $7, sealed_key = $8
		WHERE num = $1`
	copiesFrom = `
		WITH RECURSIVE upstream (account) AS (
			SELECT $2::text
			UNION
			SELECT l.account FROM upstream u
			JOIN follows f ON f.follower = u.account AND f.working AND f.mode = 'live'
			JOIN leaders l ON l.id = f.leader_id AND l.venue = $1)
		SELECT EXISTS (SELECT FROM upstream WHERE account = $3)`
)

func unknownFollow(id string) error {
	return problem.New(http.StatusNotFound, "unknown_follow", "you have no follow %.64q", id)
}

// Create adds a follow, which begins after the fills that are stored for its leader.
func Create(ctx context.Context, tx pgx.Tx, f *Follow) error {
	if _, err := tx.Exec(ctx, lockAdmissions); err != nil {
		return err
	}
	var count int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM follows WHERE owner = $1 AND working`, f.Owner).
		Scan(&count); err != nil {
		return err
	}
	if count >= MaxFollows {
		return problem.New(http.StatusConflict, "too_many_follows",
			"an account has at most %d follows that are not stopped", MaxFollows)
	}
	if err := refuseCircle(ctx, tx, f); err != nil {
		return err
	}
	if err := tx.QueryRow(ctx, enterLeader, f.Venue, f.Leader).Scan(&f.LeaderID, &f.Revision, &f.Seq); err != nil {
		return err
	}
	return explainDuplicate(f, tx.QueryRow(ctx, insertFollow, f.ID, f.Owner, f.LeaderID, f.Follower, f.Quote, f.Mode,
		f.State,
		f.Revision, f.CreatedAt, f.Since, encode(f.Settings), encode(f.Progress), f.SealedKey).Scan(&f.Num))
}

// Change edits one of an owner's follows. A step that its replica decided on the old follow is not
// stored afterwards, and so not sent.
func Change(ctx context.Context, tx pgx.Tx, owner, id string, edit func(*Follow) error) (*Follow, error) {
	if _, err := tx.Exec(ctx, lockAdmissions); err != nil {
		return nil, err
	}
	var revision int64
	if err := tx.QueryRow(ctx, touchLeader, id, owner).Scan(&revision); errors.Is(err, pgx.ErrNoRows) {
		return nil, unknownFollow(id)
	} else if err != nil {
		return nil, err
	}
	f, err := find(ctx, tx, owner, id)
	if err != nil {
		return nil, err
	}
	mode := f.Mode
	if err := edit(f); err != nil {
		return nil, err
	}
	f.Revoked = false // the owner has just used a key
	f.RetryNow()
	if f.Mode != mode {
		if err := refuseCircle(ctx, tx, f); err != nil {
			return nil, err
		}
	}
	f.Revision = revision
	if f.Finished() {
		f.SealedKey = nil
	}
	_, err = tx.Exec(ctx, updateFollow, f.Num, f.Mode, f.State, f.Working(), f.Revision, encode(f.Settings),
		encode(f.Progress), f.SealedKey)
	if err != nil {
		return nil, explainDuplicate(f, err)
	}
	_, err = tx.Exec(ctx, wakeWebhook, f.Num)
	return f, err
}

// refuseCircle keeps a copy from coming round to be copied again, without end.
func refuseCircle(ctx context.Context, tx pgx.Tx, f *Follow) error {
	if f.Mode != rules.Live {
		return nil
	}
	var circular bool
	if err := tx.QueryRow(ctx, copiesFrom, f.Venue, f.Leader, f.Follower).Scan(&circular); err != nil || !circular {
		return err
	}
	return problem.New(http.StatusConflict, "circular_follow", "%s would copy its own trades by following %s",
		f.Follower, f.Leader)
}

func explainDuplicate(f *Follow, err error) error {
	if violation, ok := errors.AsType[*pgconn.PgError](err); ok && violation.ConstraintName == "follows_live_once" {
		return problem.New(http.StatusConflict, "already_following",
			"%s already follows %s live; change or stop that follow", f.Follower, f.Leader)
	}
	return err
}

func find(ctx context.Context, db querier, owner, id string) (*Follow, error) {
	follows, err := collect(ctx, db, scanFollow, selectFollows+`WHERE f.id = $1 AND f.owner = $2`, id, owner)
	if err != nil {
		return nil, err
	}
	if len(follows) == 0 {
		return nil, unknownFollow(id)
	}
	return follows[0], nil
}

// Find returns one of an owner's follows. Another's is as unknown as one that does not exist.
func (s *Store) Find(ctx context.Context, owner, id string) (*Follow, error) {
	return find(ctx, s.pool, owner, id)
}

// List returns an owner's follows after a number, oldest first. An empty state means any.
func (s *Store) List(ctx context.Context, owner, state string, after int64, limit int) ([]*Follow, error) {
	// Each statement has its index. One for both would be planned for either.
	if state == "" {
		return collect(ctx, s.pool, scanFollow,
			selectFollows+`WHERE f.owner = $1 AND f.num > $2 ORDER BY f.num LIMIT $3`, owner, after, limit)
	}
	return collect(ctx, s.pool, scanFollow,
		selectFollows+`WHERE f.owner = $1 AND f.state = $2 AND f.num > $3 ORDER BY f.num LIMIT $4`,
		owner, state, after, limit)
}
