package coordinator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const storedFormat = 1

const (
	lockRequester = `SELECT pg_advisory_xact_lock(hashtext('indenture coordinations'), hashtext($1))`
	countOpen     = `SELECT count(*) FROM coordinations WHERE requester = $1 AND finished_at IS NULL`
	insertRow     = `
		INSERT INTO coordinations (id, format, requester, plan, status, progress, term, created_at)
		VALUES ($1, $2, $3, $4, 'proposed', $5, '', $6)`
	selectRow = `
		SELECT id, sequence, format, requester, plan, status, decision, progress, term, rounds,
			created_at, decided_at, finished_at
		FROM coordinations WHERE id = $1`
	// Each filter has a statement that only its own index fits. The planner might otherwise walk all rows.
	selectPage = `
		SELECT id, sequence, format, requester, plan, status, decision, progress, term, rounds,
			created_at, decided_at, finished_at
		FROM coordinations WHERE sequence < $1 ORDER BY sequence DESC LIMIT $2`
	selectPageByStatus = `
		SELECT id, sequence, format, requester, plan, status, decision, progress, term, rounds,
			created_at, decided_at, finished_at
		FROM coordinations WHERE status >= $3 AND (status, sequence) < ($3, $1)
		ORDER BY status DESC, sequence DESC LIMIT $2`
	selectPageByRequester = `
		SELECT id, sequence, format, requester, plan, status, decision, progress, term, rounds,
			created_at, decided_at, finished_at
		FROM coordinations WHERE requester >= $3 AND (requester, sequence) < ($3, $1)
		ORDER BY requester DESC, sequence DESC LIMIT $2`
	selectPageByBoth = `
		SELECT id, sequence, format, requester, plan, status, decision, progress, term, rounds,
			created_at, decided_at, finished_at
		FROM coordinations WHERE status || ' ' || requester >= $3 AND (status || ' ' || requester, sequence) < ($3, $1)
		ORDER BY status || ' ' || requester DESC, sequence DESC LIMIT $2`
	startRow = `
		UPDATE coordinations SET status = 'preparing', term = $2, due_at = now()
		WHERE id = $1 AND status = 'proposed'`
	decideRow = `
		UPDATE coordinations SET decision = $2, status = $3, progress = $4, decided_at = $5, due_at = now()
		WHERE id = $1 AND decision IS NULL`
	rewriteRow = `
		UPDATE coordinations SET decision = decision
		WHERE id = $1 AND current_setting('synchronous_standby_names') <> ''`
	// The round's number keeps an executor that has lost the lease from undoing later progress.
	endRound = `
		UPDATE coordinations SET rounds = rounds + 1, progress = $3, status = $4, finished_at = $5,
			due_at = CASE WHEN $5::timestamptz IS NULL THEN now() + $6::interval END
		WHERE id = $1 AND rounds = $2 AND finished_at IS NULL`
	selectDue = `
		SELECT id FROM coordinations WHERE due_at <= now() AND (rounds > 0) = $1 AND id <> ALL($2)
		ORDER BY due_at LIMIT $3`
	oldestDue = `SELECT count(*), coalesce(min(decided_at), $1) FROM coordinations WHERE due_at IS NOT NULL`
)

// database is the pool, or one of its transactions.
type database interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func load(ctx context.Context, db database, id string) (*Coordination, error) {
	found, err := scan(db.QueryRow(ctx, selectRow, id))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, problem.New(http.StatusNotFound, "unknown_coordination", "no coordination has the id %.80q", id)
	}
	return found, err
}

func scan(row pgx.Row) (*Coordination, error) {
	var c Coordination
	var format int
	var planText, progressText []byte
	var decidedAt, finishedAt *time.Time
	err := row.Scan(&c.ID, &c.sequence, &format, &c.Requester, &planText, &c.Status, &c.Decision, &progressText,
		&c.term, &c.rounds, &c.CreatedAt, &decidedAt, &finishedAt)
	if err != nil {
		return nil, err
	}
	var stored plan
	var progress []Progress
	err = errors.Join(jsonx.Unmarshal(planText, &stored), jsonx.Unmarshal(progressText, &progress))
	if err != nil || format != storedFormat || len(progress) != len(stored.Parts) {
		return nil, errors.Join(fmt.Errorf("coordination %s, of format %d, cannot be read", c.ID, format), err)
	}
	for i, part := range stored.Parts {
		c.Legs = append(c.Legs, Leg{part, progress[i]})
	}
	c.Timeout, c.CreatedAt = stored.Timeout, c.CreatedAt.UTC()
	c.DecidedAt, c.FinishedAt = httpx.Value(decidedAt).UTC(), httpx.Value(finishedAt).UTC()
	return &c, nil
}

func encodeProgress(legs []Leg) string {
	progress := make([]Progress, len(legs))
	for i, leg := range legs {
		progress[i] = leg.Progress
	}
	return string(jsonx.MustMarshal(progress))
}

// decide stores a decision unless there is one, and returns the coordination with the one that stands.
func decide(ctx context.Context, db database, work *Coordination, decision Step, now time.Time) (*Coordination, error) {
	stored, err := db.Exec(ctx, decideRow, work.ID, decision, statusAfter(decision), encodeProgress(work.Legs), now)
	if err == nil && stored.RowsAffected() == 0 {
		err = secure(ctx, db, work.ID)
	}
	if err != nil {
		return nil, err
	}
	return load(ctx, db, work.ID)
}

// secure waits until synchronous standbys have a coordination as it was found stored. A commit that was
// cut off while it waited for them can be read all the same, and a promotion would lose it: a lost
// decision could be made the other way, and nobody would ever end the prepares of a lost request.
func secure(ctx context.Context, db database, id string) error {
	_, err := db.Exec(ctx, rewriteRow, id)
	return err
}
