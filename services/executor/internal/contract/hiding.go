package contract

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Hiding returns a view in which some of the stored values are absent.
func Hiding(view Reader, hides func(key ledger.Key, stored jsonx.Raw) bool) Reader {
	return hiding{view, hides}
}

// SeenBy returns a view without the values that a viewer does not see.
func SeenBy(view Reader, viewer ledger.Viewer) Reader {
	if viewer.All {
		return view
	}
	return Hiding(view, func(_ ledger.Key, stored jsonx.Raw) bool {
		_, audience := ledger.Unseal(stored)
		return !viewer.Sees(audience)
	})
}

type hiding struct {
	Reader
	hides func(ledger.Key, jsonx.Raw) bool
}

func (v hiding) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	values, err := v.Reader.Get(ctx, keys...)
	for i, value := range values {
		if v.hides(keys[i], value) {
			values[i] = nil
		}
	}
	return values, err
}

func (v hiding) Range(ctx context.Context, keys ledger.Range, limit int) (items []Item, err error) {
	for len(items) < limit {
		page, err := v.Reader.Range(ctx, keys, limit)
		if err != nil {
			return nil, err
		}
		for _, item := range page {
			if len(items) < limit && !v.hides(ledger.Key{Contract: keys.Contract, Key: item.Key}, item.Value) {
				items = append(items, item)
			}
		}
		if len(page) < limit {
			break
		}
		keys = keys.After(page[len(page)-1].Key)
	}
	return items, nil
}
