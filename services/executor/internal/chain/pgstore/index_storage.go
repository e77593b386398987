package pgstore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// maxStride is how many transactions the index reads from the blocks at once.
const maxStride = 2048

// errEnough ends a read that has all it can hold.
var errEnough = errors.New("enough has been read")

// indexStorage implements index.Storage.
type indexStorage struct {
	store *Store
	// stride shrinks where transactions are large.
	stride atomic.Int64

	// snapshot is set for an inspection, from under which runs could otherwise be merged away.
	snapshot     pgx.Tx
	snapshotLock sync.Mutex
	// damagedFrom, if set, hides the runs that go past it.
	damagedFrom *int64
}

func (s *indexStorage) use(ctx context.Context, read func(context.Context, querier) error) error {
	if s.snapshot == nil {
		return translate(read(ctx, s.store.Pool))
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.snapshotLock.Lock()
	defer s.snapshotLock.Unlock()
	return read(context.WithoutCancel(ctx), s.snapshot) // a cancelled statement would end the snapshot
}

const selectSize = `SELECT coalesce((SELECT size FROM blocks ORDER BY block_num DESC LIMIT 1), 0)`

func (s *indexStorage) Size(ctx context.Context) (size int64, err error) {
	err = s.use(ctx, func(ctx context.Context, db querier) error { return db.QueryRow(ctx, selectSize).Scan(&size) })
	return size, err
}

func (s *indexStorage) Committed(ctx context.Context, first, end int64) (found []chain.Committed, err error) {
	const minStride = 16
	stride, bytes := max(s.stride.Load(), minStride), 0
	err = readBetween(ctx, s.store.Pool, first, min(end, first+stride), receiptsOnly, func(c chain.Committed) error {
		found, bytes = append(found, c), bytes+len(c.Leaf)+c.Parts.SizeBytes()
		if bytes >= maxPageBytes/2 {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		s.stride.Store(int64(len(found)))
		return found, nil
	}
	if bytes < maxPageBytes/4 {
		s.stride.Store(min(2*stride, maxStride))
	}
	return found, err
}

const selectRuns = `SELECT run, first, size, size_bytes FROM index_runs WHERE published ORDER BY first, run`

func scanRun(row pgx.CollectableRow) (*index.Run, error) {
	run := &index.Run{}
	return run, row.Scan(&run.ID, &run.First, &run.Size, &run.Bytes)
}

func (s *indexStorage) Runs(ctx context.Context) (runs []*index.Run, err error) {
	err = s.use(ctx, func(ctx context.Context, db querier) error {
		rows, _ := db.Query(ctx, selectRuns)
		runs, err = pgx.CollectRows(rows, scanRun)
		return err
	})
	if s.damagedFrom != nil {
		runs = slices.DeleteFunc(runs, func(run *index.Run) bool { return run.Size > *s.damagedFrom })
	}
	return runs, err
}

const selectPages = `
SELECT place, page.* FROM unnest($1::bigint[], $2::bytea[], $3::bigint[])
    WITH ORDINALITY AS seek (run, term, age, place),
LATERAL (SELECT term, age, postings FROM index_pages WHERE run = seek.run AND (term, age) >= (seek.term, seek.age)
         ORDER BY term, age LIMIT $4) page`

func (s *indexStorage) Pages(ctx context.Context, seeks []index.Seek, limit int) ([][]index.Page, error) {
	runs, terms, ages := make([]int64, len(seeks)), make([][]byte, len(seeks)), make([]int64, len(seeks))
	for i, seek := range seeks {
		runs[i], terms[i], ages[i] = seek.Run, seek.Term, -seek.Position
	}
	pages := make([][]index.Page, len(seeks))
	return pages, s.use(ctx, func(ctx context.Context, db querier) error {
		var place, age int64
		var term, postings []byte
		rows, _ := db.Query(ctx, selectPages, runs, terms, ages, limit)
		_, err := pgx.ForEachRow(rows, []any{&place, &term, &age, &postings}, func() error {
			last := index.Place{Term: term, Position: -age}
			pages[place-1] = append(pages[place-1], index.Page{Last: last, Postings: postings})
			return nil
		})
		return err
	})
}
