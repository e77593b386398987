package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

// Each write of a claim is one statement, so that a frozen replica never holds a lock.
const (
	claimLeader = `
		UPDATE leaders l SET holder = $2, epoch = epoch + 1
		WHERE id = $1 AND NOT EXISTS (SELECT FROM replicas r WHERE r.id = l.holder AND r.id <> $2
			AND r.lease_until > now())
		RETURNING epoch, revision, seq, cursor_time, floor_time, status`
	// Eviction looks at the oldest rows only: a few more than are added.
	ingestFills = `
		WITH fence AS (
			UPDATE leaders SET seq = $3, cursor_time = $4, floor_time = $5, outside_window = outside_window + $6
			WHERE id = $1 AND epoch = $2 RETURNING id
		), added AS (
			INSERT INTO fills SELECT fence.id, f.*
				FROM fence, unnest($7::bigint[], $8::bytea[], $9::timestamptz[], $10::json[]) f
		), evicted AS (
			DELETE FROM fills WHERE leader_id = (SELECT id FROM fence) AND time < $5 AND seq <= $11
				AND seq = ANY (ARRAY(
				SELECT seq FROM fills WHERE leader_id = $1 ORDER BY seq LIMIT 4 * cardinality($7::bigint[]))))
		SELECT FROM fence`
)

// Claim is one replica's turn at a leader. It is for one goroutine, and is of no use after an error:
// what was written is then found out by claiming again.
type Claim struct {
	store                   *Store
	leader, epoch, revision int64
	// Seq numbers the leader's newest stored fill.
	Seq           int64
	Cursor, Floor time.Time
	Status        LeaderStatus
}

// Claim takes a leader that no other replica holds, and fences off every earlier claim.
func (s *Store) Claim(ctx context.Context, replica string, leader int64) (*Claim, error) {
	c := &Claim{store: s, leader: leader}
	var status []byte
	if err := s.pool.QueryRow(ctx, claimLeader, leader, replica).Scan(&c.epoch, &c.revision, &c.Seq, &c.Cursor,
		&c.Floor, &status); err != nil {
		return nil, fenced(err)
	}
	return c, jsonx.Unmarshal(status, &c.Status)
}

func fenced(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrFenced
	}
	return err
}

// Follows returns the leader's working follows.
func (c *Claim) Follows(ctx context.Context) ([]*Follow, error) {
	return collect(ctx, c.store.pool, scanFollow, selectFollows+`WHERE f.leader_id = $1 AND f.working ORDER BY f.num`,
		c.leader)
}

// Changed returns the follows that owners have made or changed since the claim or the last call.
func (c *Claim) Changed(ctx context.Context) ([]*Follow, error) {
	follows, err := collect(ctx, c.store.pool, scanFollow, selectFollows+`WHERE f.leader_id = $1 AND f.revision > $2`,
		c.leader, c.revision)
	for _, f := range follows {
		c.revision = max(c.revision, f.Revision)
	}
	return follows, err
}

// Window returns the keys that earlier claims have seen.
func (c *Claim) Window(ctx context.Context, length time.Duration) (*rules.Window, error) {
	window := rules.NewWindow(length, c.Cursor, c.Floor)
	var key []byte
	var at time.Time
	rows, _ := c.store.pool.Query(ctx, `SELECT key, time FROM fills WHERE leader_id = $1 AND time >= $2`, c.leader,
		c.Floor)
	_, err := pgx.ForEachRow(rows, []any{&key, &at}, func() error {
		window.Remember(rules.Key(key), at)
		return nil
	})
	return window, err
}

// Fills returns the stored fills after one.
func (c *Claim) Fills(ctx context.Context, after int64) ([]rules.Fill, error) {
	return collect(ctx, c.store.pool, scanJSON[rules.Fill],
		`SELECT fill FROM fills WHERE leader_id = $1 AND seq > $2 ORDER BY seq`, c.leader, after)
}

// Ingest numbers fresh fills and stores them with the window's new bounds. It evicts some that have
// left the window and that every follow has handled.
func (c *Claim) Ingest(
	ctx context.Context, fills []rules.Fill, window *rules.Window, outsideWindow int, handled int64,
) error {
	seqs, times := make([]int64, len(fills)), make([]time.Time, len(fills))
	keys, bodies := make([][]byte, len(fills)), make([][]byte, len(fills))
	for i := range fills {
		c.Seq++
		fill, key := &fills[i], fills[i].Key()
		fill.Seq = c.Seq
		seqs[i], keys[i], times[i], bodies[i] = c.Seq, key[:], fill.Time, encode(fill)
	}
	return fenced(c.store.pool.QueryRow(ctx, ingestFills, c.leader, c.epoch, c.Seq, window.Cursor, window.Floor,
		outsideWindow,
		seqs, keys, times, bodies, handled).Scan())
}

// Report stores the leader's status if it has changed.
func (c *Claim) Report(ctx context.Context, status LeaderStatus) error {
	if status == c.Status {
		return nil
	}
	c.Status = status
	return fenced(c.store.pool.QueryRow(ctx, `UPDATE leaders SET status = $3 WHERE id = $1 AND epoch = $2 RETURNING 1`,
		c.leader, c.epoch, encode(status)).Scan(nil))
}
