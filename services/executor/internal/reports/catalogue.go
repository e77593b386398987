package reports

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// catalogue has the tables of each contract that declares collections, by name.
type catalogue map[string][]*table

// table is the three tables of one collection, as the row id of collections describes them.
type table struct {
	*abi.Collection
	id       int64
	contract string
	// sealable is set if its contract can have sealed values.
	sealable bool
	exists   atomic.Bool
}

func (c catalogue) tableOf(contract, key string) *table {
	for _, t := range c[contract] {
		if strings.HasPrefix(key, t.Prefix) {
			return t
		}
	}
	return nil
}

func (c catalogue) named(contract, name string) *table {
	for _, t := range c[contract] {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// ViewName names a collection's views. No two collections get the same one.
func ViewName(contract, collection string) string {
	const maxBytes, hashBytes = 63, 8
	separator := "_"
	if strings.Contains(contract, separator) {
		separator = "/"
	}
	name := contract + separator + strings.ToLower(collection)
	if len(name) <= maxBytes {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", name[:maxBytes-1-2*hashBytes], hash[:hashBytes])
}

func (c *collections) allContracts(ctx context.Context) (names []string, err error) {
	keys := ledger.PrefixRange(ledger.ContractsContract, contractPrefix)
	for more := true; more; {
		var items []pgstore.Item
		items, more, err = c.store.Items(ctx, keys, ledger.MaxRangeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			names, keys = append(names, strings.TrimPrefix(item.Key, contractPrefix)), keys.After(item.Key)
		}
	}
	return names, nil
}

// Declared returns a contract's record and collections, or nil if there is no such contract.
func Declared(ctx context.Context, view contract.Reader, name string) (*ledger.Contract, []*abi.Collection, error) {
	var record *ledger.Contract
	var document jsonx.Raw
	_, err := chain.Read(ctx, view, ledger.ContractKey(name), &record)
	if err == nil && record != nil {
		_, err = chain.Read(ctx, view, ledger.ABIKey(record.ABIHash), &document)
	}
	var members struct {
		Collections jsonx.Raw `json:"collections"`
	}
	// Most have none, and loading an ABI compiles all its schemas.
	if err != nil || jsonx.Unmarshal(document, &members) != nil || members.Collections == nil {
		return record, nil, err
	}
	parsed, err := abi.Load(document)
	if err != nil {
		return nil, nil, fmt.Errorf("stored ABI of %s: %w", name, err)
	}
	return record, parsed.Collections(), nil
}

const (
	retireOthers = `
UPDATE collections SET retired = true WHERE contract = $1 AND NOT retired AND declaration <> ALL ($2)`
	// An update may have had a migration, which is over at the block that was read and not at an earlier one.
	register = `
INSERT INTO collections AS c (contract, name, view_name, declaration, version, migrating, ready_from)
VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT (contract, name) WHERE NOT retired DO UPDATE SET version = $5, migrating = $6,
    ready_from = CASE WHEN (c.version, c.migrating) = ($5, $6) THEN c.ready_from ELSE greatest(c.ready_from, $7) END
RETURNING id, filled_up_to IS NOT NULL`
)

// reconcile makes the catalogue and the table collections agree with the newest records of some contracts.
func (c *collections) reconcile(ctx context.Context, tx pgx.Tx, names []string) error {
	if len(names) == 0 {
		return nil
	}
	view, tip := c.chain.Durable()
	defer view.Close()
	known := maps.Clone(*c.catalogue.Load())
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		record, declared, err := Declared(ctx, view, name)
		if err != nil {
			return err
		}
		declarations := make([]string, len(declared))
		for i, collection := range declared {
			declarations[i] = declarationOf(collection)
		}
		if _, err := tx.Exec(ctx, retireOthers, name, declarations); err != nil {
			return err
		}
		delete(known, name)
		for i, collection := range declared {
			t, exists := &table{Collection: collection, contract: name, sealable: record.Confidential}, false
			if err := tx.QueryRow(ctx, register, name, t.Name, ViewName(name, t.Name), declarations[i], record.Version,
				record.Migrating != "", tip.Head.Num).Scan(&t.id, &exists); err != nil {
				return err
			}
			t.exists.Store(exists)
			known[name] = append(known[name], t)
		}
	}
	c.catalogue.Store(&known)
	c.idle = false
	return nil
}

// declarationOf changes whenever a collection needs other tables.
func declarationOf(collection *abi.Collection) string {
	parts := []string{collection.Name, collection.ID}
	for _, field := range collection.Fields {
		parts = append(parts, field.Name)
	}
	for _, index := range collection.Indexes {
		parts = append(parts, strings.Join(index.Names, ","))
	}
	return strings.Join(parts, " ")
}
