package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/postgres"
	"github.com/indenture/indenture/internal/sabotage"
	"github.com/indenture/indenture/internal/sleep"
)

const (
	writeTimeout = time.Minute
	outagePause  = 200 * time.Millisecond
)

// ErrFenced means that another executor has taken over.
var ErrFenced = errors.New("another executor has taken over")

// Writer commits for one term. One goroutine uses it.
type Writer struct {
	pool  *pgxpool.Pool
	epoch int64
	// OnOutage, if set, hears of each failure that is ridden out.
	OnOutage func(error)
}

// Epoch numbers the term.
func (w *Writer) Epoch() int64 { return w.epoch }

// Commit makes a block durable, riding out outages of Postgres. After an error the term is over:
// nothing that ran on top of the block may be kept.
func (w *Writer) Commit(ctx context.Context, block *Block) error {
	unknown := false
	return w.persevere(ctx, func(ctx context.Context) error {
		if unknown {
			if landed, err := w.landed(ctx, block); landed || err != nil {
				return err
			}
		}
		unknown = true
		return w.transact(ctx, func(tx *pipeline) error { return block.write(ctx, tx) })
	})
}

func (w *Writer) persevere(ctx context.Context, try func(ctx context.Context) error) error {
	for {
		limited, cancel := context.WithTimeout(ctx, writeTimeout)
		err := try(limited)
		cancel()
		if err == nil || ctx.Err() != nil || !postgres.IsUnavailable(err) {
			return err
		}
		if w.OnOutage != nil {
			w.OnOutage(err)
		}
		if !sleep.For(ctx, outagePause) {
			return ctx.Err()
		}
	}
}

// landed settles a commit whose outcome is unknown. Locking the head waits for that commit to end.
// Writing to it also waits for synchronous standbys, which a commit that was cut off may not have.
func (w *Writer) landed(ctx context.Context, block *Block) (bool, error) {
	var same bool
	err := w.pool.QueryRow(ctx, `UPDATE head SET epoch = epoch RETURNING block_id = $1`, block.ID[:]).Scan(&same)
	return same, err
}

// A reload can turn fsync off under connections that were checked when they opened.
const requireFsync = `SELECT require(current_setting('fsync')::boolean, '` + postgres.NoFsync + `')`

// transact runs one SERIALIZABLE transaction behind the fence. Locks are taken in one order: the
// head, then the rows of sys.locks by key, then all else.
func (w *Writer) transact(ctx context.Context, write func(*pipeline) error) error {
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which closes a connection that is left in a transaction
	tx := &pipeline{conn: conn.Conn()}
	tx.Queue(`BEGIN ISOLATION LEVEL SERIALIZABLE`)
	if !sabotage.Skips(sabotage.Fence) {
		tx.Queue(`SELECT require(epoch = $1, 'another executor has taken over') FROM (SELECT epoch FROM head FOR UPDATE) locked`, w.epoch)
	}
	tx.Queue(requireFsync)
	if err := write(tx); err != nil {
		return err
	}
	tx.Queue(`COMMIT`)
	return tx.flush(ctx)
}

const moveHead = `
WITH moved AS (UPDATE head SET block_num = $1, block_id = $2 WHERE block_id = $3 RETURNING 1)
SELECT require(count(*) = 1, 'the head is not the parent of the block') FROM moved`

var (
	blocksTable       = newTable("blocks", "block_num bigint", "format smallint", "id bytea", "previous bytea", "block_time timestamptz", "first bigint", "size bigint", "root bytea", "size_bytes bigint", "checkpoint text", "log_hashes bytea", "votes text")
	transactionsTable = newTable("transactions", "position bigint", "block_num bigint", "id bytea", "nonce uuid", "sender text", "body text", "receipt text")
	historyTable      = newTable("history", "position bigint", "block_num bigint", "contract text", "key text", "value text")
	stateTable        = newTable("state", "position bigint", "block_num bigint", "contract text", "key text", "value text")
	activityTable     = newTable("contract_activity", "contract text", "first bigint", "positions bigint[]")
)

func (b *Block) write(ctx context.Context, tx *pipeline) error {
	tx.Queue(moveHead, b.Num, b.ID[:], b.Previous[:])
	all, net := b.changes()
	created := b.overwrite(tx, net)

	var votes jsonx.Raw
	if len(b.Votes) > 0 {
		votes = jsonx.MustMarshal(b.Votes)
	}
	sizeBytes := 0
	for i := range b.Entries {
		sizeBytes += b.Entries[i].SizeBytes()
	}
	tx.Queue(blocksTable.insert, b.Num, b.Version, b.ID[:], b.Previous[:], b.Time, b.First, b.Size, b.Root[:], sizeBytes, b.Checkpoint, b.LogHashes, []byte(votes))
	for contract, positions := range b.activity() {
		tx.Queue(activityTable.insert, contract, b.First, positions)
	}
	b.finishPending(tx)

	changeRows := func(changes []change) func(int, []any) []any {
		return func(i int, row []any) []any {
			c := &changes[i]
			return append(row, c.position, b.Num, c.Contract, c.Key.Key, []byte(c.value))
		}
	}
	if err := tx.insert(ctx, stateTable, len(created), changeRows(created)); err != nil {
		return err
	}
	if err := tx.insert(ctx, historyTable, len(all), changeRows(all)); err != nil {
		return err
	}
	return tx.insert(ctx, transactionsTable, len(b.Entries), func(i int, row []any) []any {
		entry := &b.Entries[i]
		return append(row, b.First+int64(i), b.Num, entry.Receipt.ID[:], nonceOf(entry.Transaction), entry.Receipt.Sender, entry.Transaction.Body, entry.Leaf)
	})
}

const (
	lockRows = `SELECT FROM state WHERE contract = '` + ledger.LocksContract + `' AND key = ANY($1) ORDER BY key FOR UPDATE`

	changed = `unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::bigint[]) AS c (contract, key, replaces, value, position)
WHERE state.contract = c.contract AND state.key = c.key AND state.position = c.replaces RETURNING 1)
SELECT require(count(*) = cardinality($1), 'a row is not the version that was read') FROM done`
	updateRows = `WITH done AS (UPDATE state SET value = c.value, position = c.position, block_num = $6 FROM ` + changed
	deleteRows = `WITH done AS (DELETE FROM state USING ` + changed
)

// overwrite updates and deletes rows, each only if it is the version that was read. It returns the
// changes that create a row, for which the primary key makes the same check.
func (b *Block) overwrite(tx *pipeline, net []change) (created []change) {
	var updated, deleted []change
	var locks []string
	for _, c := range net {
		if c.Contract == ledger.LocksContract {
			locks = append(locks, c.Key.Key)
		}
		switch existed := c.replaced.Value != nil; {
		case existed && c.value != nil:
			updated = append(updated, c)
		case existed:
			deleted = append(deleted, c)
		case c.value != nil:
			created = append(created, c)
		}
	}
	if len(locks) > 0 {
		tx.Queue(lockRows, locks)
	}
	if len(updated) > 0 {
		tx.Queue(updateRows, append(columns(updated), b.Num)...)
	}
	if len(deleted) > 0 {
		tx.Queue(deleteRows, columns(deleted)...)
	}
	return created
}

func columns(changes []change) []any {
	n := len(changes)
	contracts, keys, replaces, values, positions := make([]string, n), make([]string, n), make([]int64, n), make([]string, n), make([]int64, n)
	for i, c := range changes {
		contracts[i], keys[i], replaces[i], values[i], positions[i] = c.Contract, c.Key.Key, c.replaced.Position, string(c.value), c.position
	}
	return []any{contracts, keys, replaces, values, positions}
}
