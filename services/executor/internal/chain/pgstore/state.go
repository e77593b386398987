package pgstore

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/state"
)

// Item is a key of the state with the block that wrote it.
type Item struct {
	Key      string    `json:"key"`
	Value    jsonx.Raw `json:"value"`
	BlockNum int64     `json:"block_num"`
	// Audience is set once Value has been unsealed for a reader.
	Audience ledger.Audience `json:"audience,omitzero"`
	Erased   bool            `json:"erased,omitzero"`
}

const selectVersions = `
SELECT place, value, position FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (contract, key, place)
JOIN state ON state.contract = wanted.contract AND state.key = wanted.key`

// Versions implements state.Database.
func (s *Store) Versions(ctx context.Context, keys []ledger.Key) ([]state.Version, error) {
	// In order, neighbours find the index's upper pages still in the processor's cache.
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return keys[a].Compare(keys[b]) })
	contracts, names, versions := make([]string, len(keys)), make([]string, len(keys)), make([]state.Version, len(keys))
	for i, at := range order {
		contracts[i], names[i], versions[i].Position = keys[at].Contract, keys[at].Key, -1
	}
	var place, position int64
	var value []byte
	size := 0
	rows, _ := s.Pool.Query(ctx, selectVersions, contracts, names)
	_, err := pgx.ForEachRow(rows, []any{&place, &value, &position}, func() error {
		versions[order[place-1]] = state.Version{Value: value, Position: position}
		size += len(value)
		if size > state.MaxLoadBytes {
			return contract.ErrReadTooLarge
		}
		return nil
	})
	return versions, translate(err)
}

const selectRange = `
SELECT key, value, block_num FROM state WHERE contract = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4`

// Range implements state.Database.
func (s *Store) Range(ctx context.Context, keys ledger.Range, limit int) ([]contract.Item, error) {
	start, end := bounds(keys)
	rows, _ := s.Pool.Query(ctx, selectRange, keys.Contract, start, end, limit)
	return collectRange(rows)
}

// Items returns a page of the newest state.
func (s *Store) Items(ctx context.Context, keys ledger.Range, limit int) ([]Item, bool, error) {
	start, end := bounds(keys)
	rows, _ := s.Pool.Query(ctx, selectRange, keys.Contract, start, end, limit+1)
	return page(rows, limit, scanItem)
}

func scanItem(rows pgx.Rows) (item Item, err error) {
	err = rows.Scan(&item.Key, (*[]byte)(&item.Value), &item.BlockNum)
	return item, err
}

func collectRange(rows pgx.Rows) ([]contract.Item, error) {
	defer rows.Close()
	var items []contract.Item
	for size := 0; rows.Next(); {
		item, err := scanItem(rows)
		if err != nil {
			return nil, err
		}
		size += len(item.Value)
		if size > state.MaxLoadBytes {
			return nil, contract.ErrReadTooLarge
		}
		items = append(items, contract.Item{Key: item.Key, Value: item.Value})
	}
	return items, translate(rows.Err())
}

// afterEveryKey is longer than a key can be, and made of the last character.
var afterEveryKey = strings.Repeat(string(unicode.MaxRune), ledger.MaxChaincodeKeyBytes/4+1)

// bounds spells a range without NUL and 0xff, which Postgres cannot hold, and neither can a key.
func bounds(keys ledger.Range) (start, end string) {
	text := func(bound string) string {
		if before, _, found := strings.Cut(bound, "\x00"); found {
			bound = before + "\x01"
		}
		if before, _, found := strings.Cut(bound, "\xff"); found {
			bound = before + afterEveryKey
		}
		return bound
	}
	if keys.End == "" {
		return text(keys.Start), afterEveryKey
	}
	return text(keys.Start), text(keys.End)
}
