package sim

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/memstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// database is the store that all of a world's executors share.
type database struct {
	*memstore.Store
	newestEpoch int64
}

// connection is one executor's way to the database, on which requests take time and fail. It
// implements chain.Store. The requests that it does not override are answered at once.
type connection struct {
	chain.Store
	executor *executor
}

// isCut decides whether a request is lost on its way.
func (c connection) isCut() bool {
	w := c.executor.world
	return w.elapsed < c.executor.cutUntil || w.strikes(storeOutage)
}

// read lets other tasks run before and after the store answers, so a commit may come at either point.
func read[T any](ctx context.Context, c connection, query func() (T, error)) (none T, _ error) {
	c.executor.sleep(0, 300*time.Microsecond)
	if err := errors.Join(ctx.Err(), c.executor.ctx.Err()); err != nil {
		return none, err
	}
	if c.isCut() {
		return none, chain.ErrUnavailable
	}
	result, err := query()
	c.executor.sleep(0, 300*time.Microsecond)
	return result, err
}

func (c connection) Versions(ctx context.Context, keys []ledger.Key) ([]state.Version, error) {
	return read(ctx, c, func() ([]state.Version, error) { return c.Store.Versions(ctx, keys) })
}

func (c connection) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return read(ctx, c, func() ([]contract.Item, error) { return c.Store.Range(ctx, keys, limit) })
}

func (c connection) ReceiptBefore(ctx context.Context, id ledger.Hash, size int64) (*ledger.Receipt, error) {
	return read(ctx, c, func() (*ledger.Receipt, error) { return c.Store.ReceiptBefore(ctx, id, size) })
}

func (c connection) Revisions(
	ctx context.Context, key ledger.Key, before int64, limit int,
) ([]contract.Revision, error) {
	return read(ctx, c, func() ([]contract.Revision, error) { return c.Store.Revisions(ctx, key, before, limit) })
}

func (c connection) Pending(ctx context.Context) ([]chain.Pending, error) {
	return read(ctx, c, func() ([]chain.Pending, error) { return c.Store.Pending(ctx) })
}

func (c connection) FindByDedupKeys(
	ctx context.Context, nonces, scopes []chain.DedupKey,
) (map[chain.DedupKey]chain.Original, error) {
	return read(ctx, c, func() (map[chain.DedupKey]chain.Original, error) {
		return c.Store.FindByDedupKeys(ctx, nonces, scopes)
	})
}

func (c connection) Begin(ctx context.Context, ledgerID string) (chain.Writer, error) {
	return read(ctx, c, func() (chain.Writer, error) {
		writer := must(c.Store.Begin(ctx, ledgerID))
		c.executor.world.database.newestEpoch = writer.Epoch()
		return connectedWriter{writer, c}, nil
	})
}

// connectedWriter implements chain.Writer.
type connectedWriter struct {
	chain.Writer
	connection connection
}

// write applies a change that has been sent even if its sender has crashed since. Its answer may be lost.
func (cw connectedWriter) write(ctx context.Context, change func() error) error {
	x, w := cw.connection.executor, cw.connection.executor.world
	if err := errors.Join(ctx.Err(), x.ctx.Err()); err != nil {
		return err
	}
	x.sleep(0, 3*time.Millisecond)
	if w.strikes(slowCommit) {
		x.sleep(0, 500*time.Millisecond)
	}
	if cw.connection.isCut() {
		return chain.ErrUnavailable
	}
	err := change()
	if err == nil && cw.Epoch() != w.database.newestEpoch {
		w.fail(Fencing, "term %d wrote after term %d had begun", cw.Epoch(), w.database.newestEpoch)
	}
	if duplicate, ok := errors.AsType[*chain.DuplicateError](err); ok {
		w.fail(ExactlyOnce, "the store had to refuse a block: %v", duplicate)
	}
	x.sleep(0, time.Millisecond)
	if w.strikes(unknownCommit) {
		return chain.ErrUnavailable
	}
	return err
}

func (cw connectedWriter) Commit(ctx context.Context, block *chain.Block) error {
	return cw.write(ctx, func() error {
		err := cw.Writer.Commit(ctx, block)
		if err == nil {
			cw.connection.executor.world.noteStored(block.Published())
		}
		return err
	})
}

func (cw connectedWriter) SavePending(ctx context.Context, pending []chain.Pending) error {
	return cw.write(ctx, func() error { return cw.Writer.SavePending(ctx, pending) })
}

func (cw connectedWriter) IsHead(ctx context.Context, id ledger.Hash) (bool, error) {
	return read(ctx, cw.connection, func() (bool, error) { return cw.Writer.IsHead(ctx, id) })
}

// noteStored checks a block at the moment when it becomes durable.
func (w *world) noteStored(block *ledger.Block) {
	w.digest.Write(block.ID[:])
	w.model.addBlock(block)
	w.auditor.extend(block)
}

// checkStoredState runs once all work has ended.
func (w *world) checkStoredState() {
	if pending := must(w.database.Pending(w.ctx)); len(pending) > 0 {
		w.fail(ExactlyOnce, "transaction %s is still stored as pending", pending[0].Transaction.ID)
	}
	stored, modelled := map[ledger.Key]int64{}, maps.Clone(w.model.values)
	maps.DeleteFunc(modelled, func(_ ledger.Key, value int64) bool { return value == 0 })
	for _, name := range contractNames {
		for _, item := range must(w.database.Range(w.ctx, ledger.PrefixRange(name, ""), ledger.MaxRangeItems)) {
			value, audience := ledger.Unseal(item.Value)
			if (audience != "") != (item.Key[0] == 's') {
				w.fail(Secrecy, "the key %s of %s has the audience %q", item.Key, name, audience)
			}
			stored[ledger.Key{Contract: name, Key: item.Key}] = decodeNumber(value)
		}
	}
	if !maps.Equal(stored, modelled) {
		w.fail(SerialModel, "the store ends with %v, and the model with %v", stored, modelled)
	}
	if due := must(w.database.Range(w.ctx, ledger.DueRange, 1)); len(due) > 0 {
		w.fail(SerialModel, "%s is still scheduled", due[0].Key)
	}
}
