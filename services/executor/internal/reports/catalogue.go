package reports

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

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
	id              int64
	contract, owner string
	// sealable is set if its contract can have sealed values.
	sealable bool
	// exists is the follower's own.
	exists bool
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

// viewName names a collection's views. No two collections get the same one.
func viewName(contract, collection string) string {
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

func (c *collections) allContracts(ctx context.Context) (all updates, err error) {
	all = updates{}
	keys := ledger.PrefixRange(ledger.ContractsContract, contractPrefix)
	for more := true; more; {
		var items []pgstore.Item
		items, more, err = c.store.Items(ctx, keys, ledger.MaxRangeItems)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			all[strings.TrimPrefix(item.Key, contractPrefix)], keys = false, keys.After(item.Key)
		}
	}
	return all, nil
}

// declaredBy returns a contract's record and collections, or nil if there is no such contract.
func declaredBy(ctx context.Context, view contract.Reader, name string) (*ledger.Contract, []*abi.Collection, error) {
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
	// A migration is known to be over at the block that was read, and not at an earlier one.
	register = `
INSERT INTO collections AS c (contract, name, view_name, declaration, migrating, ready_from)
VALUES ($1, $2, $3, $4, $6, $7)
ON CONFLICT (contract, name) WHERE NOT retired DO UPDATE SET migrating = $6,
    ready_from = CASE WHEN $5 OR c.migrating THEN greatest(c.ready_from, $7) ELSE c.ready_from END
RETURNING id, filled_up_to IS NOT NULL`
)

// reconcile makes known and the table collections agree with the newest records of some contracts. known then becomes
// the catalogue.
func (c *collections) reconcile(ctx context.Context, fenced fenced, known catalogue, updated updates) error {
	err := fenced(ctx, func(tx pgx.Tx) error {
		view, tip := c.chain.Durable()
		defer view.Close()
		for name, migrated := range updated {
			record, declared, err := declaredBy(ctx, view, name)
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
				t := &table{Collection: collection, contract: name, owner: record.Owner, sealable: record.Confidential}
				if err := tx.QueryRow(ctx, register, name, t.Name, viewName(name, t.Name), declarations[i],
					migrated, record.Migrating != "", tip.Head.Num).Scan(&t.id, &t.exists); err != nil {
					return err
				}
				known[name] = append(known[name], t)
			}
		}
		return nil
	})
	if err == nil {
		c.catalogue.Store(&known)
		c.idle = false
	}
	return err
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
