package chain

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// ExecutorKeysAfter returns the executor's keys after a block, given its last receipt.
func ExecutorKeysAfter(before ledger.ExecutorKeys, last *ledger.Receipt, blockNum int64) ledger.ExecutorKeys {
	i := slices.IndexFunc(last.Writes, func(write ledger.Write) bool { return write.Key == ledger.ExecutorKeysKey })
	if i < 0 {
		return before
	}
	return withKeysOf(before, last.Writes[i].Value, blockNum)
}

// withKeysOf adds the keys that a block wrote, which sign from the next on.
func withKeysOf(before ledger.ExecutorKeys, written jsonx.Raw, blockNum int64) (after ledger.ExecutorKeys) {
	_ = jsonx.Unmarshal(written, &after) // only sys.accounts writes it
	for i := max(1, copy(after, before)); i < len(after); i++ {
		after[i].FromBlock = blockNum + 1
	}
	return after
}

func executorKeysIn(ctx context.Context, db Store, size int64) (keys ledger.ExecutorKeys, err error) {
	var revisions []Revision
	for before, more := size, true; more; {
		var page []Revision
		page, more, err = db.History(ctx, ledger.ExecutorKeysKey, before, ledger.MaxExecutorKeys)
		if err != nil {
			return nil, err
		}
		for _, revision := range page {
			revisions, before = append(revisions, revision), revision.Position
		}
	}
	for _, revision := range slices.Backward(revisions) {
		keys = withKeysOf(keys, revision.Value, revision.BlockNum)
	}
	return keys, nil
}

// ExecutorKeys lists the keys that have signed the committed blocks, and is empty before block 1.
func (c *Chain) ExecutorKeys(ctx context.Context) (ledger.ExecutorKeys, error) {
	view, tip := c.Durable()
	defer view.Close()
	if len(tip.ExecutorKeys) > 0 {
		return tip.ExecutorKeys, nil
	}
	var system ledger.Account
	if found, err := Read(ctx, view, ledger.AccountKey(ledger.SystemAccount), &system); !found || err != nil {
		return nil, err
	}
	return ledger.ExecutorKeys{{PublicKey: system.Key(ledger.ExecutorKeyID).PublicKey}}, nil
}
