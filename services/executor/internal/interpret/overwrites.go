package interpret

import (
	"context"
	"maps"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
)

// fewWrites cannot replace more than ledger.MaxOverwrittenBytes, however large the old values are.
const fewWrites = ledger.MaxOverwrittenBytes / ledger.MaxValueBytes

// checkOverwrites refuses a transaction that replaces too many bytes, since settling it loads them all.
// The result then depends on the old values, so they count as read, though not toward the limits on reads.
func (a *Attempt) checkOverwrites(ctx context.Context) error {
	if len(a.writes) <= fewWrites || !a.Rules.Has(ledger.BoundedOverwrites) {
		return nil
	}
	writes := a.writes
	a.writes = nil // so that fetch gives the values below them
	defer func() { a.writes = writes }()
	total := 0
	for keys := range slices.Chunk(slices.SortedFunc(maps.Keys(writes), ledger.Key.Compare), fewWrites) {
		values, err := a.fetch(ctx, keys)
		if err != nil {
			return err
		}
		for i, key := range keys {
			a.record(key, values[i])
			plain, _ := ledger.Unseal(values[i])
			total += len(plain)
		}
		if total > ledger.MaxOverwrittenBytes {
			return ledger.Refuse("limit_exceeded/overwritten_bytes", ledger.MaxOverwrittenBytes)
		}
	}
	return nil
}
