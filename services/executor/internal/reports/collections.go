package reports

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"maps"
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
	// maxLocks bounds the tables and indexes that one transaction writes. Postgres has room for about 6,400 locks by
	// default, those of the ledger's own transactions among them.
	maxLocks = 1000
)

var contractPrefix = ledger.ContractKey("").Key

// collections is the part that has tables for each collection.
type collections struct {
	chain *chain.Chain
	store *pgstore.Store
	pool  *pgxpool.Pool
	// warn hears of a failure that holds up only one collection.
	warn func(error)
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
	updated updates
	// lostNames is set if an erasure has taken the name of a key that was written, whose row would then stay.
	lostNames bool
	// purged holds, by contract, the blocks of which parts were erased.
	purged map[string][]int64
}

// updates has the contracts whose records were written. It is true of those that were migrating in one of them.
type updates map[string]bool

// errLostNames has the part made again.
var errLostNames = errors.New("an erasure has overtaken the projection")

func newCollections(followed *chain.Chain, store *pgstore.Store, pool *pgxpool.Pool) *collections {
	c := &collections{chain: followed, store: store, pool: pool, changedAt: map[string]int64{}}
	c.collected.updated = updates{}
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
	return c.reconcile(ctx, fenced, catalogue{}, names)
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
					updated := c.collected.updated
					updated[name] = updated[name] || bytes.Contains(write.Value, []byte(`"migrating":`))
					c.changedAt[name], c.changedAt[ledger.ContractsContract] = block.Num, block.Num
				}
			} else if known.tableOf(write.Contract, write.Key.Key) != nil {
				c.collected.set(write.Key, write.Stored(), block.Num)
				c.changedAt[write.Contract] = block.Num
			}
		}
	}
}

func (c *collections) load() float64 { return float64(c.collected.sizeBytes()) / maxChangeBytes }

func (c *collections) take() writer {
	taken := c.collected
	c.collected = collected{updated: updates{}}
	return func(ctx context.Context, blockNum int64, stay, move fenced) error {
		if taken.lostNames {
			return errLostNames
		}
		if len(taken.updated) > 0 {
			if err := c.reconcile(ctx, stay, maps.Clone(*c.catalogue.Load()), taken.updated); err != nil {
				return err
			}
		}
		known, last := *c.catalogue.Load(), &batch{changes: &taken.changes}
		writeAhead := func() error {
			full := last
			last = &batch{changes: &taken.changes}
			return stay(ctx, func(tx pgx.Tx) error { return full.writeAhead(ctx, tx, blockNum) })
		}
		for _, offset := range taken.sorted() {
			change, _ := taken.at(offset)
			t := known.tableOf(string(change.contract), string(change.key))
			if t == nil || !t.exists || last.add(t, offset) {
				continue
			}
			if err := writeAhead(); err != nil {
				return err
			}
			last.add(t, offset)
		}
		for name, blocks := range taken.purged {
			if _, lacks := c.chain.Tip().Gaps[name]; !lacks || known[name] == nil {
				continue
			}
			if err := writeAhead(); err != nil { // it may hold an erased value
				return err
			}
			err := stay(ctx, func(tx pgx.Tx) error { return c.dropErased(ctx, tx, known[name], blocks) })
			if err != nil {
				return err
			}
		}
		return move(ctx, func(tx pgx.Tx) error { return last.write(ctx, tx) })
	}
}

// dropErased is for a node that has lost sight of a record. No later write has replaced the value that is erased.
func (c *collections) dropErased(ctx context.Context, tx pgx.Tx, tables []*table, blocks []int64) error {
	rows := &rowWriter{tx: tx}
	for _, t := range tables {
		if !t.exists {
			continue
		}
		found, _ := tx.Query(ctx, "SELECT key FROM "+sealedTable(t.id)+" WHERE block_num = ANY ($1)", blocks)
		keys, err := pgx.CollectRows(found, pgx.RowTo[string])
		if err != nil {
			return err
		}
		for _, key := range keys {
			stored, err := c.store.Versions(ctx, []ledger.Key{{Contract: t.contract, Key: key}})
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
	return rows.flush(ctx)
}

// batch is the changes that one transaction writes.
type batch struct {
	changes *changes
	tables  []*table
	// offsets has those of each table's changes.
	offsets [][]int
	locks   int
}

// add takes one table's changes after another's. It reports false if there is no room for a further table.
func (b *batch) add(t *table, offset int) bool {
	if len(b.tables) == 0 || b.tables[len(b.tables)-1] != t {
		if b.locks+t.locks() > maxLocks {
			return false
		}
		b.tables, b.offsets, b.locks = append(b.tables, t), append(b.offsets, nil), b.locks+t.locks()
	}
	b.offsets[len(b.tables)-1] = append(b.offsets[len(b.tables)-1], offset)
	return true
}

func (b *batch) write(ctx context.Context, tx pgx.Tx) error {
	rows := &rowWriter{tx: tx}
	for i, t := range b.tables {
		for _, offset := range b.offsets[i] {
			change, _ := b.changes.at(offset)
			if err := rows.add(ctx, t, string(change.key), change.value, change.blockNum); err != nil {
				return err
			}
		}
	}
	return rows.flush(ctx)
}

// writeAhead also keeps the tables from being read until all others have come to the same block.
func (b *batch) writeAhead(ctx context.Context, tx pgx.Tx, blockNum int64) error {
	ids := make([]int64, len(b.tables))
	for i, t := range b.tables {
		ids[i] = t.id
	}
	const hold = `UPDATE collections SET ready_from = greatest(ready_from, $2) WHERE id = ANY ($1)`
	if _, err := tx.Exec(ctx, hold, ids, blockNum); err != nil {
		return err
	}
	return b.write(ctx, tx)
}
