package rest

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain/pgstore"
)

// ListTransactions implements ServerInterface.
func (s *Server) ListTransactions(w http.ResponseWriter, r *http.Request, params api.ListTransactionsParams) {
	page, err := s.transactions(r.Context(), params)
	httpx.Respond(w, r, http.StatusOK, page, err)
}

func (s *Server) transactions(
	ctx context.Context, params api.ListTransactionsParams,
) (page httpx.Page[jsonx.Raw], err error) {
	before, limit, err := numberPage(params.Cursor, params.Limit, math.MaxInt64)
	if err != nil {
		return page, err
	}
	only, err := selectionOf(params)
	if err != nil {
		return page, err
	}
	from, end, err := s.period(ctx, params.Since, params.Before)
	if err != nil {
		return page, err
	}
	only.From = from
	to := s.reader(ctx)
	if only.Party != "" {
		if only.Viewer, err = to(); err != nil {
			return page, err
		}
	}
	found, next, err := s.Store.Transactions(ctx, only, min(before, end), limit)
	if err != nil {
		return page, err
	}
	if next > 0 {
		page.Next = new(itoa(next))
	}
	page.Items = make([]jsonx.Raw, 0, len(found))
	for _, tx := range found {
		if only.Contract != "" && only.Action != "" {
			receipt, err := ledger.DecodeReceipt(tx.Leaf)
			if err != nil {
				return page, err
			}
			if !slices.ContainsFunc(receipt.Actions, func(trace ledger.Trace) bool {
				return trace.Receiver == only.Contract && trace.Action == only.Action
			}) {
				continue
			}
		}
		shown, err := showReceipt(to, &tx)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, shown)
	}
	return page, nil
}

func selectionOf(params api.ListTransactionsParams) (pgstore.Selection, error) {
	only := pgstore.Selection{
		Sender: httpx.Value(params.Account), Party: httpx.Value(params.Party), Contract: httpx.Value(params.Contract),
		Action: httpx.Value(params.Action), Status: ledger.Status(strings.ToLower(httpx.Value(params.Status))),
	}
	if len(only.Action) > ledger.MaxNameBytes || strings.ContainsAny(only.Action, ", /\x00") {
		return only, problem.Invalid("action must be one action's name, such as transfer, not %.80q", only.Action)
	}
	switch only.Status {
	case "", ledger.StatusExecuted, ledger.StatusFailed, ledger.StatusAborted:
		return only, nil
	case ledger.StatusPending:
		return only, problem.Invalid("a pending transaction is in no block; list those at /v1/pending")
	}
	return only, problem.Invalid("status must be executed, failed or aborted, not %.80q", only.Status)
}

// period returns the positions of the blocks from one time up to another. Either may be nil.
func (s *Server) period(ctx context.Context, since, before *string) (from, end int64, err error) {
	// A block that comes during the search may be on either side of a time, so it is left out.
	end = s.Chain.Tip().Head.Size
	var first time.Time
	if since != nil {
		if first, err = parseTimeOrDate("since", *since); err != nil {
			return 0, 0, err
		}
		if from, err = s.Store.SizeBefore(ctx, first); err != nil {
			return 0, 0, err
		}
	}
	if before == nil {
		return from, end, nil
	}
	last, err := parseTimeOrDate("before", *before)
	if err != nil {
		return 0, 0, err
	}
	if since != nil && !first.Before(last) {
		return 0, 0, problem.Invalid("since must be earlier than before; for one day, give before the next day's date")
	}
	size, err := s.Store.SizeBefore(ctx, last)
	return from, min(end, size), err
}

func parseTimeOrDate(name, text string) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, nil
	}
	return parseTime(name, text)
}

func parseTime(name, text string) (time.Time, error) {
	spelled := []byte(strings.ToUpper(strings.TrimSpace(text)))
	for i, c := range spelled {
		switch {
		case c == ' ' && i == len(time.DateOnly):
			spelled[i] = 'T'
		case c == ' ': // an offset's + that was not escaped in the URL
			spelled[i] = '+'
		}
	}
	parsed, err := time.Parse(time.RFC3339, string(spelled))
	if err != nil {
		return parsed, problem.Invalid("%s must be a time with its zone, such as 2026-01-31T23:59:59Z, not %.80q",
			name, text)
	}
	return parsed, nil
}
