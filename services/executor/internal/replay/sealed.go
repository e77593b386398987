package replay

import (
	"context"
	"net/http"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

var errErased = problem.New(http.StatusGone, "erased",
	"the transaction cannot be run again, since a part of it, or a value that it read, has been erased")

// open gives only an auditor the parts, since even a party's replay would read the other parties' values.
func (r *Replay) open(leaf []byte, parts ledger.Parts) (*ledger.Receipt, error) {
	if !r.Viewer.All {
		parts = nil
	}
	return ledger.OpenReceipt(leaf, parts)
}

func canRun(recorded *ledger.Receipt) bool { return !recorded.IsSealed() || recorded.Parts.Whole() }

// past returns the state before a position. A candidate is the caller's own code, and could return all that it reads.
func (r *Replay) past(position int64) contract.Reader {
	if r.Viewer.All {
		return r.Store.At(position)
	}
	return visible{r.Store.At(position), r.Viewer}
}

// visible is a state without the values that a viewer does not see.
type visible struct {
	contract.Reader
	viewer ledger.Viewer
}

func (v visible) shows(stored jsonx.Raw) bool {
	_, audience := ledger.Unseal(stored)
	return v.viewer.Sees(audience)
}

func (v visible) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	values, err := v.Reader.Get(ctx, keys...)
	for i := range values {
		if !v.shows(values[i]) {
			values[i] = nil
		}
	}
	return values, err
}

func (v visible) Range(ctx context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	for len(items) < limit {
		page, err := v.Reader.Range(ctx, keys, limit)
		if err != nil {
			return nil, err
		}
		for _, item := range page {
			if keys = keys.After(item.Key); v.shows(item.Value) && len(items) < limit {
				items = append(items, item)
			}
		}
		if len(page) < limit {
			break
		}
	}
	return items, nil
}
