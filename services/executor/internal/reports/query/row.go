package query

import (
	"strings"

	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/spreadsheet"
)

// Row is what the statement returns, as Postgres's text in the time zone UTC. A null is nil. No number is ever parsed,
// so none loses a digit.
type Row [][]byte

func (c column) text(cell []byte) string {
	text := string(cell)
	switch {
	case c.kind == abi.Decimal && strings.Contains(text, "."):
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case c.kind == abi.Time:
		return strings.Replace(strings.TrimSuffix(text, "+00"), " ", "T", 1) + "Z"
	case c.kind == abi.Boolean && text == "t":
		return "true"
	case c.kind == abi.Boolean:
		return "false"
	}
	return text
}

// AppendItem adds a row as a JSON object.
func (q *Query) AppendItem(b []byte, row Row) []byte {
	b = append(b, '{')
	for i, output := range q.outputs {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(jsonx.AppendString(b, output.name), ':')
		switch {
		case row[i] == nil:
			b = append(b, "null"...)
		case output.isJSON:
			b = append(b, row[i]...)
		case output.kind == abi.Integer || output.kind == abi.Boolean:
			b = append(b, output.text(row[i])...)
		default:
			b = jsonx.AppendString(b, output.text(row[i]))
		}
	}
	return append(b, '}')
}

// Header returns the first record of an export.
func (q *Query) Header() []string {
	names := make([]string, len(q.outputs))
	for i, output := range q.outputs {
		names[i] = output.name
	}
	return names
}

// Record returns a row as the cells of an export.
func (q *Query) Record(row Row) []string {
	cells := make([]string, len(q.outputs))
	for i, output := range q.outputs {
		switch {
		case row[i] == nil:
		case output.kind == abi.Text:
			cells[i] = spreadsheet.Text(string(row[i]))
		default:
			cells[i] = output.text(row[i])
		}
	}
	return cells
}
