// Package lockview shows the committed state of sys.locks, without a transaction.
package lockview

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// A page of held locks is read a few records at a time, and ends early once it is large.
const (
	recordsPerRead = 50
	maxPageBytes   = 8 << 20
)

// Page holds locks.Lock records as they are stored.
type Page = httpx.Page[jsonx.Raw]

// Get returns one key's record.
func Get(ctx context.Context, db *pgstore.Store, key string) (jsonx.Raw, error) {
	if refusal, refused := locks.CheckKey(key).(*ledger.Error); refused { //nolint:errorlint // never wrapped
		return nil, problem.New(refusal.HTTPStatus, refusal.Code, "%s", refusal.Message)
	}
	versions, err := db.Versions(ctx, []ledger.Key{locks.Key(key)})
	if err != nil {
		return nil, err
	}
	if versions[0].Value == nil {
		return nil, problem.New(http.StatusNotFound, "DataIsNotExist", "key %q is neither committed nor locked", key)
	}
	return versions[0].Value, nil
}

// List returns the keys with a prefix, in byte order.
func List(ctx context.Context, db *pgstore.Store, prefix, cursor string, limit int) (Page, error) {
	items, more, err := db.Items(ctx, locks.KeyRange(prefix).After(cursor), limit)
	var page Page
	for _, item := range items {
		page.Items = append(page.Items, item.Value)
	}
	if more {
		page.Next = &items[len(items)-1].Key
	}
	return page, err
}

// HeldBefore returns the locks that were set before a time and are still held, oldest first.
func HeldBefore(ctx context.Context, db *pgstore.Store, before time.Time, cursor string, limit int) (Page, error) {
	index, more, err := db.Items(ctx, locks.HeldBefore(before).After(cursor), limit)
	if err != nil {
		return Page{}, err
	}
	var page Page
	size := 0
	for entries := range slices.Chunk(index, recordsPerRead) {
		if size > maxPageBytes {
			return page, nil
		}
		records, err := stillHeld(ctx, db, entries)
		if err != nil {
			return Page{}, err
		}
		for _, record := range records {
			size += len(record)
		}
		page.Items, page.Next = append(page.Items, records...), &entries[len(entries)-1].Key
	}
	if !more {
		page.Next = nil
	}
	return page, nil
}

// stillHeld leaves out the locks that have ended since the index was read.
func stillHeld(ctx context.Context, db *pgstore.Store, entries []pgstore.Item) ([]jsonx.Raw, error) {
	held, keys := make([]locks.Held, len(entries)), make([]ledger.Key, len(entries))
	for i, entry := range entries {
		if err := jsonx.Unmarshal(entry.Value, &held[i]); err != nil {
			return nil, err
		}
		keys[i] = locks.Key(held[i].Key)
	}
	versions, err := db.Versions(ctx, keys)
	if err != nil {
		return nil, err
	}
	var records []jsonx.Raw
	for i, version := range versions {
		var now locks.Tenure
		if version.Value == nil {
			continue
		}
		if err := jsonx.Unmarshal(version.Value, &now); err != nil {
			return nil, err
		}
		if now.LockedAt.Equal(held[i].LockedAt) {
			records = append(records, version.Value)
		}
	}
	return records, nil
}
