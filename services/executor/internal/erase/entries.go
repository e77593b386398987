package erase

import (
	"context"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
)

// pastCollections returns each indexed collection that a key has been in, under any version of the contract.
func (p *plan) pastCollections(ctx context.Context, key string) (all []*abi.Collection, err error) {
	state, seen := p.store.At(p.size), map[ledger.Hash]bool{}
	keys := ledger.PrefixRange(ledger.ContractsContract, system.VersionPrefix(p.contract))
	for {
		page, err := state.Range(ctx, keys, historyPage)
		if err != nil || len(page) == 0 {
			return all, err
		}
		for _, item := range page {
			keys = keys.After(item.Key)
			var version system.Version
			if err := jsonx.Unmarshal(item.Value, &version); err != nil {
				return nil, err
			}
			if seen[version.ABIHash] {
				continue
			}
			seen[version.ABIHash] = true
			var document jsonx.Raw
			if _, err := chain.Read(ctx, state, ledger.ABIKey(version.ABIHash), &document); err != nil {
				return nil, err
			}
			parsed, err := abi.Load(document)
			if err != nil {
				return nil, fmt.Errorf("stored ABI of %s: %w", p.contract, err)
			}
			if collection := parsed.CollectionOf(key); collection != nil && len(collection.Indexes) > 0 {
				all = append(all, collection)
			}
		}
	}
}

// markEntriesOf marks the index entries that a past value can have had. If a fill wrote one and a drop deleted it,
// no transaction that wrote the record shows it.
func (p *plan) markEntriesOf(ctx context.Context, collections []*abi.Collection, key string, value jsonx.Raw) error {
	for _, collection := range collections {
		for _, entry := range collection.Entries(p.contract, key, value) {
			written := ledger.Key{Contract: ledger.IndexContract, Key: entry.Key}
			if entry.Key == "" || p.entries[written] {
				continue
			}
			values, err := p.store.At(p.size).Get(ctx, written)
			if err == nil && values[0] == nil {
				p.entries[written] = true
				err = p.markEntry(ctx, written)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
