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
	Ready       bool        `json:"ready"`
	BlockNum    int64       `json:"block_num"`
}

type fieldView struct {
	Name string        `json:"name"`
	Type abi.FieldType `json:"type"`
}

// ListCollections implements ServerInterface.
func (s *Server) ListCollections(w http.ResponseWriter, r *http.Request, params api.ListCollectionsParams) {
	limit, err := httpx.PageSize(params.Limit)
	if err == nil && params.Contract != nil {
		err = s.requireContract(r.Context(), *params.Contract)
	}
	var listed []*reports.Listed
	if err == nil {
		afterContract, afterName, _ := strings.Cut(httpx.Value(params.Cursor), "/")
		listed, err = s.Reports.List(r.Context(), func(contract, name string) bool {
			return (params.Contract == nil || contract == *params.Contract) &&
				cmp.Or(cmp.Compare(contract, afterContract), cmp.Compare(name, afterName)) > 0
		}, limit+1)
	}
	items := make([]collectionView, len(listed))
	for i, c := range listed {
		items[i] = viewOfCollection(c)
	}
	httpx.Respond(w, r, http.StatusOK,
		httpx.NewPage(items, limit, func(c collectionView) string { return c.Contract + "/" + c.Name }), err)
}

func viewOfCollection(c *reports.Listed) collectionView {
	shown := collectionView{
		Contract: c.Contract, Name: c.Name, Description: c.Description, Prefix: c.Prefix, Table: c.Table,
		Ready: c.Ready, BlockNum: c.BlockNum,
	}
	for _, field := range c.Fields {
		shown.Fields = append(shown.Fields, fieldView{field.Name, field.Type})
	}
	for _, index := range c.Indexes {
		shown.Indexes = append(shown.Indexes, index.Names)
	}
	return shown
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
	holder := auth.From(ctx).Holder()
	err := s.Reports.Export(ctx, holder, request, func(ctx context.Context, blockNum int64) io.Writer {
		begun = true
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="`+request.Collection+`.csv"`) // a declared name
		w.Header().Set(blockHeader, itoa(blockNum))
		return impatientWriter{ctx, w}
	})
	if err != nil && begun {
		panic(http.ErrAbortHandler) // a clean end would pass for all rows
	}
	if err != nil {
		httpx.Error(w, r, err)
	}
}

// impatientWriter gives up on a reader that has stalled, and at once when its context ends.
type impatientWriter struct {
	ctx context.Context
	w   http.ResponseWriter
}

func (i impatientWriter) Write(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	controller, interrupted := http.NewResponseController(i.w), make(chan struct{})
	_ = controller.SetWriteDeadline(time.Now().Add(exportStall)) // a test's recorder has no deadlines
	stop := context.AfterFunc(i.ctx, func() {
		_ = controller.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	n, err := i.w.Write(p)
	if !stop() {
		<-interrupted // the controller must not be used after the handler
		return n, i.ctx.Err()
	}
	_ = controller.SetWriteDeadline(time.Time{})
	return n, err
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
