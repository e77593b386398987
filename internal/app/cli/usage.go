package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/api"
)

// UsageCmd shows who uses what.
type UsageCmd struct {
	Top        int `default:"10" help:"Show those that are among this many of the largest in any figure."`
	Connection `embed:""`
}

var usageColumns = []string{
	"requests", "refusals", "under_way", "streams", "queued", "queued_bytes", "container_seconds", "queries",
	"query_seconds", "read_seconds", "stored_bytes",
}

// Run implements the command.
func (c *UsageCmd) Run(ctx context.Context) error {
	return c.withSession(func(s *Session) error {
		rows, err := c.collect(ctx, s)
		if err != nil {
			return err
		}
		return c.Print(map[string]any{"items": rows}, func(w io.Writer) {
			header := strings.NewReplacer("_bytes", " size", "_seconds", " time", "_", " ", "stored_bytes", "stored").
				Replace("kind\tname\t" + strings.Join(usageColumns, "\t"))
			fmt.Fprintln(w, strings.ToUpper(header))
			for _, row := range rows {
				cells := []any{row.Kind, row.Name}
				for _, name := range usageColumns {
					cells = append(cells, figureText(name, row.Figures[name]))
				}
				printRow(w, cells...)
			}
		})
	})
}

// collect adds up the services' figures. Only the executor has to answer.
func (c *UsageCmd) collect(ctx context.Context, s *Session) ([]api.UsageRow, error) {
	sums := map[string]api.UsageRow{}
	for _, service := range []string{"", "/registry", "/events", "/copier"} {
		var usage api.Usage
		err := s.Ledger.Do(ctx, http.MethodGet, fmt.Sprintf("/v1/usage%s?top=%d", service, c.Top), nil, &usage)
		if err != nil && service == "" {
			return nil, err
		}
		if err != nil && !hasCode(err, "service_absent") {
			note("the figures of the %s service are left out: %v", service[1:], err)
		}
		for _, row := range usage.Items {
			for name, amount := range sums[row.Kind+row.Name].Figures {
				row.Figures[name] += amount
			}
			sums[row.Kind+row.Name] = row
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b api.UsageRow) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}), nil
}

func figureText(name string, amount float64) string {
	switch {
	case amount == 0:
		return "-"
	case strings.HasSuffix(name, "_bytes"):
		return byteSize(amount)
	case strings.HasSuffix(name, "_seconds"):
		return fmt.Sprintf("%.3fs", amount)
	}
	return fmt.Sprintf("%.0f", amount)
}

func byteSize(bytes float64) string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if bytes >= 1024 {
			bytes, unit = bytes/1024, larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", bytes), ".0") + unit
}
