// Package query reads a question about a collection, in PostgREST's syntax, and writes the SQL that answers it.
// It does no I/O. Nothing that a caller typed becomes part of the SQL's text.
package query

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/nearest"
	"github.com/indenture/indenture/internal/platform/problem"
)

// The limits of one query.
const (
	maxConditions   = 64
	maxNesting      = 8
	maxListItems    = 1000
	maxPatternChars = 256
	maxOutputs      = 128
	maxOrderTerms   = 4
	maxGroupFields  = 8
	// sortedChars is how much of a text that is in no index decides its place, so that a cursor stays short.
	sortedChars = 256
)

// The parameters that are not filters. The route reads the last two.
var parameters = []string{"select", "order", "limit", "cursor", "min_block", "wait"}

// column is something that a query can filter, sort by or return.
type column struct {
	name, sql string
	kind      abi.FieldType
	// isJSON marks a record's whole value.
	isJSON bool
	// isLong marks text of any length.
	isLong bool
	// isComputed marks a sum or an average, which may have more digits than a field.
	isComputed bool
}

var (
	keyColumn   = column{name: "key", sql: "key", kind: abi.Text}
	blockColumn = column{name: "block_num", sql: "block_num", kind: abi.Integer}
	valueColumn = column{name: "value", sql: "value", kind: abi.Text, isJSON: true}
)

// FieldColumn names the column of a collection's field. A table has these, and key, block_num and value.
func FieldColumn(field int) string { return "f" + strconv.Itoa(field) }

// SQLType is the type of a field's column.
func SQLType(kind abi.FieldType) string {
	switch kind {
	case abi.Decimal:
		return "numeric"
	case abi.Integer:
		return "bigint"
	case abi.Time:
		return "timestamptz"
	case abi.Boolean:
		return "boolean"
	default:
		return "text"
	}
}

// Form is how an answer is sent.
type Form int

// The forms.
const (
	// Page is JSON, of at most httpx.MaxPageSize items.
	Page Form = iota
	// Export is CSV, of all rows unless the query has a limit.
	Export
)

// Query is a question that has been checked against a collection.
type Query struct {
	// Limit is 0 for an export of all rows.
	Limit int

	form    Form
	columns []column
	// needed holds the columns of the table that the outputs and the order use.
	needed  []string
	filters []condition
	outputs []column
	// aggregates is nil unless the query has any. It then holds the expression of each output.
	aggregates []string
	groups     []string
	order      []term
	// after holds the cursor's value for each term of the order.
	after      []*string
	conditions int
}

// term is one step of an order.
type term struct {
	column
	descending, nullsFirst, nullable bool
}

func invalid(format string, args ...any) error {
	return problem.New(http.StatusBadRequest, "invalid_query", format, args...)
}

// IsFilter reports whether a parameter's value is a filter, as that of a field named limit or wait would be.
func IsFilter(value string) bool {
	operator, _, found := strings.Cut(strings.TrimPrefix(value, "not."), ".")
	return found && slices.Contains(operators, operator)
}

// Parse checks a URL's parameters. Its errors are problems that name the cause.
func Parse(collection *abi.Collection, given url.Values, form Form) (*Query, error) {
	q := &Query{form: form, columns: []column{keyColumn}}
	for i, field := range collection.Fields {
		q.columns = append(q.columns, column{
			name: field.Name, sql: FieldColumn(i), kind: field.Type, isLong: field.Type == abi.Text && !field.Indexed,
		})
	}
	q.columns = append(q.columns, blockColumn)

	settings := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		for _, value := range given[name] {
			_, repeated := settings[name]
			switch {
			case !slices.Contains(parameters, name) || collection.Field(name) >= 0 && IsFilter(value):
				filter, err := q.parseFilter(name, value)
				if err != nil {
					return nil, err
				}
				q.filters = append(q.filters, filter)
			case repeated:
				return nil, invalid("%s may be given only once", name)
			case strings.TrimSpace(value) == "" && name != "cursor":
				return nil, invalid("%s is empty; give it a value, or leave it out", name)
			default:
				settings[name] = value
			}
		}
	}
	if err := q.parseSelect(settings["select"]); err != nil {
		return nil, err
	}
	if err := q.parseOrder(settings["order"]); err != nil {
		return nil, err
	}
	if err := q.parseLimit(settings["limit"]); err != nil {
		return nil, err
	}
	return q, q.parseCursor(settings["cursor"])
}

// find looks a name up among columns. The name may be in double quotes.
func find(columns []column, name string) (column, error) {
	name = strings.Trim(strings.TrimSpace(name), `"`)
	names := make([]string, len(columns))
	for i, c := range columns {
		if c.name == name {
			return c, nil
		}
		names[i] = c.name
	}
	switch meant, likely := nearest.Name(name, slices.Concat(names, parameters)); {
	case name == "offset":
		return column{}, invalid("there is no offset; give the next of the page before as cursor")
	case name == valueColumn.name:
		return column{}, invalid("value can only be selected; use one of %s", strings.Join(names, ", "))
	case likely && meant != name:
		return column{}, invalid("there is no field %.80q; the nearest is %s", name, meant)
	}
	return column{}, invalid("there is no field %.80q; there are %s", name, strings.Join(names, ", "))
}

func (q *Query) need(c column) {
	if !slices.Contains(q.needed, c.sql) {
		q.needed = append(q.needed, c.sql)
	}
}

func (q *Query) parseLimit(text string) error {
	if text == "" {
		if q.form == Page {
			q.Limit = httpx.DefaultPageSize
		}
		return nil
	}
	var err error
	q.Limit, err = strconv.Atoi(strings.TrimSpace(text))
	switch {
	case q.form == Page && (err != nil || q.Limit < 1 || q.Limit > httpx.MaxPageSize):
		return invalid("limit must be from 1 to %d; for all rows at once, send Accept: text/csv", httpx.MaxPageSize)
	case err != nil || q.Limit < 1:
		return invalid("limit must be a whole number from 1, not %.80q", text)
	}
	return nil
}

// selection is one item of select: alias, then a field, a function, or both.
var selection = regexp.MustCompile(`^(?:([A-Za-z]\w{0,63}):)?(?:("?\w+"?)|(?:("?\w+"?)\.)?(\w+)\(\))$`)

func (q *Query) parseSelect(text string) error {
	if text == "" && q.form == Page {
		text = "key,value,block_num"
	} else if text == "" {
		text = "*"
	}
	var expressions, plain []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item == "*" {
			for _, c := range q.columns {
				q.need(c)
				q.outputs, expressions, plain = append(q.outputs, c), append(expressions, c.sql), append(plain, c.sql)
			}
		} else {
			output, isAggregate, err := q.parseOutput(item)
			if err != nil {
				return err
			}
			q.outputs, expressions = append(q.outputs, output), append(expressions, output.sql)
			if !isAggregate {
				plain = append(plain, output.sql)
			}
		}
		if len(q.outputs) > maxOutputs {
			return invalid("select has at most %d items", maxOutputs)
		}
	}
	for i, output := range q.outputs {
		if slices.ContainsFunc(q.outputs[:i], func(c column) bool { return c.name == output.name }) {
			return invalid("select has %s twice; give one another name, as in total:amount.sum()", output.name)
		}
		// Copies would make a row many times as large as its record.
		if first := slices.Index(expressions, output.sql); first < i {
			return invalid("select: %s is the same as %s; leave one out", output.name, q.outputs[first].name)
		}
	}
	if len(plain) == len(q.outputs) {
		return nil
	}
	if len(plain) > maxGroupFields || slices.Contains(plain, valueColumn.sql) {
		return invalid("beside an aggregate, select lists what to group by: at most %d fields, and not value",
			maxGroupFields)
	}
	q.aggregates, q.groups = expressions, plain
	for i := range q.outputs {
		q.outputs[i].sql = "o" + strconv.Itoa(i)
	}
	return nil
}

func (q *Query) parseOutput(item string) (output column, isAggregate bool, err error) {
	parts := selection.FindStringSubmatch(item)
	if parts == nil {
		return output, false, invalid(
			"select: %.80q is neither a field, nor count(), nor a form such as total:amount.sum()", item)
	}
	alias, field, function := parts[1], parts[2]+parts[3], parts[4]
	switch {
	case field == "" && function == "count" || field == "count" && function == "" && !q.has("count"):
		output, function = column{name: "count", sql: "count(*)", kind: abi.Integer}, "count"
	case field == "":
		return output, false, invalid("select: write FIELD.%.20s(), as in amount.sum()", function)
	case field == valueColumn.name && function == "":
		output = valueColumn
		q.need(output)
	default:
		if output, err = find(q.columns, field); err != nil {
			return output, false, err
		}
		q.need(output)
		if function != "" {
			output, err = aggregate(output, function)
		}
	}
	if alias != "" {
		output.name = alias
	}
	return output, function != "", err
}

func (q *Query) has(name string) bool {
	return slices.ContainsFunc(q.columns, func(c column) bool { return c.name == name })
}

func aggregate(of column, function string) (column, error) {
	result := column{name: function, sql: fmt.Sprintf("%s(%s)", function, of.sql), kind: of.kind}
	switch function {
	case "count":
		result.kind = abi.Integer
	case "sum", "avg":
		if of.kind != abi.Decimal && of.kind != abi.Integer {
			return result, invalid("select: %s() takes a decimal or an integer, and %s is neither", function, of.name)
		}
		result.isComputed = true
		if function == "avg" {
			result.kind = abi.Decimal
		}
	case "min", "max":
		if of.kind == abi.Boolean {
			return result, invalid("select: %s() takes no boolean, as %s is; group by it", function, of.name)
		}
		result.isLong = of.isLong
	default:
		return result, invalid("select: there is no %.20s(); there are count, sum, avg, min and max", function)
	}
	return result, nil
}

// parseOrder completes the order, so that no two rows tie: with the key, or with the groups.
func (q *Query) parseOrder(text string) error {
	sortable := q.columns
	if q.aggregates != nil {
		sortable = q.outputs
	}
	descending := false
	if text != "" {
		items := strings.Split(text, ",")
		if len(items) > maxOrderTerms {
			return invalid("order has at most %d fields", maxOrderTerms)
		}
		for _, item := range items {
			t, err := parseTerm(sortable, item)
			if err != nil {
				return err
			}
			q.sortBy(t)
			descending = t.descending
		}
	}
	if q.aggregates == nil {
		q.sortBy(term{column: keyColumn, descending: descending, nullsFirst: descending})
		return nil
	}
	for i, output := range q.outputs {
		if slices.Contains(q.groups, q.aggregates[i]) {
			t := term{column: output, descending: descending, nullsFirst: descending, nullable: true}
			q.sortBy(t)
			if output.isLong {
				t.column = column{sql: "sha256(convert_to(" + output.sql + ", 'UTF8'))::text", kind: abi.Text}
				q.sortBy(t)
			}
		}
	}
	return nil
}

func parseTerm(sortable []column, item string) (t term, err error) {
	words := strings.Split(strings.TrimSpace(item), ".")
	if t.column, err = find(sortable, words[0]); err != nil {
		return t, err
	}
	t.nullable = t.sql != keyColumn.sql && t.sql != blockColumn.sql
	switch rest := strings.ToLower(strings.Join(words[1:], ".")); rest {
	case "", "asc", "nullslast", "asc.nullslast":
	case "nullsfirst", "asc.nullsfirst":
		t.nullsFirst = true
	case "desc", "desc.nullsfirst":
		t.descending, t.nullsFirst = true, true
	case "desc.nullslast":
		t.descending = true
	default:
		return t, invalid("order: %s may be followed by .asc or .desc, and by .nullsfirst or .nullslast, not by %.40q",
			t.name, "."+rest)
	}
	if !t.nullable {
		t.nullsFirst = t.descending // as an index has them
	}
	return t, nil
}

func (q *Query) sortBy(t term) {
	if q.aggregates == nil {
		q.need(t.column)
	}
	if t.isLong {
		t.sql = fmt.Sprintf("left(%s, %d)", t.sql, sortedChars)
	}
	if !slices.ContainsFunc(q.order, func(earlier term) bool { return earlier.sql == t.sql }) {
		q.order = append(q.order, t)
	}
}
