package memstore

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Versions implements state.Database.
func (s *Store) Versions(_ context.Context, keys []ledger.Key) ([]state.Version, error) {
	return s.versions(keys, math.MaxInt64)
}

// Range implements state.Database.
func (s *Store) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	return s.At(math.MaxInt64).Range(ctx, keys, limit)
}

// History implements chain.Store.
func (s *Store) History(_ context.Context, key ledger.Key, before int64, limit int) ([]chain.Revision, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := []chain.Revision{}
	for _, revision := range slices.Backward(s.revisions(key, before)) {
		if len(page) == limit {
			return page, true, nil
		}
		revision.Value = bytes.Clone(revision.Value)
		page = append(page, revision)
	}
	return page, false, nil
}

// Revisions implements state.Database.
func (s *Store) Revisions(
	_ context.Context, key ledger.Key, before int64, limit int,
) (page []contract.Revision, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, revision := range slices.Backward(s.revisions(key, before)) {
		page, err = contract.AppendRevision(page, key, revision.Position, s.transactions[revision.Position].Leaf)
		if err != nil || len(page) == limit {
			break
		}
	}
	return page, err
}

// At implements chain.Store.
func (s *Store) At(size int64) contract.Reader { return past{s, size} }

// past is the state after a fixed number of transactions.
type past struct {
	store *Store
	size  int64
}

func (p past) Get(_ context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	versions, err := p.store.versions(keys, p.size)
	return state.Values(versions), err
}

func (p past) Range(_ context.Context, keys ledger.Range, limit int) (items []contract.Item, _ error) {
	s := p.store
	s.mu.Lock()
	defer s.mu.Unlock()
	first, _ := slices.BinarySearch(s.keys[keys.Contract], keys.Start)
	loadedBytes := 0
	for _, key := range s.keys[keys.Contract][first:] {
		if len(items) == limit || !keys.Contains(key) {
			break
		}
		value := s.version(ledger.Key{Contract: keys.Contract, Key: key}, p.size).Value
		if value != nil {
			items = append(items, contract.Item{Key: key, Value: bytes.Clone(value)})
		}
		loadedBytes += len(value)
		if loadedBytes > state.MaxLoadBytes {
			return nil, contract.ErrReadTooLarge
		}
	}
	return items, nil
}

func (p past) Transaction(ctx context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return p.store.ReceiptBefore(ctx, id, p.size)
}

func (p past) History(ctx context.Context, key ledger.Key, before int64, limit int) ([]contract.Revision, error) {
	return p.store.Revisions(ctx, key, min(before, p.size), limit)
}

func (s *Store) versions(keys []ledger.Key, size int64) ([]state.Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions, loadedBytes := make([]state.Version, len(keys)), 0
	for i, key := range keys {
		versions[i] = s.version(key, size)
		versions[i].Value = bytes.Clone(versions[i].Value)
		loadedBytes += len(versions[i].Value)
		if loadedBytes > state.MaxLoadBytes {
			return nil, contract.ErrReadTooLarge
		}
	}
	return versions, nil
}

// version returns a key's version after size transactions. The caller holds mu, and must copy the value.
func (s *Store) version(key ledger.Key, size int64) state.Version {
	revisions := s.revisions(key, size)
	if len(revisions) > 0 {
		newest := revisions[len(revisions)-1]
		if write := newest.Write(); write.Value != nil || write.Erased {
			return state.Version{Value: write.Stored(), Position: newest.Position}
		}
	}
	return state.Version{Position: -1}
}

// revisions returns a key's revisions below a position, oldest first. The caller holds mu.
func (s *Store) revisions(key ledger.Key, before int64) []chain.Revision {
	count, _ := slices.BinarySearchFunc(s.history[key], before, func(revision chain.Revision, position int64) int {
		return cmp.Compare(revision.Position, position)
	})
	return s.history[key][:count]
}
