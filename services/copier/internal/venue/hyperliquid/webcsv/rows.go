package webcsv

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The columns, in the order of Header.
const (
	timeColumn = iota
	coinColumn
	directionColumn
	priceColumn
	sizeColumn
	notionalColumn
	feeColumn
	profitColumn
	columnCount
)

// maxTitleLines is how far down the header is looked for.
const maxTitleLines = 20

var columnNames = strings.Split(Header, ",")

type row struct {
	line int
	// export counts the headers above the row.
	export int
	cells  [columnCount]string
}

// layout gives each column's place in a line, or -1.
type layout [columnCount]int

// findLayout reports whether the cells are a header, which may still lack columns.
func findLayout(cells []string) (places layout, isHeader bool) {
	found := 0
	for column, name := range columnNames {
		places[column] = slices.IndexFunc(cells, func(cell string) bool { return names(cell, name) })
		if places[column] >= 0 {
			found++
		}
	}
	return places, found >= columnCount/2
}

var withoutGaps = strings.NewReplacer(" ", "", "_", "", "-", "")

// names reports whether a cell is a column's name, as "Closed PnL" is closedPnl.
func names(cell, column string) bool { return strings.EqualFold(withoutGaps.Replace(cell), column) }

func checkHeader(cells []string, places layout) error {
	for column, name := range columnNames {
		switch at := places[column]; {
		case at < 0 && column != notionalColumn:
			return fmt.Errorf("the header lacks the column %s of %s", name, Header)
		case at >= 0 && slices.ContainsFunc(cells[at+1:], func(cell string) bool { return names(cell, name) }):
			return fmt.Errorf("the header has the column %s twice", name)
		}
	}
	return nil
}

// tidy also drops the byte order mark that a second export brings into the middle of a file.
func tidy(cells []string) {
	padding := func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '"' }
	for i := range cells {
		cells[i] = strings.TrimFunc(cells[i], padding)
	}
}

func newReader(content []byte, delimiter rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

// findHeader returns a reader that begins at the header, and how many lines are above it.
func findHeader(content []byte) (reader *csv.Reader, above int, err error) {
	for ; above <= maxTitleLines && len(content) > 0; above++ {
		line, rest, _ := bytes.Cut(content, []byte("\n"))
		for _, delimiter := range ",;\t|" {
			cells, _ := newReader(line, delimiter).Read() // a line that cannot be read is no header
			tidy(cells)
			if _, isHeader := findLayout(cells); isHeader {
				return newReader(content, delimiter), above, nil
			}
		}
		content = rest
	}
	return nil, 0, ErrNoHeader
}

// readRows leaves out titles above the header, and empty rows.
func readRows(content []byte) (rows []row, err error) {
	content = bytes.ReplaceAll(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	reader, above, err := findHeader(content)
	if err != nil {
		return nil, err
	}
	var places layout
	for export, width := 0, 0; ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		r := row{line: above + line, export: export}
		tidy(cells)
		if strings.Join(cells, "") == "" {
			continue
		}
		if found, isHeader := findLayout(cells); isHeader {
			places, width, export = found, len(cells), export+1
			err = checkHeader(cells, places)
		} else {
			err = r.fill(cells, places, width)
			rows = append(rows, r)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", r.line, err)
		}
	}
}

func (r *row) fill(cells []string, places layout, width int) error {
	if len(cells) <= slices.Max(places[:]) || len(cells) > width && strings.Join(cells[width:], "") != "" {
		return fmt.Errorf("it has %d cells, and the header %d", len(cells), width)
	}
	for column, at := range places {
		if at >= 0 {
			r.cells[column] = cells[at]
		}
		if !utf8.ValidString(r.cells[column]) {
			return fmt.Errorf("%s is not UTF-8; save the file as CSV UTF-8", columnNames[column])
		}
	}
	return nil
}
