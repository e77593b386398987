package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// saveInterval spares Postgres a write for each block that changes no record.
const saveInterval = time.Second

const (
	beginProgress = `
		WITH begun AS (INSERT INTO progress (block_num, block_id) VALUES (0, '') ON CONFLICT DO NOTHING RETURNING 1)
		DELETE FROM records WHERE EXISTS (SELECT FROM begun)`
	readProgress = `SELECT block_num, block_id FROM progress`
	dropProgress = `DELETE FROM progress`
	saveProgress = `UPDATE progress SET block_num = $1, block_id = $2`
	saveRecord   = `
		INSERT INTO records (kind, name, record, block_num) VALUES ($1, $2, $3, $4)
		ON CONFLICT (kind, name) DO UPDATE SET record = $3, block_num = $4`
)

var (
	errReset = errors.New("the catalog was reset, and is built again")

	kinds = map[string][]Kind{
		ledger.AccountsContract: {Accounts, Organisations}, ledger.ContractsContract: {Contracts},
		ledger.GroupsContract: {Groups}, ledger.ProposalsContract: {Proposals},
	}
	// withoutNUL spares Postgres the one character that jsonb cannot hold.
	withoutNUL = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`)
)

type progress struct {
	blockNum int64
	blockID  []byte
}

type querier interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// progressSince fails with errReset if the copy has gone back behind a block that it once held.
func progressSince(ctx context.Context, db querier, query string, saved int64) (progress, error) {
	var at progress
	err := db.QueryRow(ctx, query).Scan(&at.blockNum, &at.blockID)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && at.blockNum < saved {
		return at, errReset
	}
	return at, err
}

// Follow applies blocks until ctx ends or something fails. The caller then calls it again.
func (c *Catalog) Follow(ctx context.Context) error {
	c.moveTo(0, 0)
	if _, err := c.pool.Exec(ctx, beginProgress); err != nil {
		return err
	}
	start, err := progressSince(ctx, c.pool, readProgress, 0)
	if err != nil {
		return err
	}
	info, err := c.ledger.Info(ctx)
	if err != nil {
		return err
	}
	if info.Head.Num < start.blockNum {
		return c.reset(ctx)
	}
	f := &follower{Catalog: c, start: start, savedNum: start.blockNum}
	// The last block is asked for again, to see that it is still the ledger's.
	stream := client.Stream{From: max(start.blockNum, 1), Prefix: system.Prefix, Sparse: true, Borrow: true}
	return c.ledger.Follow(ctx, stream, func(update ledger.Update) error { return f.handle(ctx, update.Block) })
}

// reset drops a copy of another history, such as the one before the ledger was restored from a backup.
func (c *Catalog) reset(ctx context.Context) error {
	if _, err := c.pool.Exec(ctx, dropProgress); err != nil {
		return err
	}
	return errReset
}

type follower struct {
	*Catalog
	start    progress
	savedNum int64
	savedAt  time.Time
}

func (f *follower) handle(ctx context.Context, block *ledger.Block) error {
	if block == nil {
		if time.Since(f.savedAt) < saveInterval {
			return nil
		}
		_, err := progressSince(ctx, f.pool, readProgress, f.savedNum)
		return err
	}
	if block.Num == f.start.blockNum && string(block.ID[:]) != string(f.start.blockID) {
		return f.reset(ctx)
	}
	changes, err := f.changesIn(ctx, block)
	if err != nil {
		return fmt.Errorf("block %d: %w", block.Num, err)
	}
	if changes.Len() > 0 || time.Since(f.savedAt) >= saveInterval {
		if err := f.save(ctx, block, changes); err != nil {
			return err
		}
		f.savedNum, f.savedAt = block.Num, time.Now()
	}
	f.moveTo(block.Num, f.savedNum)
	return nil
}

// changesIn erases payloads at once, so that progress never passes an erasure that is not done.
func (f *follower) changesIn(ctx context.Context, block *ledger.Block) (*pgx.Batch, error) {
	changes := &pgx.Batch{}
	for _, entry := range block.Entries {
		if !mayChangeRecords(entry.Receipt) {
			continue
		}
		var receipt struct {
			Writes []ledger.Write `json:"writes"`
		}
		if err := jsonx.Unmarshal(entry.Receipt, &receipt); err != nil {
			return nil, err
		}
		for _, write := range receipt.Writes {
			switch kind, name, _ := strings.Cut(write.Key.Key, ":"); {
			case write.Key == ledger.AccountKey(ledger.SystemAccount): // the ledger itself is nobody's account
			case slices.Contains(kinds[write.Contract], Kind(kind)):
				if Kind(kind) == Proposals {
					name = newestFirst(write.Value)
				}
				changes.Queue(saveRecord, kind, name, withoutNUL.Replace(string(write.Value)), block.Num)
			case kind == "item" && write.Contract == ledger.GroupsContract:
				if err := f.eraseIfMarked(ctx, name, write.Value); err != nil {
					return nil, err
				}
			}
		}
	}
	return changes, nil
}

func newestFirst(record jsonx.Raw) string {
	var proposal system.Proposal
	_ = jsonx.Unmarshal(record, &proposal) // only sys.proposals writes these
	return fmt.Sprintf("%019d%s", math.MaxInt64-proposal.Created.UnixMicro(), proposal.ID)
}

// mayChangeRecords spares decoding the receipts of locks and schedules, which come in the same stream.
func mayChangeRecords(receipt []byte) bool {
	for contract := range kinds {
		if bytes.Contains(receipt, []byte(contract+`","key":`)) {
			return true
		}
	}
	return false
}

func (f *follower) eraseIfMarked(ctx context.Context, groupAndHash string, value jsonx.Raw) error {
	var item system.Item
	if err := jsonx.Unmarshal(value, &item); err != nil || !item.Erased {
		return err
	}
	group, _, _ := strings.Cut(groupAndHash, ":")
	return f.erase(ctx, group, item.Hash)
}

// save holds the row of progress, so that replicas apply each block once and in order.
func (f *follower) save(ctx context.Context, block *ledger.Block, changes *pgx.Batch) error {
	return pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		at, err := progressSince(ctx, tx, readProgress+" FOR UPDATE", f.savedNum)
		if err != nil || at.blockNum >= block.Num {
			return err
		}
		changes.Queue(saveProgress, block.Num, block.ID[:])
		return tx.SendBatch(ctx, changes).Close()
	})
}
