// Package store keeps the feed's blocks in Postgres. Any number of replicas may append the same
// blocks: the first one's copy stays.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/events/internal/message"
)

// ChunkBytes is the size, before compression, at which a chunk is full. It is also about what one
// Load returns.
const ChunkBytes = 256 << 10

const (
	// A load reads this many rows, however few it keeps. They fill ChunkBytes even if each has one transfer.
	maxChunksPerLoad  = 128
	maxChunksPerPrune = 1000
)

const (
	extentColumns = `generation, ledger, oldest, head, head_id, irreversible, bytes`

	appendChunk = `
		WITH moved AS (
			UPDATE feed SET ledger = $3, head = $4, head_id = $5, irreversible = greatest(irreversible, $6),
				bytes = bytes + length($9::bytea)
			WHERE generation = $1 AND head = $2 AND ledger IN ('', $3) RETURNING ` + extentColumns + `
		), added AS (
			INSERT INTO chunks (last_block, last_time, loaded_bytes, data) SELECT $4, $7, $8, $9 FROM moved
		)
		SELECT * FROM moved`

	loadChunks = `
		SELECT data FROM (
			SELECT last_block, data, sum(loaded_bytes) OVER (ORDER BY last_block) - loaded_bytes AS before
			FROM chunks WHERE last_block >= $1 ORDER BY last_block LIMIT $2
		) AS following WHERE before < $3 ORDER BY last_block`

	// Block time never decreases, so both limits cut a prefix.
	pruneChunks = `
		WITH dropped AS (
			DELETE FROM chunks WHERE last_block IN (
				SELECT last_block FROM (
					SELECT last_block, last_time, sum(length(data)) OVER (ORDER BY last_block) - length(data) AS before
					FROM chunks WHERE last_block <= $1 ORDER BY last_block LIMIT $4
				) AS earliest WHERE last_time < $2 OR before < $3
			) RETURNING last_block, length(data) AS size
		)
		UPDATE feed SET oldest = last + 1, bytes = bytes - size
		FROM (SELECT max(last_block) AS last, sum(size) AS size FROM dropped) AS total WHERE last IS NOT NULL`

	emptyStore = `
		UPDATE feed SET generation = generation + 1, ledger = '', oldest = $1, head = $1::bigint - 1, head_id = NULL,
			irreversible = 0, bytes = 0`
)

// Extent says what the store holds: the blocks from Oldest to Head.
type Extent struct {
	Generation   int64
	Ledger       string // empty until the first block
	Oldest, Head int64
	HeadID       []byte // nil until the first block
	Irreversible int64
	Bytes        int64
}

// Retention limits the store. Zero sets no limit.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Store is the feed's history.
type Store struct{ pool postgres.DB }

// New returns the store in the schema that pool is confined to.
func New(pool postgres.DB) *Store { return &Store{pool} }

// Extent reads what the store holds.
func (s *Store) Extent(ctx context.Context) (Extent, error) {
	return scanExtent(s.pool.QueryRow(ctx, `SELECT `+extentColumns+` FROM feed`))
}

func scanExtent(row pgx.Row) (Extent, error) {
	var e Extent
	err := row.Scan(&e.Generation, &e.Ledger, &e.Oldest, &e.Head, &e.HeadID, &e.Irreversible, &e.Bytes)
	return e, err
}

// Append adds consecutive blocks as one chunk, if they go on where the given generation of the
// store ends. Either way it returns what the store then holds.
func (s *Store) Append(
	ctx context.Context, generation int64, ledgerID string, blocks []*message.Block, irreversible int64,
) (Extent, error) {
	size := 0
	for _, block := range blocks {
		size += block.Size()
	}
	buffers := spareBuffers.Get().(*chunkBuffers)
	defer spareBuffers.Put(buffers)
	chunk, err := buffers.encode(blocks, size)
	if err != nil {
		return Extent{}, err
	}
	last := blocks[len(blocks)-1]
	extent, err := scanExtent(s.pool.QueryRow(ctx, appendChunk,
		generation, blocks[0].Num-1, ledgerID, last.Num, last.ID[:], min(irreversible, last.Num), last.Time, size,
		chunk))
	if errors.Is(err, pgx.ErrNoRows) {
		return s.Extent(ctx)
	}
	return extent, err
}

// Load returns consecutive blocks, among them num unless the store does not hold it.
func (s *Store) Load(ctx context.Context, num int64) ([]*message.Block, error) {
	rows, err := s.pool.Query(ctx, loadChunks, num, maxChunksPerLoad, ChunkBytes)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var blocks []*message.Block
	for rows.Next() {
		var chunk []byte
		if err := rows.Scan(&chunk); err != nil {
			return nil, err
		}
		blocks, err = appendChunkBlocks(blocks, chunk)
		if err != nil {
			return nil, err
		}
	}
	return blocks, rows.Err()
}

// Prune drops some of the oldest chunks that lie outside the retention, and reports whether there
// were any. It keeps every block after irreversible, whose CommitBlock is still to come.
func (s *Store) Prune(ctx context.Context, retention Retention, now time.Time, irreversible int64) (bool, error) {
	pruned := false
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		extent, err := scanExtent(tx.QueryRow(ctx, `SELECT `+extentColumns+` FROM feed FOR UPDATE`))
		if err != nil {
			return err
		}
		var (
			cutoff time.Time
			excess int64
		)
		if retention.Age > 0 {
			cutoff = now.Add(-retention.Age)
		}
		if retention.Bytes > 0 {
			excess = extent.Bytes - retention.Bytes
		}
		tag, err := tx.Exec(ctx, pruneChunks, irreversible, cutoff, excess, maxChunksPerPrune)
		pruned = tag.RowsAffected() > 0
		return err
	})
	return pruned, err
}

// Empty drops every block, so that the replicas fetch them again from a block on.
func Empty(ctx context.Context, tx pgx.Tx, from int64) error {
	// Locking the table first is the order in which an append takes its locks too.
	if _, err := tx.Exec(ctx, `LOCK feed IN EXCLUSIVE MODE; TRUNCATE chunks`); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, emptyStore, from)
	return err
}

// Rebuild is Empty in a transaction of its own.
func (s *Store) Rebuild(ctx context.Context, from int64) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return Empty(ctx, tx, from) })
}
