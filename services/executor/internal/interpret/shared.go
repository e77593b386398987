package interpret

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxKeptPageBytes bounds the pages of the view that a batch keeps.
const maxKeptPageBytes = 1 << 20

// shared is what the attempts of a batch have in common: their writes so far, and what they
// have read. A nil one, which a lone attempt has, holds nothing.
type shared struct {
	versions contract.KeyMap[[]version] // ordered by index
	written  [][]ledger.Key             // by each attempt

	// records holds what the interpreter itself has read of the view: mostly the same few keys.
	records   map[ledger.Key]jsonx.Raw
	pages     map[ledger.Range]page
	pageBytes int
}

// version is a value that the attempt at an index has written.
type version struct {
	index int
	value jsonx.Raw
}

// page is the view's answer to a range with a limit.
type page struct {
	items []contract.Item
	limit int
}

// publish shows a write to the attempts after index.
func (s *shared) publish(index int, key ledger.Key, value jsonx.Raw) {
	if s == nil {
		return
	}
	versions, _ := s.versions.Get(key)
	if at, found := search(versions, index); found {
		versions[at].value = value
	} else {
		s.versions.Set(key, slices.Insert(versions, at, version{index, value}))
		s.written[index] = append(s.written[index], key)
	}
}

// retract takes back all writes of the attempt at index.
func (s *shared) retract(index int) {
	if s == nil {
		return
	}
	for _, key := range s.written[index] {
		versions, _ := s.versions.Get(key)
		at, _ := search(versions, index)
		s.versions.Set(key, slices.Delete(versions, at, at+1))
	}
	s.written[index] = nil
}

// value returns what the last attempt before index to write a key wrote.
func (s *shared) value(key ledger.Key, index int) (jsonx.Raw, bool) {
	if s == nil {
		return nil, false
	}
	versions, _ := s.versions.Get(key)
	return latestBefore(versions, index)
}

// isWrittenAfter reports whether an attempt after index has written a key.
func (s *shared) isWrittenAfter(key ledger.Key, index int) bool {
	if s == nil {
		return false
	}
	versions, _ := s.versions.Get(key)
	return len(versions) > 0 && versions[len(versions)-1].index > index
}

func (s *shared) changes(keys ledger.Range, index int) contract.Changes {
	if s == nil {
		return nil
	}
	changes := contract.Changes{}
	for key, value := range (before{s, index}).Values(keys) {
		changes[key] = value
	}
	return changes
}

// record reads one key of the view.
func (s *shared) record(ctx context.Context, view contract.Reader, key ledger.Key) (jsonx.Raw, error) {
	if s == nil {
		return first(view.Get(ctx, key))
	}
	value, known := s.records[key]
	if known {
		return value, nil
	}
	value, err := first(view.Get(ctx, key))
	if err == nil {
		s.records[key] = value
	}
	return value, err
}

// page reads a range of the view. The calls of a batch often ask for the same one, such as an order book's front.
func (s *shared) page(
	ctx context.Context, view contract.Reader, keys ledger.Range, limit int,
) ([]contract.Item, error) {
	if s == nil || s.pageBytes > maxKeptPageBytes {
		return view.Range(ctx, keys, limit)
	}
	kept, known := s.pages[keys]
	if !known || kept.limit < limit && len(kept.items) == kept.limit {
		// Each call that deletes from the page makes the next ask for more, so read ahead.
		kept.limit = max(limit, 2*kept.limit)
		var err error
		kept.items, err = view.Range(ctx, keys, kept.limit)
		if errors.Is(err, contract.ErrReadTooLarge) && kept.limit > limit {
			return view.Range(ctx, keys, limit)
		}
		if err != nil {
			return nil, err
		}
		s.keep(keys, kept)
	}
	return slices.Clone(kept.items[:min(limit, len(kept.items))]), nil
}

func (s *shared) keep(keys ledger.Range, read page) {
	s.pageBytes += len(keys.Start) + len(keys.End)
	for _, item := range read.items {
		s.pageBytes += len(item.Key) + len(item.Value)
	}
	if s.pages == nil {
		s.pages = map[ledger.Range]page{}
	}
	if s.pageBytes <= maxKeptPageBytes {
		s.pages[keys] = read
	}
}

// before is the contract.Present that the attempts before an index leave.
type before struct {
	shared *shared
	index  int
}

func (b before) Value(key ledger.Key) (jsonx.Raw, bool) { return b.shared.value(key, b.index) }

func (b before) Values(keys ledger.Range) iter.Seq2[string, jsonx.Raw] {
	return func(yield func(string, jsonx.Raw) bool) {
		for key, versions := range b.shared.versions.In(keys) {
			if value, written := latestBefore(versions, b.index); written && !yield(key, value) {
				return
			}
		}
	}
}

// HasTransaction leaves all out: an attempt that looks for a neighbour goes stale when that settles.
func (before) HasTransaction(ledger.Hash) (has, known bool) { return false, false }

// LastWrite leaves all out too: a neighbour has no position until it settles.
func (before) LastWrite(ledger.Key) (int64, bool) { return 0, false }

func latestBefore(versions []version, index int) (jsonx.Raw, bool) {
	if at, _ := search(versions, index); at > 0 {
		return versions[at-1].value, true
	}
	return nil, false
}

func search(versions []version, index int) (int, bool) {
	return slices.BinarySearchFunc(versions, index, func(v version, index int) int { return v.index - index })
}
