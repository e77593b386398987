package reports

import (
	"context"
	"errors"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

const (
	// maxChangeBytes holds the balances of about 100,000 accounts.
	maxChangeBytes = 10 << 20
	// A statement writes up to this many rows, or about this many bytes.
	rowsPerWrite  = 2000
	bytesPerWrite = 4 << 20
)

var contractPrefix = ledger.ContractKey("").Key

// collections is the part that has tables for each collection.
type collections struct {
	chain *chain.Chain
	store *pgstore.Store
	pool  *pgxpool.Pool
	// catalogue is replaced, never changed.
	catalogue atomic.Pointer[catalogue]

	collected collected
	// changedAt is the last block that changed a contract's keys or its record. The follower's lock guards it.
	changedAt map[string]int64
	// idle is set while no table needs filling, publishing or dropping.
	idle bool
}

// collected is what some blocks have changed.
type collected struct {
	changes
	// updated are the contracts whose records were written.
	updated []string
	// lostNames is set if an erasure has taken the name of a key that was written, whose row would then stay.
	lostNames bool
	// purged holds, by contract, the blocks of which parts were erased.
	purged map[string][]int64
}

// errLostNames has the part made again.
var errLostNames = errors.New("an erasure has overtaken the projection")

func newCollections(followed *chain.Chain, store *pgstore.Store, pool *pgxpool.Pool) *collections {
	c := &collections{chain: followed, store: store, pool: pool, changedAt: map[string]int64{}}
	c.catalogue.Store(&catalogue{})
	return c
}

func (*collections) tables() []string { return []string{} }

// clear needs no old block, since new tables are filled from the state.
func (*collections) clear(ctx context.Context, tx pgx.Tx, head int64) (int64, error) {
	_, err := tx.Exec(ctx, `UPDATE collections SET retired = true`)
	return head, err
}

func (c *collections) open(ctx context.Context, fenced fenced) error {
	names, err := c.allContracts(ctx)
	if err != nil {
		return err
	}
	c.catalogue.Store(&catalogue{})
	return fenced(ctx, func(tx pgx.Tx) error { return c.reconcile(ctx, tx, names) })
}

func (c *collections) add(block *ledger.Header, receipts iter.Seq[*ledger.Receipt]) {
	known := *c.catalogue.Load()
	for receipt := range receipts {
		for i := range receipt.Parts {
			c.collected.lostNames = c.collected.lostNames || receipt.Parts[i].Gone
		}
		for _, purge := range ledger.Purges(receipt) {
			if c.collected.purged == nil {
				c.collected.purged = map[string][]int64{}
			}
			for _, name := range system.AffectedWithoutRunning(receipt) {
				c.collected.purged[name] = append(c.collected.purged[name], purge.BlockNum)
				c.changedAt[name] = block.Num
			}
		}
		for i := range receipt.Writes {
			write := &receipt.Writes[i]
			if write.Contract == ledger.ContractsContract {
				if name, isRecord := strings.CutPrefix(write.Key.Key, contractPrefix); isRecord {
					c.collected.updated, c.changedAt[name] = append(c.collected.updated, name), block.Num
					c.changedAt[ledger.ContractsContract] = block.Num
				}
			} else if known.tableOf(write.Contract, write.Key.Key) != nil {
				c.collected.set(write.Key, write.Stored(), block.Num)
				c.changedAt[write.Contract] = block.Num
			}
		}
	}
}

func (c *collections) load() float64 { return float64(c.collected.sizeBytes()) / maxChangeBytes }

func (c *collections) take() func(context.Context, pgx.Tx) error {
	taken := c.collected
	c.collected = collected{}
	return func(ctx context.Context, tx pgx.Tx) error {
		if taken.lostNames {
			return errLostNames
		}
		if err := c.reconcile(ctx, tx, taken.updated); err != nil {
			return err
		}
		if err := c.apply(ctx, tx, &taken.changes); err != nil {
			return err
		}
		return c.dropErased(ctx, tx, taken.purged)
	}
}

// dropErased is for a node that has lost sight of a record. No later write has replaced the value that is erased.
func (c *collections) dropErased(ctx context.Context, tx pgx.Tx, purged map[string][]int64) error {
	rows := &rowWriter{tx: tx}
	for name, blocks := range purged {
		_, lacks := c.chain.Tip().Gaps[name]
		for _, t := range (*c.catalogue.Load())[name] {
			if !lacks || !t.exists.Load() {
				continue
			}
			found, _ := tx.Query(ctx, "SELECT key FROM "+sealedTable(t.id)+" WHERE block_num = ANY ($1)", blocks)
			keys, err := pgx.CollectRows(found, pgx.RowTo[string])
			if err != nil {
				return err
			}
			for _, key := range keys {
				stored, err := c.store.Versions(ctx, []ledger.Key{{Contract: name, Key: key}})
				if err != nil {
					return err
				}
				if value, _ := ledger.Unseal(stored[0].Value); value != nil {
					continue
				}
				if err := rows.add(ctx, t, key, nil, 0); err != nil {
					return err
				}
			}
		}
	}
	return rows.flush(ctx)
}

func (c *collections) apply(ctx context.Context, tx pgx.Tx, written *changes) error {
	known, rows := *c.catalogue.Load(), &rowWriter{tx: tx}
	for change := range written.sorted() {
		key := string(change.key)
		if t := known.tableOf(string(change.contract), key); t != nil && t.exists.Load() {
			if err := rows.add(ctx, t, key, change.value, change.blockNum); err != nil {
				return err
			}
		}
	}
	return rows.flush(ctx)
}
