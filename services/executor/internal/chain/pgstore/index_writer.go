package pgstore

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

const (
	pagesPerDelete = 2048
	// vacuumAfterPages is how many deleted pages are worth a VACUUM, after which new runs take their room.
	// Autovacuum comes only once a minute, by when merges would have left several times the index behind.
	vacuumAfterPages = 1024
)

// indexedWriter is a term's chain.Writer, whose commits keep the index current.
type indexedWriter struct {
	chain.Writer
	indexer *index.Indexer
}

func (w indexedWriter) Commit(ctx context.Context, block *chain.Block) error {
	return w.indexer.Commit(ctx, block, func() error { return w.Writer.Commit(ctx, block) })
}

// withIndex builds what the index lacks, and keeps it current until ctx ends.
func (s *Store) withIndex(ctx context.Context, w chain.Writer) (chain.Writer, error) {
	indexer, err := s.Index.Follow(ctx, &indexWriter{store: s, epoch: w.Epoch()}, s.Indexing)
	if err != nil {
		return nil, err
	}
	return indexedWriter{w, indexer}, nil
}

// BuildIndex stores all that the index lacks. It is for a database on which no executor is running.
func (s *Store) BuildIndex(ctx context.Context) error {
	w := &indexWriter{store: s}
	if err := s.Pool.QueryRow(ctx, `SELECT epoch FROM head`).Scan(&w.epoch); err != nil {
		return translate(err)
	}
	if _, err := s.Index.Follow(ctx, w, s.Indexing); err != nil {
		return err
	}
	defer s.Index.Stop()
	return s.Index.Flush(ctx)
}

// indexWriter implements index.Writer.
type indexWriter struct {
	store        *Store
	epoch        int64
	deletedPages int64
}

// The index has a lock of its own, so that commits never wait for it. The epoch is read once the lock is held,
// so a new term sees every write of the old one. With a transaction id, endOtherWriters can end a frozen holder.
const (
	lockIndex         = `SELECT pg_current_xact_id(), pg_advisory_xact_lock('index_runs'::regclass::oid::bigint)`
	requireIndexEpoch = `SELECT require((SELECT epoch FROM head) = $1, 'another executor has taken over')`
)

// transact sends statements as one transaction behind the fence.
func (w *indexWriter) transact(ctx context.Context, queue func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	batch := &pgx.Batch{}
	batch.Queue(lockIndex)
	batch.Queue(requireIndexEpoch, w.epoch)
	queue(batch)
	return translate(w.store.Pool.SendBatch(ctx, batch).Close())
}

func (w *indexWriter) Create(ctx context.Context) (id int64, err error) {
	err = w.transact(ctx, func(batch *pgx.Batch) {
		batch.Queue(`INSERT INTO index_runs DEFAULT VALUES RETURNING run`).
			QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
	})
	return id, err
}

const insertPages = `
INSERT INTO index_pages (run, term, age, postings)
SELECT $1, unnest($2::bytea[]), unnest($3::bigint[]), unnest($4::bytea[])`

func (w *indexWriter) Append(ctx context.Context, run int64, pages []index.Page) error {
	terms, ages, postings := make([][]byte, len(pages)), make([]int64, len(pages)), make([][]byte, len(pages))
	for i, page := range pages {
		terms[i], ages[i], postings[i] = page.Last.Term, -page.Last.Position, page.Postings
	}
	return w.transact(ctx, func(batch *pgx.Batch) { batch.Queue(insertPages, run, terms, ages, postings) })
}

const (
	publishRun = `
WITH done AS (UPDATE index_runs SET published = true, first = $2, size = $3, size_bytes = $4 WHERE run = $1 RETURNING 1)
SELECT require(count(*) = 1, 'a run of the index was deleted while it was written') FROM done`
	hideRuns = `UPDATE index_runs SET published = false WHERE run = ANY($1)`
)

func (w *indexWriter) Publish(ctx context.Context, run *index.Run, replaced []int64) error {
	return w.transact(ctx, func(batch *pgx.Batch) {
		batch.Queue(publishRun, run.ID, run.First, run.Size, run.Bytes)
		batch.Queue(hideRuns, replaced)
	})
}

const hideOtherRuns = `UPDATE index_runs SET published = false WHERE run <> ALL($1) RETURNING run`

func (w *indexWriter) KeepOnly(
	ctx context.Context, keep func([]*index.Run) []*index.Run,
) (kept []*index.Run, hidden []int64, err error) {
	err = w.transact(ctx, func(batch *pgx.Batch) {
		batch.Queue(selectRuns).Query(func(rows pgx.Rows) (err error) {
			kept, err = pgx.CollectRows(rows, scanRun)
			return err
		})
	})
	if err != nil {
		return nil, nil, err
	}
	kept = keep(kept)
	ids := make([]int64, len(kept))
	for i, run := range kept {
		ids[i] = run.ID
	}
	err = w.transact(ctx, func(batch *pgx.Batch) {
		batch.Queue(hideOtherRuns, ids).Query(func(rows pgx.Rows) (err error) {
			hidden, err = pgx.CollectRows(rows, pgx.RowTo[int64])
			return err
		})
	})
	return kept, hidden, err
}

const (
	deleteLastPages = `
DELETE FROM index_pages WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM index_pages WHERE run = $1 ORDER BY term DESC, age DESC LIMIT $2))`
	deleteEmptyRun = `DELETE FROM index_runs WHERE run = $1 AND NOT EXISTS (SELECT FROM index_pages WHERE run = $1)`
	// Giving room back to the disk would lock readers out, and the next run needs it again.
	vacuumPages = `VACUUM (SKIP_LOCKED, TRUNCATE false) index_pages`
)

func (w *indexWriter) Delete(ctx context.Context, run int64) (gone bool, err error) {
	err = w.transact(ctx, func(batch *pgx.Batch) {
		batch.Queue(deleteLastPages, run, pagesPerDelete).Query(func(rows pgx.Rows) error {
			rows.Close()
			w.deletedPages += rows.CommandTag().RowsAffected()
			gone = rows.CommandTag().RowsAffected() < pagesPerDelete
			return rows.Err()
		})
		batch.Queue(deleteEmptyRun, run)
	})
	if err == nil && gone && w.deletedPages >= vacuumAfterPages {
		w.deletedPages = 0
		_, err = w.store.Pool.Exec(ctx, vacuumPages)
	}
	return gone, translate(err)
}
