package rest

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/registry/internal/catalog"
)

// stored is a record of the ledger's state.
type stored[Record any] struct {
	record   Record
	name     string
	blockNum int64
	// transactionID is set where the request itself wrote the record.
	transactionID ledger.Hash
}

// origin is in every answer that shows a record.
type origin struct {
	BlockNum      int64       `json:"block_num"`
	TransactionID ledger.Hash `json:"transaction_id,omitzero"`
}

func (s stored[Record]) origin() origin { return origin{s.blockNum, s.transactionID} }

func decodeStored[Record any](name string, value jsonx.Raw, blockNum int64) (stored[Record], error) {
	found := stored[Record]{name: name, blockNum: blockNum}
	err := jsonx.Unmarshal(value, &found.record)
	return found, err
}

// read fetches a key from the ledger, and fails with missing if it does not exist.
func read[Record any](
	ctx context.Context, s *server, name string, key ledger.Key, missing *problem.Problem,
) (stored[Record], error) {
	var item client.Item
	err := s.Ledger.Do(ctx, http.MethodGet, "/v1/state/"+key.Contract+"/"+url.PathEscape(key.Key), nil, &item)
	if problem.StatusOf(err) == http.StatusNotFound {
		err = missing
	}
	if err != nil {
		return stored[Record]{}, err
	}
	return decodeStored[Record](name, item.Value, item.BlockNum)
}

// readNamed fetches an account, a contract or a group.
func readNamed[Record any](
	ctx context.Context, s *server, kind catalog.Kind, name string, keyOf func(string) ledger.Key,
) (stored[Record], error) {
	if err := checkName(name); err != nil {
		return stored[Record]{}, err
	}
	return read[Record](ctx, s, name, keyOf(name),
		problem.New(http.StatusNotFound, "unknown_"+string(kind), "no %s is named %q", kind, name))
}

func checkName(name string) error {
	if err := ledger.CheckName(name); err != nil {
		return problem.New(http.StatusBadRequest, "invalid_name", "%v", err)
	}
	return nil
}

// search gives a page of the catalog.
func search[Record, View any](
	r *http.Request, s *server, query catalog.Search, limit *int, view func(stored[Record]) View,
) (httpx.Page[View], error) {
	size, err := httpx.PageSize(limit)
	if err != nil {
		return httpx.Page[View]{}, err
	}
	query.Limit = size
	found, err := s.Catalog.Search(r.Context(), query)
	if err != nil {
		return httpx.Page[View]{}, err
	}
	page := httpx.Page[View]{Next: found.Next}
	for _, record := range found.Items {
		decoded, err := decodeStored[Record](record.Name, record.Value, record.BlockNum)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, view(decoded))
	}
	return page, nil
}

// listing is a page of the keys below one. Their names and the cursor leave that one out.
type listing struct {
	below          ledger.Key
	prefix, cursor *string
	limit          *int
}

func list[Record, View any](
	r *http.Request, s *server, query listing, view func(stored[Record]) View,
) (httpx.Page[View], error) {
	var page httpx.Page[View]
	size, err := httpx.PageSize(query.limit)
	if err != nil {
		return page, err
	}
	base, cursor := query.below.Key, httpx.Value(query.cursor)
	if cursor != "" {
		cursor = base + cursor
	}
	found, err := s.Ledger.List(r.Context(), query.below.Contract, base+httpx.Value(query.prefix), cursor, size)
	if err != nil {
		return page, err
	}
	if found.Next != nil {
		page.Next = new(strings.TrimPrefix(*found.Next, base))
	}
	for _, item := range found.Items {
		decoded, err := decodeStored[Record](strings.TrimPrefix(item.Key, base), item.Value, item.BlockNum)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, view(decoded))
	}
	return page, nil
}
