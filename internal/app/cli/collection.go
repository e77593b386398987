package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// CollectionCmd groups the commands about collections.
type CollectionCmd struct {
	List    CollectionListCmd    `cmd:"" help:"List collections, with their tables in SQL."`
	Query   CollectionQueryCmd   `cmd:"" help:"Filter, sort, sum or export a collection's records."`
	Rebuild CollectionRebuildCmd `cmd:"" help:"Make the tables behind queries and SQL reports again."`
}

// CollectionListCmd lists collections.
type CollectionListCmd struct {
	Contract   string `arg:"" optional:"" help:"Only this contract's."`
	Listing    `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *CollectionListCmd) Run(ctx context.Context) error {
	return table[api.Collection]{route("collections"), url.Values{"contract": {c.Contract}},
		"CONTRACT\tNAME\tFIELDS\tTABLE\tREADY\tBLOCK", func(c api.Collection) []any {
			var fields []string
			for _, field := range c.Fields {
				fields = append(fields, field.Name)
			}
			return []any{c.Contract, c.Name, fields, c.Table, c.Ready, c.BlockNum}
		}}.print(ctx, &c.Connection, c.Listing)
}

// CollectionQueryCmd reads a collection.
type CollectionQueryCmd struct {
	Contract   string   `arg:"" help:"The contract."`
	Name       string   `arg:"" help:"The collection."`
	Filters    []string `arg:"" optional:"" sep:"none" help:"Such as supplier=eq.acme or amount=gt.10000."`
	Order      string   `placeholder:"FIELDS" help:"Such as due.desc,amount."`
	Select     string   `placeholder:"FIELDS" help:"Fields, or groups with sums, such as 'supplier,count(),amount.sum()'."`
	Limit      *uint    `help:"Print at most this many. 0 means all. Default: 100, and with --csv all."`
	CSV        bool     `name:"csv" help:"Print CSV."`
	Connection `embed:""`
}

// Run implements the command.
func (c *CollectionQueryCmd) Run(ctx context.Context) error {
	parameters, err := c.parameters()
	if err != nil {
		return err
	}
	path := route("collections", c.Contract, c.Name)
	return c.withSession(func(s *Session) error {
		if c.CSV {
			return c.export(ctx, s, path, parameters)
		}
		listing := Listing{Limit: httpx.DefaultPageSize}
		if c.Limit != nil {
			listing.Limit = *c.Limit
		}
		return c.printItems(ctx, s, path, parameters, listing)
	})
}

var beginsWithOperator = regexp.MustCompile(`^(not|n?eq|[gl]te?|in|is|i?like)\.`)

func (c *CollectionQueryCmd) parameters() (url.Values, error) {
	if c.CSV && c.JSON {
		return nil, errors.New("give --csv or --json, not both")
	}
	parameters := url.Values{}
	for _, filter := range c.Filters {
		field, condition, found := strings.Cut(filter, "=")
		if !found {
			return nil, fmt.Errorf("%q is no filter; write one as supplier=eq.acme", filter)
		}
		if slices.Contains([]string{"order", "select", "limit"}, field) && !beginsWithOperator.MatchString(condition) {
			return nil, fmt.Errorf("%q is no filter; write --%s", filter, filter)
		}
		if !strings.HasPrefix(condition, "(") && !strings.HasPrefix(field, `"`) {
			field = `"` + field + `"` // so that a field may be named limit or order
		}
		parameters.Add(field, condition)
	}
	if c.Order != "" {
		parameters.Set("order", c.Order)
	}
	if c.Select != "" {
		parameters.Set("select", c.Select)
	} else if !c.JSON {
		parameters.Set("select", "*")
	}
	return parameters, nil
}

func (c *CollectionQueryCmd) export(ctx context.Context, s *Session, path string, parameters url.Values) error {
	if httpx.Value(c.Limit) > 0 {
		parameters.Set("limit", fmt.Sprint(*c.Limit))
	}
	accept := http.Header{"Accept": {"text/csv"}}
	response, err := s.Ledger.Open(ctx, http.MethodGet, path+"?"+parameters.Encode(), accept, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		return fmt.Errorf("the export is not whole: %w", err)
	}
	return nil
}

// printItems takes the columns from the first item.
func (c *CollectionQueryCmd) printItems(
	ctx context.Context, s *Session, path string, parameters url.Values, listing Listing,
) error {
	return table[jsonx.Raw]{path, parameters, "", func(item jsonx.Raw) (cells []any) {
		_, values := membersOf(item)
		for _, value := range values {
			var text string
			if jsonx.Unmarshal(value, &text) != nil {
				text = string(value)
			}
			cells = append(cells, text)
		}
		return cells
	}}.printWith(ctx, s, c.Output, listing)
}

// membersOf returns the names and values of an object that has been decoded once, in order.
func membersOf(object jsonx.Raw) (names []string, values []jsonx.Raw) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, _ = decoder.Token(); decoder.More(); {
		var value json.RawMessage
		name, _ := decoder.Token()
		_ = decoder.Decode(&value)
		names, values = append(names, fmt.Sprint(name)), append(values, jsonx.Raw(value))
	}
	return names, values
}

// CollectionRebuildCmd makes the projection again.
type CollectionRebuildCmd struct {
	Connection `embed:""`
}

// Run implements the command.
func (c *CollectionRebuildCmd) Run(ctx context.Context) error {
	return printAnswer(ctx, &c.Connection, http.MethodPost, route("collections", "rebuild"), nil,
		func(w io.Writer, _ jsonx.Raw) {
			printRow(w, "Rebuilding. `indenture collection list` shows what is ready.")
		})
}
