package reports

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/reports/query"
)

const (
	// maxPageBytes ends a page of large records early.
	maxPageBytes = 8 << 20
	// An export's snapshot keeps Postgres from clearing old rows away, the ledger's too.
	maxExportTime = 5 * time.Minute
)

// Request is a question about one collection.
type Request struct {
	Contract, Collection string
	Parameters           url.Values
	Viewer               ledger.Viewer
	// MinBlock is a block that the answer must include. It waits for that until Deadline.
	MinBlock int64
	Deadline time.Time
}

// Page is some of an answer's items, as they were after a block.
type Page struct {
	// Items is a JSON array.
	Items    []byte
	Next     *string
	BlockNum int64
}

// Page answers on a reader's connection, within its time limit.
func (p *Projection) Page(ctx context.Context, request Request) (page Page, err error) {
	err = p.read(ctx, p.pool, request, query.Page, func(q *query.Query, blockNum int64, rows pgx.Rows) error {
		page = Page{Items: []byte{'['}, BlockNum: blockNum}
		var cursor string
		for count := 0; rows.Next(); count++ {
			if count == q.Limit || len(page.Items) > maxPageBytes {
				page.Next = &cursor
				break
			}
			if count > 0 {
				page.Items = append(page.Items, ',')
			}
			page.Items = q.AppendItem(page.Items, rows.RawValues())
			if count+1 == q.Limit || len(page.Items) > maxPageBytes {
				cursor = q.Cursor(rows.RawValues())
			}
		}
		page.Items = append(page.Items, ']')
		return nil
	})
	return page, err
}

// Export writes all rows as CSV. It calls begin once the first is at hand, and an error after that cuts the rows short.
// The writer must not block once its context has ended, since the export holds a connection.
func (p *Projection) Export(
	ctx context.Context, holder string, request Request, begin func(ctx context.Context, blockNum int64) io.Writer,
) error {
	ctx, leave, err := p.exports.Take(ctx, holder)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeoutCause(ctx, maxExportTime, problem.New(http.StatusBadRequest, "query_too_costly",
		"the export took over %s; ask for fewer rows", maxExportTime))
	defer cancel()
	err = p.read(ctx, p.pool.Pool, request, query.Export, func(q *query.Query, blockNum int64, rows pgx.Rows) error {
		more := rows.Next()
		if rows.Err() != nil {
			return rows.Err()
		}
		out := csv.NewWriter(begin(ctx, blockNum))
		err := out.Write(q.Header())
		for ; err == nil && more; more = rows.Next() {
			err = out.Write(q.Record(rows.RawValues()))
		}
		out.Flush()
		if err = cmp.Or(err, out.Error()); err != nil {
			cancel() // or the rest would still be read
		}
		return err
	})
	if refusal, refused := errors.AsType[*problem.Problem](context.Cause(ctx)); refused && err != nil {
		return refusal
	}
	return err
}

type consumer func(q *query.Query, blockNum int64, rows pgx.Rows) error

// obstacle says why a collection cannot be read yet.
type obstacle string

func (o obstacle) Error() string { return string(o) }

const behind obstacle = "it is catching up with the ledger"

func (p *Projection) read(ctx context.Context, db postgres.DB, r Request, form query.Form, consume consumer) error {
	r.MinBlock = max(r.MinBlock, p.chain.Tip().Head.Num)
	err := p.await(ctx, r, func(needed int64) error { return p.tryRead(ctx, db, r, form, needed, consume) })
	if cause, waited := errors.AsType[obstacle](err); waited {
		return problem.New(http.StatusServiceUnavailable, "collection_not_ready",
			"%s of %s cannot be read now: %s; try again", r.Collection, r.Contract, cause)
	}
	return explain(err)
}

// await calls try when the tables have come far enough, and again after each round while that meets an obstacle.
func (p *Projection) await(ctx context.Context, r Request, try func(needed int64) error) error {
	waiting, cancel := context.WithDeadline(ctx, r.Deadline)
	defer cancel()
	for {
		needed, progressed, err := p.needed(r)
		if err == nil {
			err = try(needed)
		}
		cause, mustWait := errors.AsType[obstacle](err)
		if !mustWait {
			return err
		}
		if cause == behind {
			p.records.hurry()
		}
		select {
		case <-progressed:
		case <-time.After(minRest): // the end of a migration may have been collected meanwhile
			p.records.hurry()
		case <-waiting.Done():
			return cause
		}
	}
}

// needed returns the block up to which the tables must be stored. Another contract's writes need not be waited for.
func (p *Projection) needed(r Request) (blockNum int64, progressed <-chan struct{}, err error) {
	f := p.records
	f.mu.Lock()
	defer f.mu.Unlock()
	blockNum = min(r.MinBlock, p.collections.changedAt[r.Contract])
	if !f.isOpen || f.added.num < r.MinBlock || f.stored.num < blockNum {
		err = behind
	}
	return blockNum, f.progressed, err
}

const selectReadiness = `SELECT block_num, coalesce(obstacle, '') FROM readiness WHERE id = $1`

func (p *Projection) tryRead(
	ctx context.Context, db postgres.DB, r Request, form query.Form, needed int64, consume consumer,
) error {
	known := *p.collections.catalogue.Load()
	t := known.named(r.Contract, r.Collection)
	if t == nil {
		return unknownCollection(r, known[r.Contract])
	}
	q, err := query.Parse(t.Collection, r.Parameters, form)
	if err != nil {
		return err
	}
	var args query.Arguments
	statement := q.SQL(&args, t.sources(&args, r.Viewer)...)
	snapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, db, snapshot, func(tx pgx.Tx) error {
		var blockNum int64
		var cause obstacle
		switch err := tx.QueryRow(ctx, selectReadiness, t.id).Scan(&blockNum, &cause); {
		case errors.Is(err, pgx.ErrNoRows), err == nil && blockNum < needed:
			return behind
		case err != nil:
			return err
		case cause != "":
			return cause
		}
		// This mode plans for the values at hand, keeps no statement, and has Postgres answer in text.
		rows, err := tx.Query(ctx, statement, append([]any{pgx.QueryExecModeExec}, args...)...)
		if err != nil {
			return err
		}
		err = consume(q, max(blockNum, r.MinBlock), rows)
		rows.Close()
		return cmp.Or(err, rows.Err())
	})
}

func unknownCollection(r Request, tables []*table) error {
	names := []string{}
	for _, t := range tables {
		names = append(names, t.Name)
	}
	return problem.New(http.StatusNotFound, "unknown_collection", "%s has no collection %.80q; it has %q", r.Contract,
		r.Collection, names)
}

func explain(err error) error {
	switch stateOf(err) {
	case pgerrcode.QueryCanceled:
		return problem.New(http.StatusBadRequest, "query_too_costly",
			"the query took over %s; filter and order by an index's fields, or ask for text/csv", postgres.ReadTimeout)
	case pgerrcode.UndefinedTable:
		return problem.Unavailable("the collection has just changed; try again")
	}
	return withoutValues(err)
}
