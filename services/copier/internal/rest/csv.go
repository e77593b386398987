package rest

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/spreadsheet"
	"github.com/indenture/indenture/services/copier/internal/rules"
)

var csvHeader = strings.Fields(
	`num time mode market side kind decision reason detail hash tid leader_time leader_size leader_price
	leader_fee leader_profit size price fee profit slippage_bps lag_ms position drift orders`)

func csvRow(r *rules.Record) []string {
	tid := ""
	if r.TID != nil {
		tid = fmt.Sprint(*r.TID)
	}
	row := make([]string, 0, len(csvHeader))
	for _, cell := range []any{
		r.Num, r.Time.Format(time.RFC3339Nano), r.Mode, spreadsheet.Text(r.Market), r.Side, r.Kind, r.Decision,
		r.Reason, spreadsheet.Text(r.Detail), spreadsheet.Text(r.Hash), tid, r.LeaderTime.Format(time.RFC3339Nano),
		r.LeaderSize, r.LeaderPrice, r.LeaderFee, r.LeaderProfit,
		r.Size, r.Price, r.Fee, r.Profit, r.SlippageBps, r.LagMillis, r.Position, r.Drift, strings.Join(r.Orders, " "),
	} {
		row = append(row, fmt.Sprint(cell))
	}
	return row
}

// ExportJournal implements ServerInterface.
func (s *Server) ExportJournal(w http.ResponseWriter, r *http.Request, id string) {
	f, err := s.find(r, id)
	if err != nil {
		httpx.Error(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="journal-`+f.ID+`.csv"`)
	out := csv.NewWriter(w)
	_ = out.Write(csvHeader) // errors are sticky
	for after := int64(0); after < f.Records && out.Error() == nil; {
		records, err := s.Store.Journal(r.Context(), f.Num, after, false, httpx.MaxPageSize)
		if err != nil {
			httpx.Log(r.Context()).Warn("a journal's export was cut short", "error", err)
			panic(http.ErrAbortHandler) // so that the reader cannot take a part for the whole
		}
		if len(records) == 0 {
			break
		}
		after = records[len(records)-1].Num // the first may have been pruned
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
		for i := range records {
			_ = out.Write(csvRow(&records[i]))
		}
	}
	out.Flush()
}
