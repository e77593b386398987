package rest

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// GetState implements ServerInterface.
func (s *Server) GetState(w http.ResponseWriter, r *http.Request, contract, key string, params api.GetStateParams) {
	err := checkKey(key)
	var page httpx.Page[pgstore.Item]
	if err == nil {
		page, err = s.items(r.Context(), ledger.Range{Contract: contract, Start: key, End: key + "\x00"},
			moment{params.AtBlock, params.AtTime}, 1)
	}
	if err == nil && len(page.Items) == 0 {
		err = problem.New(http.StatusNotFound, "unknown_key", "%s has no key %q", contract, key)
	}
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	httpx.JSON(w, http.StatusOK, page.Items[0])
}

// ListState implements ServerInterface.
func (s *Server) ListState(w http.ResponseWriter, r *http.Request, contract string, params api.ListStateParams) {
	limit, err := httpx.PageSize(params.Limit)
	var page httpx.Page[pgstore.Item]
	if err == nil {
		keys := ledger.PrefixRange(contract, httpx.Value(params.Prefix)).After(httpx.Value(params.Cursor))
		page, err = s.items(r.Context(), keys, moment{params.AtBlock, params.AtTime}, limit)
	}
	httpx.Respond(w, r, http.StatusOK, page, err)
}

// ListHistory implements ServerInterface.
func (s *Server) ListHistory(
	w http.ResponseWriter, r *http.Request, contract, key string, params api.ListHistoryParams,
) {
	before, limit, err := numberPage(params.Cursor, params.Limit, math.MaxInt64)
	if err == nil {
		err = checkKey(key)
	}
	var items []chain.Revision
	var more bool
	if err == nil {
		items, more, err = s.Store.VisibleHistory(r.Context(), s.reader(r.Context()),
			ledger.Key{Contract: contract, Key: key}, before, limit)
	}
	if err == nil && len(items) == 0 {
		err = s.requireContract(r.Context(), contract)
	}
	httpx.Respond(w, r, http.StatusOK, pageOf(items, more, func(last int) string { return itoa(items[last].Position) }),
		err)
}

// moment names a past state, by at most one of its members.
type moment struct {
	block *int64
	time  *string
}

// sizeAt counts the transactions up to a moment.
func (s *Server) sizeAt(ctx context.Context, at moment) (int64, error) {
	if at.block != nil && at.time != nil {
		return 0, problem.Invalid("give at_block or at_time, not both")
	}
	if at.block != nil {
		block, err := s.Store.Header(ctx, *at.block)
		if err != nil {
			return 0, err
		}
		if block == nil {
			return 0, s.unknownBlock(*at.block)
		}
		return block.Size, nil
	}
	when, err := parseTime("at_time", *at.time)
	if err != nil {
		return 0, err
	}
	size, err := s.Store.SizeBefore(ctx, when.Add(time.Nanosecond))
	if err == nil && size == 0 {
		err = problem.New(http.StatusNotFound, "unknown_block", "the ledger's first block is later than %s",
			when.Format(time.RFC3339Nano))
	}
	return size, err
}

// items reads a page of the newest state, or of a past one.
func (s *Server) items(
	ctx context.Context, keys ledger.Range, at moment, limit int,
) (page httpx.Page[pgstore.Item], err error) {
	if at == (moment{}) {
		page.Items, page.Next, err = s.Store.VisibleItems(ctx, s.reader(ctx), keys, limit)
	} else {
		var size int64
		size, err = s.sizeAt(ctx, at)
		if err != nil {
			return page, err
		}
		page.Items, page.Next, err = s.Store.VisibleItemsAt(ctx, s.reader(ctx), size, keys, limit)
	}
	if err == nil && len(page.Items) == 0 {
		err = s.requireContract(ctx, keys.Contract)
	}
	return page, err
}

// requireContract tells a mistyped name from a contract that has nothing to show.
func (s *Server) requireContract(ctx context.Context, name string) error {
	if ledger.IsSystemName(name) {
		return nil
	}
	found, err := s.Chain.Contract(ctx, name)
	if err == nil && found == nil {
		err = problem.New(http.StatusNotFound, "unknown_contract", "no contract is named %.80q", name)
	}
	return err
}

func checkKey(key string) error {
	if err := ledger.CheckAnyKey(key); err != nil {
		return problem.New(http.StatusBadRequest, "invalid_key", "%v", err)
	}
	return nil
}
