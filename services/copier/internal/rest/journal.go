package rest

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// ListJournal implements ServerInterface.
func (s *Server) ListJournal(w http.ResponseWriter, r *http.Request, id string, params api.ListJournalParams) {
	var start int64
	var orderErr error
	order := word(httpx.Value(params.Order))
	switch order {
	case "", "asc":
	case "desc":
		start = math.MaxInt64
	default:
		orderErr = problem.Invalid("order must be asc or desc, not %.40q", order)
	}
	size, sizeErr := httpx.PageSize(params.Limit)
	from, cursorErr := parseCursor(httpx.Value(params.Cursor), start)
	f, err := s.find(r, id)
	err = cmp.Or(orderErr, sizeErr, cursorErr, err)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	records, err := s.Store.Journal(r.Context(), f.Num, from, order == "desc", size+1)
	httpx.Respond(w, r, http.StatusOK, httpx.NewPage(records, size, func(r rules.Record) string {
		return strconv.FormatInt(r.Num, 10)
	}), err)
}

// ListEquity implements ServerInterface.
func (s *Server) ListEquity(w http.ResponseWriter, r *http.Request, id string, params api.ListEquityParams) {
	size, sizeErr := httpx.PageSize(params.Limit)
	f, err := s.find(r, id)
	err = cmp.Or(sizeErr, err)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	samples, err := s.Store.Samples(r.Context(), f.Num, httpx.Value(params.From), *cmp.Or(params.To, &endOfTime), size)
	httpx.Respond(w, r, http.StatusOK, httpx.Page[jsonx.Raw]{Items: samples}, err)
}
