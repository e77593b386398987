// Package idempotency gives the Idempotency-Key header its meaning for writes that are not ledger
// transactions. The key commits in the same Postgres transaction as the write, so a write is never
// without its key, nor a key without its write.
//
// A service that uses it copies Schema into one of its migrations.
package idempotency

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
)

// Schema creates the table that a Store needs.
const Schema = `
CREATE TABLE idempotent_writes (
    scope      bytea PRIMARY KEY,
    request    bytea       NOT NULL,
    status     smallint    NOT NULL,
    location   text        NOT NULL,
    body       bytea,
    created_at timestamptz NOT NULL
);
CREATE INDEX idempotent_writes_age ON idempotent_writes (created_at);`

// The limits of a key.
const (
	minWriters        = 2
	maxWaitingWriters = 4096
)

const (
	MaxKeyBytes = 255
	Lifetime    = 24 * time.Hour
)

const (
	// A concurrent request under the same key waits here until the first has committed.
	claimKey = `
		INSERT INTO idempotent_writes AS w (scope, request, status, location, created_at) VALUES ($1, $2, 0, '', $3)
		ON CONFLICT (scope) DO UPDATE SET request = $2, created_at = $3 WHERE w.created_at < $4`
	readOutcome = `SELECT request = ANY($2), status, location, body FROM idempotent_writes WHERE scope = $1`
	saveOutcome = `UPDATE idempotent_writes SET status = $2, location = $3, body = $4 WHERE scope = $1`
	// Each new key clears more expired ones than it adds, so no background job is needed.
	dropExpired = `
		DELETE FROM idempotent_writes WHERE scope IN (
			SELECT scope FROM idempotent_writes WHERE created_at < $1 LIMIT 64 FOR UPDATE SKIP LOCKED)`
)

// Outcome is the answer to a write.
type Outcome struct {
	Status int
	// Location names what was made. After a replay it lets the caller look up how that stands now.
	Location string
	// Body is stored, so it must hold no secret. It is empty for a 204.
	Body jsonx.Raw
	// FirstBody, if set, is sent in place of Body the first time, and is never stored.
	FirstBody jsonx.Raw
	// Replayed is set by Do when an earlier request had this outcome.
	Replayed bool
}

// Write changes the service's tables through tx, and through nothing else.
type Write func(tx pgx.Tx) (Outcome, error)

// Store remembers outcomes in the schema of one service.
type Store struct {
	pool *pgxpool.Pool
	// writers leaves half of the connections to the service's own work.
	writers *share.Gate
	now     func() time.Time
}

// New returns the store of the schema that pool is confined to.
func New(pool *pgxpool.Pool, now func() time.Time) *Store {
	slots := max(int(pool.Stat().MaxConns())/2, minWriters)
	writers := share.NewGate(share.NewUsage(nil), "changes", slots, maxWaitingWriters, fair.Pace[string]{})
	return &Store{pool: pool, writers: writers, now: now}
}

// Serve is Do followed by Respond.
func (s *Store) Serve(w http.ResponseWriter, r *http.Request, body []byte, write Write) {
	outcome, err := s.Do(r, body, write)
	Respond(w, r, outcome, err)
}

// Do runs write in a transaction, unless the request's sender has used its key before. The request
// has passed auth.Require, and body is what httpx.Decode returned. A 4xx problem from write, other
// than 429, undoes the write and is remembered; any other error leaves the key unused.
func (s *Store) Do(r *http.Request, body []byte, write Write) (Outcome, error) {
	ctx, key := r.Context(), r.Header.Get(client.IdempotencyKeyHeader)
	if len(key) > MaxKeyBytes {
		return Outcome{}, problem.Invalid("Idempotency-Key may have at most %d bytes", MaxKeyBytes)
	}
	leave, err := s.writers.Enter(ctx, auth.From(ctx).Holder())
	if err != nil {
		return Outcome{}, err
	}
	defer leave()
	var outcome Outcome
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if key == "" {
			outcome, err = write(tx)
			return err
		}
		// The key is not stored, and salts the request's digest: a body may hold a secret.
		scope := digest(auth.From(ctx).Account, key)
		requests := [][]byte{
			digest(key, r.Method, r.URL.Path, string(jsonx.Canonical(body))),
			digest(key, r.Method, r.URL.Path, string(body)), // what release 1 stored
		}
		outcome, err = s.once(ctx, tx, scope, requests, write)
		return err
	})
	if err != nil {
		return Outcome{}, err
	}
	if outcome.Status >= http.StatusBadRequest {
		var refusal problem.Problem
		if err := jsonx.Unmarshal(outcome.Body, &refusal); err != nil {
			return Outcome{}, fmt.Errorf("stored refusal: %w", err)
		}
		return Outcome{Replayed: outcome.Replayed}, &refusal
	}
	return outcome, nil
}

// once stores the first of requests, and takes any of them for a repeat.
func (s *Store) once(ctx context.Context, tx pgx.Tx, scope []byte, requests [][]byte, write Write) (Outcome, error) {
	now := s.now()
	claim, err := tx.Exec(ctx, claimKey, scope, requests[0], now, now.Add(-Lifetime))
	if err != nil {
		return Outcome{}, err
	}
	if claim.RowsAffected() == 0 {
		return replay(ctx, tx, scope, requests)
	}
	var outcome Outcome
	err = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) (err error) {
		outcome, err = write(savepoint)
		return err
	})
	if refusal, ok := errors.AsType[*problem.Problem](err); ok && isFinal(refusal.Status) {
		outcome = Outcome{Status: refusal.Status, Body: jsonx.MustMarshal(refusal)}
	} else if err != nil {
		return Outcome{}, err
	}
	batch := &pgx.Batch{}
	batch.Queue(saveOutcome, scope, outcome.Status, outcome.Location, []byte(outcome.Body))
	batch.Queue(dropExpired, now.Add(-Lifetime))
	return outcome, tx.SendBatch(ctx, batch).Close()
}

func replay(ctx context.Context, tx pgx.Tx, scope []byte, requests [][]byte) (Outcome, error) {
	var same bool
	outcome := Outcome{Replayed: true}
	err := tx.QueryRow(ctx, readOutcome, scope, requests).Scan(&same, &outcome.Status, &outcome.Location,
		(*[]byte)(&outcome.Body))
	if err == nil && !same {
		err = reused(outcome)
	}
	return outcome, err
}

func reused(first Outcome) error {
	refusal := problem.New(http.StatusUnprocessableEntity, "idempotency_key_reused",
		"this Idempotency-Key was used for another request, which got status %d", first.Status)
	if first.Location != "" {
		refusal.Detail += "; see " + first.Location + " before you send again"
		return refusal.With("location", first.Location)
	}
	return refusal
}

func isFinal(status int) bool {
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError &&
		status != http.StatusTooManyRequests
}

func digest(parts ...string) []byte {
	hash := sha256.New()
	_, _ = fmt.Fprint(hash, "indenture/idempotency/v1")
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "\n%d:%s", len(part), part)
	}
	return hash.Sum(nil)
}

// Respond answers with what Do returned.
func Respond(w http.ResponseWriter, r *http.Request, outcome Outcome, err error) {
	if outcome.Replayed {
		w.Header().Set(client.ReplayedHeader, "true")
	}
	if outcome.Location != "" {
		w.Header().Set("Location", outcome.Location)
	}
	switch {
	case err != nil:
		httpx.Error(w, r, err)
	case len(outcome.FirstBody) > 0:
		httpx.Raw(w, outcome.Status, outcome.FirstBody)
	case len(outcome.Body) > 0:
		httpx.Raw(w, outcome.Status, outcome.Body)
	default:
		w.WriteHeader(outcome.Status)
	}
}
