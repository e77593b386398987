package pgstore

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/services/executor/internal/chain/frame"
)

const writeTimeout = time.Minute

// writer implements chain.Writer.
type writer struct {
	pool   *pgxpool.Pool
	epoch  int64
	nonces *nonceIndex
	packer frame.Packer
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
	if err != nil || !same {
		return false, translate(err)
	}
	return true, w.nonces.catchUp(ctx, w.pool)
}

// A reload can turn fsync off under connections that were checked when they opened.
const requireFsync = `SELECT require(current_setting('fsync')::boolean, $1)`

const lockHead = `
SELECT require(epoch = $1, 'another executor has taken over'), require(current_setting('fsync')::boolean, $2),
       require(block_id = coalesce($3, block_id), 'the head is not the parent of the block')
FROM (SELECT) always LEFT JOIN (SELECT epoch, block_id FROM head FOR UPDATE) locked ON true`

// transact runs one SERIALIZABLE transaction behind the fence, and if parent is set, on top of that block. Locks
// are taken in one order: the head, then the rows of sys.locks by key, then all else.
func (w *writer) transact(ctx context.Context, parent []byte, write func(*pipeline) error) error {
	conn, err := w.pool.Acquire(ctx)
	if err != nil {
		return translate(err)
	}
	defer conn.Release() // which closes a connection that is left in a transaction
	tx := &pipeline{conn: conn.Conn()}
	tx.Queue(`BEGIN ISOLATION LEVEL SERIALIZABLE`)
	tx.Queue(lockHead, w.epoch, postgres.NoFsync, parent)
	if err := write(tx); err != nil {
		return translate(err)
	}
	tx.Queue(`COMMIT`)
	return translate(tx.flush(ctx))
}

// pipeline sends statements together, so that a small block commits in one round trip.
type pipeline struct {
	pgx.Batch
	conn *pgx.Conn
}

func (p *pipeline) flush(ctx context.Context) error {
	batch := p.Batch
	p.Batch = pgx.Batch{}
	return p.conn.SendBatch(ctx, &batch).Close()
}
