package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/postgres"
)

const writeTimeout = time.Minute

// writer implements chain.Writer.
type writer struct {
	pool  *pgxpool.Pool
	epoch int64
}

func (w *writer) Epoch() int64 { return w.epoch }

// Writing to the head waits for a commit that is under way. It also waits for synchronous standbys,
// which a commit that was cut off may not have reached.
const touchHead = `UPDATE head SET epoch = epoch RETURNING block_id = $1`

func (w *writer) IsHead(ctx context.Context, id ledger.Hash) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var same bool
	err := w.pool.QueryRow(ctx, touchHead, id[:]).Scan(&same)
	return same, translate(err)
}

const requireEpoch = `
SELECT require(epoch = $1, 'another executor has taken over') FROM (SELECT epoch FROM head FOR UPDATE) locked`

// A reload can turn fsync off under connections that were checked when they opened.
const requireFsync = `SELECT require(current_setting('fsync')::boolean, $1)`

// transact runs one SERIALIZABLE transaction behind the fence. Locks are taken in one order: the
// head, then the rows of sys.locks by key, then all else.
func (w *writer) transact(ctx context.Context, write func(context.Context, *pipeline) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return translate(err)
	}
	defer conn.Release() // which closes a connection that is left in a transaction
	tx := &pipeline{conn: conn.Conn()}
	tx.Queue(`BEGIN ISOLATION LEVEL SERIALIZABLE`)
	tx.Queue(requireEpoch, w.epoch)
	tx.Queue(requireFsync, postgres.NoFsync)
	if err := write(ctx, tx); err != nil {
		return translate(err)
	}
	tx.Queue(`COMMIT`)
	return translate(tx.flush(ctx))
}
