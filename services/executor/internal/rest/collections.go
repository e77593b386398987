package rest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/reports"
	"github.com/indenture/indenture/services/executor/internal/reports/query"
)

const (
	defaultCollectionWait = 10 * time.Second
	blockHeader           = "Indenture-Block"
	// exportStall is how long one write of an export may wait for its reader.
	exportStall = 30 * time.Second
)

type collectionView struct {
	Contract    string      `json:"contract"`
	Name        string      `json:"name"`
	Description string      `json:"description,omitzero"`
	Prefix      string      `json:"prefix"`
	Fields      []fieldView `json:"fields"`
	Indexes     [][]string  `json:"indexes"`
	Table       string      `json:"table"`
	reports.Status
}

type fieldView struct {
	Name string        `json:"name"`
	Type abi.FieldType `json:"type"`
}

// ListCollections implements ServerInterface.
func (s *Server) ListCollections(w http.ResponseWriter, r *http.Request, params api.ListCollectionsParams) {
	limit, err := httpx.PageSize(params.Limit)
	var contracts []string
	if err == nil {
		contracts, err = s.Reports.Contracts(r.Context())
	}
	if err == nil && params.Contract != nil {
		contracts, err = []string{*params.Contract}, s.requireContract(r.Context(), *params.Contract)
	}
	afterContract, afterName, _ := strings.Cut(httpx.Value(params.Cursor), "/")
	var items []collectionView
	for i := 0; err == nil && i < len(contracts) && len(items) <= limit; i++ {
		if contracts[i] >= afterContract {
			var more []collectionView
			more, err = s.collectionsOf(r.Context(), contracts[i])
			items = append(items, slices.DeleteFunc(more, func(c collectionView) bool {
				return c.Contract == afterContract && c.Name <= afterName
			})...)
		}
	}
	httpx.Respond(w, r, http.StatusOK,
		httpx.NewPage(items, limit, func(c collectionView) string { return c.Contract + "/" + c.Name }), err)
}

func (s *Server) collectionsOf(ctx context.Context, name string) (shown []collectionView, err error) {
	view := s.Chain.State.Durable()
	defer view.Close()
	_, declared, err := reports.Declared(ctx, view, name)
	if err != nil {
		return nil, err
	}
	statuses, err := s.Reports.Statuses(ctx, name)
	for _, c := range declared {
		item := collectionView{
			Contract: name, Name: c.Name, Description: c.Description, Prefix: c.Prefix, Status: statuses[c.Name],
			Table: "reports." + reports.ViewName(name, c.Name),
		}
		for _, field := range c.Fields {
			item.Fields = append(item.Fields, fieldView{field.Name, field.Type})
		}
		for _, index := range c.Indexes {
			item.Indexes = append(item.Indexes, index.Names)
		}
		shown = append(shown, item)
	}
	return shown, err
}

// QueryCollection implements ServerInterface.
func (s *Server) QueryCollection(
	w http.ResponseWriter, r *http.Request, contract, name string, _ api.QueryCollectionParams,
) {
	request, err := s.collectionRequest(r, contract, name)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.Header().Add("Vary", "Accept")
	if strings.Contains(strings.ToLower(r.Header.Get("Accept")), "text/csv") {
		s.export(w, r, request)
		return
	}
	page, err := s.Reports.Page(r.Context(), request)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.Header().Set(blockHeader, itoa(page.BlockNum))
	httpx.Raw(w, http.StatusOK, fmt.Appendf(nil, `{"items":%s,"next":%s,"block_num":%d}`, page.Items,
		jsonx.MustMarshal(page.Next), page.BlockNum))
}

func (s *Server) collectionRequest(r *http.Request, contract, name string) (request reports.Request, err error) {
	request = reports.Request{Contract: contract, Collection: name, Parameters: r.URL.Query()}
	// A field may have the name of one of these.
	setting := func(name string) *string {
		values := request.Parameters[name]
		if at := slices.IndexFunc(values, func(value string) bool { return !query.IsFilter(value) }); at >= 0 {
			return &values[at]
		}
		return nil
	}
	wait, err := httpx.Wait(setting("wait"), defaultCollectionWait)
	if err != nil {
		return request, err
	}
	request.Deadline = time.Now().Add(max(wait, time.Second)) // storing the caller's own write takes a moment
	if text := setting("min_block"); text != nil {
		request.MinBlock, err = strconv.ParseInt(*text, 10, 64)
		if err != nil || request.MinBlock < 0 {
			return request, problem.Invalid("min_block must be a block's number, not %.40q", *text)
		}
		waiting, cancel := context.WithDeadline(r.Context(), request.Deadline)
		defer cancel()
		tip, reached := s.Chain.Await(waiting, func(tip chain.Tip) bool { return tip.Head.Num >= request.MinBlock })
		if !reached {
			return request, problem.New(http.StatusServiceUnavailable, "catching_up",
				"this node has block %d, and not yet block %d", tip.Head.Num, request.MinBlock)
		}
	}
	if err := s.requireContract(r.Context(), contract); err != nil {
		return request, err
	}
	request.Viewer, err = s.viewer(r.Context())
	return request, err
}

func (s *Server) export(w http.ResponseWriter, r *http.Request, request reports.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.Term, cancel)()
	begun := false
	err := s.Reports.Export(ctx, auth.From(ctx).Holder(), request, func(blockNum int64) io.Writer {
		begun = true
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="`+request.Collection+`.csv"`) // a declared name
		w.Header().Set(blockHeader, itoa(blockNum))
		return impatientWriter{w}
	})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // a clean end would pass for all rows
	}
	if err != nil {
		httpx.Error(w, r, err)
	}
}

type impatientWriter struct{ w http.ResponseWriter }

func (i impatientWriter) Write(p []byte) (int, error) {
	controller := http.NewResponseController(i.w)
	_ = controller.SetWriteDeadline(time.Now().Add(exportStall)) // a test's recorder has no deadlines
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	return i.w.Write(p)
}

// RebuildReports implements ServerInterface.
func (s *Server) RebuildReports(w http.ResponseWriter, r *http.Request) {
	caller := auth.From(r.Context())
	err := cmp.Or(caller.RequireRole(ledger.RoleAdmin), caller.RequireWriter())
	if err == nil {
		err = s.Reports.Rebuild(r.Context())
	}
	httpx.Respond(w, r, http.StatusAccepted, struct{}{}, err)
}
