package interpret

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// hit is a record that a find has come to.
type hit struct {
	entry  abi.Entry
	record contract.Item // its value is nil until it is read
}

// Find implements contract.Finder. It reads a range of index entries, so it meets no phantom.
func (r reader) Find(ctx context.Context, find *contract.Find) ([]contract.Item, string, error) {
	owner := cmp.Or(find.Contract, r.current.call.Receiver)
	index, keys, err := r.planFind(ctx, owner, find)
	if err != nil {
		return nil, "", r.refuse(err)
	}
	if keys.Start >= keys.End {
		return nil, "", nil
	}
	hits, err := r.findHits(ctx, owner, index, keys, find)
	if err != nil {
		return nil, "", err
	}
	items, err := r.readHits(ctx, owner, index, hits, find.Descending)
	if err != nil || len(hits) < find.Limit {
		return items, "", err
	}
	return items, hits[len(hits)-1].entry.Cursor(), nil
}

func (r reader) planFind(
	ctx context.Context, owner string, find *contract.Find,
) (index *abi.Index, keys ledger.Range, err error) {
	switch {
	case ledger.CheckName(owner) != nil:
		return nil, keys, invalidKey(ledger.CheckName(owner))
	case find.Limit < 1 || find.Limit > ledger.MaxRangeItems:
		return nil, keys, ledger.Refuse("limit_exceeded/page", find.Limit, ledger.MaxRangeItems)
	case len(find.Writes) > ledger.MaxWrites:
		return nil, keys, ledger.Refuse("limit_exceeded/writes", ledger.MaxWrites)
	}
	if err := r.mayRead(ctx, owner); err != nil {
		return nil, keys, err
	}
	declarer, err := r.in.load(ctx, owner, r.request, r.Rules, r.get, r.peek)
	if err != nil {
		return nil, keys, err
	}
	index, err = declarer.index(find)
	if err == nil {
		keys, err = index.Range(owner, find.Selection)
	}
	if err != nil {
		return nil, keys, ledger.Refuse("invalid_find", err)
	}
	return index, keys, r.awaitIndex(ctx, declarer, index)
}

func (c *loaded) index(find *contract.Find) (*abi.Index, error) {
	if c.abi.Fabric() != nil {
		if index := c.abi.Index(find.IndexID); index != nil {
			return index, nil
		}
		return nil, fmt.Errorf("%s is chaincode, whose indexes serve only its own queries", c.Name)
	}
	collection := c.abi.Collection(find.Collection)
	if collection == nil {
		return nil, fmt.Errorf("%s has no collection %.80q", c.Name, find.Collection)
	}
	index := collection.Index(find.Index)
	if index == nil {
		return nil, fmt.Errorf("%s has no index [%.200s]; it has %v", collection.Name, strings.Join(find.Index, ", "),
			collection.Indexes)
	}
	return index, nil
}

// findHits returns a page. The transaction's own writes have no entries yet, so theirs are made here.
func (r reader) findHits(
	ctx context.Context, owner string, index *abi.Index, keys ledger.Range, find *contract.Find,
) ([]hit, error) {
	prefix := index.Collection().Prefix
	changed := contract.ChangesIn(ledger.PrefixRange(owner, prefix), r.writes)
	for key, stored := range changed {
		visible, err := r.sees(ctx, ledger.Key{Contract: owner, Key: key}, stored)
		if err != nil {
			return nil, err
		}
		if changed[key], _ = ledger.Unseal(stored); !visible {
			changed[key] = nil
		}
	}
	for key, value := range find.Writes {
		if owner == r.current.call.Receiver && strings.HasPrefix(key, prefix) {
			changed[key] = value
		}
	}
	stored, err := r.scanVisible(ctx, keys, find.Limit+len(changed))
	if err != nil {
		return nil, err
	}
	hits := make([]hit, 0, len(stored))
	for _, item := range stored {
		entry := abi.Entry(item)
		entry.Value, _ = ledger.Unseal(item.Value)
		key, err := index.RecordKey(entry)
		if err != nil {
			return nil, err
		}
		if _, replaced := changed[key]; !replaced {
			hits = append(hits, hit{entry, contract.Item{Key: key}})
		}
	}
	for key, value := range changed {
		if jsonx.IsNull(value) {
			continue
		}
		if entry := index.EntryOf(owner, key, value, find.Descending); keys.Contains(entry.Key) {
			hits = append(hits, hit{entry, contract.Item{Key: key, Value: value}})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return strings.Compare(a.entry.Key, b.entry.Key) })
	if len(hits) >= find.Limit {
		hits, keys.End = hits[:find.Limit], hits[find.Limit-1].entry.Key+"\x00"
	}
	r.noteScanned(keys, stored)
	return hits, nil
}

// readHits returns the hits' records.
func (r reader) readHits(
	ctx context.Context, owner string, index *abi.Index, hits []hit, descending bool,
) ([]contract.Item, error) {
	keys := make([]ledger.Key, 0, len(hits))
	for _, found := range hits {
		if found.record.Value == nil {
			keys = append(keys, ledger.Key{Contract: owner, Key: found.record.Key})
		}
	}
	values, err := r.Get(ctx, keys...)
	if err != nil {
		return nil, err
	}
	items := make([]contract.Item, 0, len(hits))
	for _, found := range hits {
		item := found.record
		if item.Value == nil {
			item.Value, values = values[0], values[1:]
		}
		// An earlier attempt of the batch may have changed the record, and not yet its entries. These reads will not
		// hold then, but the contract must not be shown a record that it did not ask for.
		if item.Value != nil && index.EntryOf(owner, item.Key, item.Value, descending).Key == found.entry.Key {
			items = append(items, item)
		}
	}
	return items, nil
}

// scan reads a range as it stood when the transaction began. It counts as read only after noteScanned.
func (a *Attempt) scan(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	inView := func(limit int) ([]contract.Item, error) { return a.shared.page(ctx, a.view, keys, limit) }
	return a.shared.changes(keys, a.index).Over(inView, limit)
}

// scanVisible is scan without the keys that the current call may not see. The values stay in their stored form.
func (a *Attempt) scanVisible(ctx context.Context, keys ledger.Range, limit int) (items []contract.Item, _ error) {
	for size := limit; ; size = max(limit, min(4*size, ledger.MaxRangeItems)) {
		page, err := a.scan(ctx, keys, size)
		if err != nil {
			return nil, err
		}
		for _, item := range page {
			key := ledger.Key{Contract: keys.Contract, Key: item.Key}
			visible, err := a.sees(ctx, key, item.Value)
			switch {
			case err != nil:
				return nil, err
			case !visible:
				a.passOver(key, item.Value)
			default:
				if items = append(items, item); len(items) == limit {
					return items, nil
				}
			}
		}
		if len(page) < size {
			return items, nil
		}
		keys = keys.After(page[size-1].Key)
	}
}

// noteScanned counts a stretch of a scan as one read, however many keys it holds.
func (a *Attempt) noteScanned(keys ledger.Range, items []contract.Item) {
	known := len(a.Reads.Values)
	for key, value := range a.shared.changes(keys, a.index) {
		a.borrow(ledger.Key{Contract: keys.Contract, Key: key}, value)
	}
	for _, item := range items {
		if key := (ledger.Key{Contract: keys.Contract, Key: item.Key}); keys.Contains(item.Key) {
			a.record(key, item.Value)
			if ledger.IsSealedValue(item.Value) {
				a.touch(key.Owner())
			}
		}
	}
	a.budget.freeReads += len(a.Reads.Values) - known
	a.Reads.Ranges = append(a.Reads.Ranges, keys)
}
