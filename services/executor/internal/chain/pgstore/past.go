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

// A page of past state passes over maxIdlePages of the index, or about 2,000 keys, that did not exist then.
// Then it tries to leap over the rest of them, and after maxLeaps it ends short.
const (
	maxIdlePages = 16
	maxLeaps     = 3
)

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

// History implements contract.Reader.
func (p past) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]contract.Revision, error) {
	return p.store.Revisions(ctx, key, min(before, p.size), limit)
}

// ItemsAt returns a page of the state as it stood after size transactions. The next page begins after the
// key next, unless that is nil. Among many keys that did not exist then, a page is short or even empty.
func (s *Store) ItemsAt(
	ctx context.Context, size int64, keys ledger.Range, limit int,
) (items []Item, next *string, err error) {
	postings, stoppedAt, err := s.liveAt(ctx, size, keys, limit+1)
	if err != nil {
		return nil, nil, err
	}
	return s.itemsOf(ctx, postings, stoppedAt, limit)
}

// itemsOf makes a page of the postings that liveAt has found.
func (s *Store) itemsOf(
	ctx context.Context, postings []index.Posting, stoppedAt index.Term, limit int,
) (items []Item, next *string, err error) {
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
		items[i] = Item{Key: kept[i].Term.Key().Key, Value: kept[i].Value, BlockNum: block}
	}
	return items, next, err
}

// liveAt is Index.Live with leaps.
func (s *Store) liveAt(
	ctx context.Context, size int64, keys ledger.Range, limit int,
) (found []index.Posting, stoppedAt index.Term, err error) {
	span := index.ByRange(keys)
	for leaps := 0; ; leaps++ {
		more, stoppedAt, err := s.Index.Live(ctx, span, size, limit-len(found), maxIdlePages)
		found = append(found, more...)
		if err != nil || stoppedAt == nil || leaps == maxLeaps {
			return found, stoppedAt, err
		}
		span.Start, err = s.leap(ctx, size, keys.After(stoppedAt.Key().Key))
		if err != nil {
			return nil, nil, err
		}
	}
}

const selectNextKey = `SELECT key FROM state WHERE contract = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT 1`

// leap returns the first key of a range that may have existed after size transactions. Such a key exists
// now, or was deleted since. The state is read first, so that a deletion in between shows in the index.
func (s *Store) leap(ctx context.Context, size int64, keys ledger.Range) (index.Term, error) {
	span, next := index.ByRange(keys), ledger.Key{Contract: keys.Contract}
	start, end := bounds(keys)
	exists, err := orNil(&next, s.Pool.QueryRow(ctx, selectNextKey, keys.Contract, start, end).Scan(&next.Key))
	if err != nil {
		return nil, err
	}
	if exists != nil {
		span.End = index.ByKey(next)
	}
	return s.Index.NextWritten(ctx, span, size, maxIdlePages)
}
