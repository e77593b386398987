package pgstore

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// inspectionConnections hold the snapshot, four scans and two look-ups.
const inspectionConnections = 7

// ErrNoLedger means that a database holds no executor's tables, or no ledger in them.
var ErrNoLedger = errors.New("the database holds no ledger")

// Inspection reads every row as it was at one moment, while the ledger goes on. It neither migrates
// nor writes, so a role that may only SELECT is enough, and so is a standby.
type Inspection struct {
	// Store is for look-ups of rows that never change.
	*Store
	// Ledger, HeadNum and HeadID are what the table head says.
	Ledger  string
	HeadNum int64
	HeadID  []byte

	holder       pgx.Tx
	snapshot     string
	indexStorage *indexStorage
}

// Inspect connects and takes the snapshot.
func Inspect(ctx context.Context, url string) (*Inspection, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database URL: %w", err)
	}
	config.MaxConns = inspectionConnections
	maps.Copy(config.ConnConfig.RuntimeParams, sessionSettings)
	maps.Copy(config.ConnConfig.RuntimeParams, map[string]string{
		"search_path": "executor", "application_name": "indenture-verify", "client_encoding": "UTF8",
		"default_transaction_read_only": "on",
		"statement_timeout":             "0", "idle_in_transaction_session_timeout": "0",
	})
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		return postgres.CheckDirect(ctx, conn, "statement_timeout")
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	in := &Inspection{Store: &Store{Pool: &postgres.Pool{Pool: pool}}}
	if err := in.begin(ctx); err != nil {
		in.Close()
		return nil, postgres.NamePooler(err)
	}
	in.indexStorage = &indexStorage{store: in.Store, snapshot: in.holder}
	in.Index = index.New(in.indexStorage)
	return in, nil
}

// Whole tables are read, so the planner gets back the plans that sessionSettings take from it.
const wholeTables = `
BEGIN ISOLATION LEVEL REPEATABLE READ;
SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = on`

func (in *Inspection) begin(ctx context.Context) (err error) {
	in.holder, err = in.Pool.BeginTx(ctx, pgx.TxOptions{BeginQuery: wholeTables})
	if err != nil {
		return err
	}
	const query = `
SELECT pg_export_snapshot(), to_regclass('executor.head') IS NOT NULL,
       to_regclass('executor.frames') IS NULL OR (` + selectUpgrading + `)`
	var migrated, unpacked bool
	if err := in.holder.QueryRow(ctx, query).Scan(&in.snapshot, &migrated, &unpacked); err != nil {
		return err
	}
	if !migrated {
		return ErrNoLedger
	}
	if unpacked {
		return ErrNotUpgraded
	}
	err = in.holder.QueryRow(ctx, `SELECT ledger, block_num, block_id FROM head`).Scan(&in.Ledger, &in.HeadNum,
		&in.HeadID)
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNoLedger
	}
	if err == nil && strings.HasSuffix(in.Ledger, Moved) {
		return ErrMoved
	}
	return err
}

// ExecutorKeys returns those that the table state holds.
func (in *Inspection) ExecutorKeys(ctx context.Context) (ledger.ExecutorKeys, error) {
	return executorKeysIn(ctx, in.holder)
}

// Close must come after the end of every scan.
func (in *Inspection) Close() {
	if in.holder != nil {
		_ = in.holder.Rollback(context.Background()) // it wrote nothing
	}
	in.Pool.Close()
}

// scan streams a query's rows on a connection of its own. Postgres does any sorting, on its disk.
func scan[T any](
	ctx context.Context, in *Inspection, query string, read func(pgx.Rows) (T, error),
) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		tx, err := in.Pool.BeginTx(ctx,
			pgx.TxOptions{BeginQuery: wholeTables + `; SET TRANSACTION SNAPSHOT '` + in.snapshot + `'`})
		if err != nil {
			yield(zero, err)
			return
		}
		defer func() { _ = tx.Rollback(ctx) }()
		rows, _ := tx.Query(ctx, query)
		defer rows.Close()
		for rows.Next() {
			if !yield(read(rows)) {
				cancel() // or closing would read the rest
				return
			}
		}
		if rows.Err() != nil {
			yield(zero, rows.Err())
		}
	}
}

// BlockRow is a row of blocks. Err says why Block cannot be what the row holds.
type BlockRow struct {
	Block *ledger.Block
	Derived
	Err error
}

// BlockRows scans the blocks, without their entries, in order.
func (in *Inspection) BlockRows(ctx context.Context) iter.Seq2[BlockRow, error] {
	const query = `
SELECT block_num, format, id, previous, block_time, first, size, root, checkpoint, size_bytes, log_hashes, nonces, votes
FROM blocks ORDER BY block_num`
	return scan(ctx, in, query, func(rows pgx.Rows) (BlockRow, error) {
		b := &ledger.Block{Header: ledger.Header{Ledger: in.Ledger}}
		row := BlockRow{Block: b}
		var id, previous, root, votes []byte
		var at pgtype.Timestamptz
		if err := rows.Scan(&b.Num, &b.Version, &id, &previous, &at, &b.First, &b.Size, &root, &b.Checkpoint,
			&row.SizeBytes, &row.LogHashes, &row.Nonces, &votes); err != nil {
			return row, err
		}
		b.Time = at.Time.UTC()
		row.Err = errors.Join((*hashColumn)(&b.ID).ScanBytes(id), (*hashColumn)(&b.Previous).ScanBytes(previous),
			(*hashColumn)(&b.Root).ScanBytes(root))
		if votes != nil && jsonx.Unmarshal(votes, &b.Votes) != nil {
			row.Err = errors.New("its votes are malformed")
		}
		return row, nil
	})
}

// CosignedRows scans the cosigned checkpoints in order.
func (in *Inspection) CosignedRows(ctx context.Context) iter.Seq2[chain.Cosigned, error] {
	const query = `SELECT block_num, checkpoint FROM cosigned ORDER BY block_num`
	return scan(ctx, in, query, func(rows pgx.Rows) (chain.Cosigned, error) {
		return pgx.RowToStructByPos[chain.Cosigned](rows)
	})
}
