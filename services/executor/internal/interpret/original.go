package interpret

import (
	"context"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Original implements contract.Originals.
func (r reader) Original(ctx context.Context, key ledger.Key) (jsonx.Raw, error) {
	value, err := first(r.view.Get(ctx, key))
	if err != nil {
		return nil, err
	}
	if earlier, written := r.shared.value(key, r.index); written {
		value = earlier
		r.borrow(key, earlier)
	}
	r.record(key, value)
	return value, r.refuse(r.checkReads())
}
