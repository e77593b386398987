package check

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// view is the parent's state under the writes of the block's transactions that have passed. They
// stay out of the State until all have, so a block that fails leaves nothing behind.
type view struct {
	parent  *state.Snapshot
	size    int64
	written contract.KeyMap[state.Version]
	// loaded holds the parent's versions of the keys that the block is known to need.
	loaded map[ledger.Key]state.Version
	// entries holds each id of the block, with nil until its transaction has passed.
	entries map[ledger.Hash]*chain.Entry
	// passed holds those that have, in order.
	passed []*chain.Entry
}

func (v *view) add(entry *chain.Entry) {
	for _, write := range entry.Receipt.Writes {
		v.written.Set(write.Key, state.Version{Value: write.Stored(), Position: v.size})
	}
	v.entries[entry.Receipt.ID], v.passed = entry, append(v.passed, entry)
	v.size++
}

// known returns a key's version if that needs no look at the parent.
func (v *view) known(key ledger.Key) (state.Version, bool) {
	version, known := v.written.Get(key)
	if !known {
		version, known = v.loaded[key]
	}
	return version, known
}

func (v *view) versions(ctx context.Context, keys []ledger.Key) ([]state.Version, error) {
	versions := make([]state.Version, len(keys))
	var missing []ledger.Key
	var places []int
	for i, key := range keys {
		var known bool
		versions[i], known = v.known(key)
		if !known {
			missing, places = append(missing, key), append(places, i)
		}
	}
	if len(missing) == 0 {
		return versions, nil
	}
	found, err := v.parent.ManyVersions(ctx, missing...)
	for i, version := range found {
		versions[places[i]] = version
	}
	return versions, err
}

// decode reads one record into out, which stays as it is if there is none, and returns its bytes.
func (v *view) decode(ctx context.Context, key ledger.Key, out any) (jsonx.Raw, error) {
	values, err := v.Get(ctx, key)
	if err != nil || values[0] == nil {
		return nil, err
	}
	return values[0], jsonx.Unmarshal(values[0], out)
}

// Get implements contract.Reader.
func (v *view) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := v.versions(ctx, keys)
	return state.Values(versions), err
}

// Range implements contract.Reader.
func (v *view) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	changes := contract.Changes{}
	for key, version := range v.written.In(keys) {
		changes[key] = version.Value
	}
	return changes.Over(func(limit int) ([]contract.Item, error) { return v.parent.Range(ctx, keys, limit) }, limit)
}

// Transaction implements contract.Reader.
func (v *view) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	entry, inBlock := v.entries[id]
	switch {
	case !inBlock:
		return v.parent.Transaction(ctx, id)
	case entry == nil:
		return nil, nil
	}
	return ledger.DecodeReceipt(entry.Leaf)
}

// History implements contract.Reader.
func (v *view) History(
	ctx context.Context, key ledger.Key, before int64, limit int,
) (revisions []contract.Revision, err error) {
	if newest, written := v.written.Get(key); written {
		first := v.parent.Size()
		for position := min(newest.Position, before-1); position >= first; position-- {
			entry := v.passed[position-first]
			if _, wrote := slices.BinarySearchFunc(entry.Receipt.Writes, key, ledger.Write.Compare); !wrote {
				continue
			}
			revisions, err = contract.AppendRevision(revisions, key, position, entry.Leaf)
			if err != nil || len(revisions) == limit {
				return revisions, err
			}
		}
	}
	older, err := v.parent.History(ctx, key, before, limit-len(revisions))
	return append(revisions, older...), err
}
