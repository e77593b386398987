package pgstore

import (
	"context"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/index"
)

// Reader gives the viewer of a request. A read that meets nothing sealed does not ask it.
type Reader = func() (ledger.Viewer, error)

func (item Item) isSealed() bool { return ledger.IsSealedValue(item.Value) }

// SeenBy returns an item as a viewer sees it, if at all.
func (item Item) SeenBy(viewer ledger.Viewer) (_ Item, shows bool) {
	item.Value, item.Audience = ledger.Unseal(item.Value)
	item.Erased = item.Value == nil
	if !viewer.Sees(item.Audience) {
		return Item{}, false
	}
	return item, true
}

// The condition on the audience only spares sending rows that the viewer would then refuse.
const selectVisibleRange = `
SELECT key, value, block_num FROM state WHERE contract = $1 AND key >= $2 AND key < $3
    AND (substr(value, 1, 1) <> '~' OR string_to_array(substr(split_part(value, ' ', 1), 2), ',') && $5)
ORDER BY key LIMIT $4`

// VisibleItems is Items for one reader. The next page begins after the key next, unless that is nil.
func (s *Store) VisibleItems(
	ctx context.Context, reader Reader, keys ledger.Range, limit int,
) (visible []Item, next *string, err error) {
	// One more is read, so that a hidden one does not count as more.
	items, more, err := s.Items(ctx, keys, limit+1)
	var viewer ledger.Viewer
	if err == nil && slices.ContainsFunc(items, Item.isSealed) {
		viewer, err = reader()
		if err == nil && more && !viewer.All {
			start, end := bounds(keys)
			rows, _ := s.Pool.Query(ctx, selectVisibleRange, keys.Contract, start, end, limit+1, viewer.Names)
			items, more, err = page(rows, limit, scanItem)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	visible = items[:0]
	for _, item := range items {
		if seen, shows := item.SeenBy(viewer); shows {
			visible = append(visible, seen)
		}
	}
	if len(visible) > limit {
		visible, more = visible[:limit], true
	}
	if more && len(visible) > 0 {
		next = new(visible[len(visible)-1].Key)
	}
	return visible, next, nil
}

// VisibleItemsAt is ItemsAt for one reader. Neither next nor the page's length depends on what it cannot see.
func (s *Store) VisibleItemsAt(
	ctx context.Context, reader Reader, size int64, keys ledger.Range, limit int,
) (visible []Item, next *string, err error) {
	ctx, cancel := context.WithTimeout(ctx, chain.MaxHiddenSearch)
	defer cancel()
	var viewer ledger.Viewer
	// One more is read, so that a hidden one does not count as more.
	for count, bytes, hidden := limit+1, 0, false; ; count = max(count, chain.HiddenPerRead) {
		postings, stoppedAt, err := s.liveAt(ctx, size, keys, count)
		if err == nil && slices.ContainsFunc(postings, hasReaders) {
			viewer, err = reader()
		}
		if err != nil {
			return nil, nil, chain.SearchError(ctx, err)
		}
		if len(postings) == count {
			stoppedAt = postings[count-1].Term
		}
		found := len(postings)
		postings = slices.DeleteFunc(postings, func(p index.Posting) bool { return !viewer.Sees(p.Readers) })
		hidden = hidden || len(postings) < found
		items, next, err := s.itemsOf(ctx, postings, stoppedAt, limit+1-len(visible))
		if err == nil && slices.ContainsFunc(items, Item.isSealed) {
			viewer, err = reader()
		}
		if err != nil {
			return nil, nil, chain.SearchError(ctx, err)
		}
		for _, item := range items {
			seen, shows := item.SeenBy(viewer)
			if shows && (len(visible) == limit || bytes > maxPageBytes) {
				return visible, new(visible[len(visible)-1].Key), nil
			}
			if shows {
				visible, bytes = append(visible, seen), bytes+len(seen.Value)
			}
			hidden = hidden || !shows
		}
		if next == nil {
			return visible, nil, nil
		}
		if !hidden {
			// It may have stopped at a sealed key that did not exist then.
			known, err := s.isKnownTo(ctx, viewer, ledger.Key{Contract: keys.Contract, Key: *next})
			if known || err != nil {
				return visible, next, chain.SearchError(ctx, err)
			}
			hidden = true
		}
		keys = keys.After(*next)
	}
}

func hasReaders(posting index.Posting) bool { return posting.Readers != "" }

// isKnownTo reports whether a viewer sees the last write of a key.
func (s *Store) isKnownTo(ctx context.Context, viewer ledger.Viewer, key ledger.Key) (bool, error) {
	last, _, err := s.History(ctx, key, index.Newest, 1)
	return len(last) > 0 && viewer.Sees(last[0].Audience), err
}

// VisibleHistory is History for one reader, who is asked for only if a revision is sealed.
func (s *Store) VisibleHistory(
	ctx context.Context, reader Reader, key ledger.Key, before int64, limit int,
) (visible []chain.Revision, more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, chain.MaxHiddenSearch)
	defer cancel()
	page := historyPage{store: s, reader: reader, key: key, limit: limit}
	for count := limit + 1; ; count = max(count, chain.HiddenPerRead) {
		postings, err := s.Index.Find(ctx, index.ByKey(key), before, count)
		found := len(postings)
		if err == nil && found > 0 {
			before = postings[found-1].Position
			more, err = page.take(ctx, postings)
		}
		if err != nil || more || found < count {
			return page.visible, more, chain.SearchError(ctx, err)
		}
	}
}

// historyPage is a VisibleHistory under way.
type historyPage struct {
	store   *Store
	reader  Reader
	key     ledger.Key
	limit   int
	visible []chain.Revision
}

// take reports true once the page is full and a revision follows that the reader sees.
func (p *historyPage) take(ctx context.Context, postings []index.Posting) (more bool, err error) {
	var viewer ledger.Viewer
	if slices.ContainsFunc(postings, hasReaders) {
		if viewer, err = p.reader(); err != nil {
			return false, err
		}
		postings = slices.DeleteFunc(postings, func(one index.Posting) bool { return !viewer.Sees(one.Readers) })
	}
	for len(postings) > 0 {
		room := p.limit - len(p.visible)
		if public := postings[0].Value != nil && !postings[0].Deletes(); room == 0 && public {
			return true, nil
		}
		wanted := postings[:min(max(room, 1), len(postings))]
		revisions, err := p.store.revisionsOf(ctx, p.key, wanted)
		if err == nil && slices.ContainsFunc(revisions, func(r chain.Revision) bool { return r.Audience != "" }) {
			viewer, err = p.reader()
		}
		if err != nil {
			return false, err
		}
		for _, revision := range revisions {
			if seen, shows := viewer.Write(revision.Write()); shows && room == 0 {
				return true, nil
			} else if shows {
				p.visible = append(p.visible, revision.With(seen))
			}
		}
		if len(revisions) < len(wanted) && len(p.visible) > 0 { // large receipts have filled the page
			p.limit = len(p.visible)
		}
		postings = postings[len(revisions):]
	}
	return false, nil
}
