package pgstore

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// maxIdlePages ends a page of past state that has passed over this much of the index, which is about
// 5,000 keys, for keys that did not exist then.
const maxIdlePages = 64

// past is the state after a fixed number of committed transactions. It implements contract.Reader.
type past struct {
	store *Store
	size  int64
}

// At implements chain.Store.
func (s *Store) At(size int64) contract.Reader { return past{s, size} }

// Get implements contract.Reader.
func (p past) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := p.versions(ctx, keys)
	return state.Values(versions), err
}

func (p past) versions(ctx context.Context, keys []ledger.Key) ([]state.Version, error) {
	if p.size == index.Newest { // which a standby may ask for before there is an index
		return p.store.Versions(ctx, keys)
	}
	terms := make([]index.Term, len(keys))
	for i, key := range keys {
		terms[i] = index.ByKey(key)
	}
	postings, err := p.store.Index.Latest(ctx, terms, p.size)
	if err == nil {
		err = p.loadValues(ctx, postings)
	}
	if err != nil {
		return nil, err
	}
	versions := make([]state.Version, len(keys))
	for i, posting := range postings {
		versions[i] = state.Version{Value: valueOf(posting), Position: posting.Position}
	}
	return versions, nil
}

func (p past) loadValues(ctx context.Context, postings []index.Posting) error {
	err := p.store.loadValues(ctx, postings, state.MaxLoadBytes)
	if errors.Is(err, errEnough) {
		return contract.ErrReadTooLarge
	}
	return err
}

// Range implements contract.Reader.
func (p past) Range(ctx context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	postings, _, err := p.store.Index.Live(ctx, index.ByRange(keys), p.size, limit, math.MaxInt)
	if err == nil {
		err = p.loadValues(ctx, postings)
	}
	if err != nil {
		return nil, err
	}
	for _, posting := range postings {
		items = append(items, contract.Item{Key: posting.Term.Key().Key, Value: posting.Value})
	}
	return items, nil
}

// Transaction implements contract.Reader.
func (p past) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return p.store.ReceiptBefore(ctx, id, p.size)
}

// ItemsAt returns a page of the state as it stood after size transactions. The next page begins after the
// key next, unless that is nil. Among many keys that did not exist then, a page is short or even empty.
func (s *Store) ItemsAt(
	ctx context.Context, size int64, keys ledger.Range, limit int,
) (items []Item, next *string, err error) {
	postings, stoppedAt, err := s.Index.Live(ctx, index.ByRange(keys), size, limit+1, maxIdlePages)
	if err != nil {
		return nil, nil, err
	}
	kept := postings[:min(limit, len(postings))]
	if err := s.loadValues(ctx, kept, maxPageBytes); err != nil && !errors.Is(err, errEnough) {
		return nil, nil, err
	}
	if unread := slices.IndexFunc(kept, func(p index.Posting) bool { return p.Value == nil }); unread >= 0 {
		kept = kept[:unread]
	}
	if len(kept) < len(postings) {
		stoppedAt = kept[len(kept)-1].Term
	}
	if stoppedAt != nil {
		next = new(stoppedAt.Key().Key)
	}
	blocks, err := s.blocksOf(ctx, positionsOf(kept))
	items = make([]Item, len(blocks))
	for i, block := range blocks {
		items[i] = Item{Key: kept[i].Term.Key().Key, Value: kept[i].Value, BlockNum: block.num}
	}
	return items, next, err
}
