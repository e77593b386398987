package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// copyFromRows is where COPY, which costs two round trips, overtakes an INSERT from arrays.
const copyFromRows = 128

// pipeline sends statements together, so that a small block commits in one round trip.
type pipeline struct {
	pgx.Batch
	conn *pgx.Conn
}

func (p *pipeline) flush(ctx context.Context) error {
	batch := p.Batch
	if p.Batch = (pgx.Batch{}); batch.Len() == 0 {
		return nil
	}
	return p.conn.SendBatch(ctx, &batch).Close()
}

type table struct {
	name    string
	columns []string
	// insert takes a value for each column, and insertMany an array.
	insert, insertMany string
}

// newTable takes each column as its name, a space and its type.
func newTable(name string, columns ...string) table {
	t := table{name: name}
	var values, arrays []string
	for i, column := range columns {
		column, kind, _ := strings.Cut(column, " ")
		t.columns, values, arrays = append(t.columns, column), append(values, fmt.Sprintf("$%d", i+1)), append(arrays, fmt.Sprintf("unnest($%d::%s[])", i+1, kind))
	}
	into := fmt.Sprintf("INSERT INTO %s (%s) ", name, strings.Join(t.columns, ", "))
	t.insert, t.insertMany = into+"VALUES ("+strings.Join(values, ", ")+")", into+"SELECT "+strings.Join(arrays, ", ")
	return t
}

// insert adds count rows. appendRow appends the values of the row at an index.
func (p *pipeline) insert(ctx context.Context, into table, count int, appendRow func(int, []any) []any) error {
	row := make([]any, 0, len(into.columns))
	switch {
	case count == 0:
		return nil
	case count == 1:
		p.Queue(into.insert, appendRow(0, row)...)
		return nil
	case count < copyFromRows:
		values, arrays := make([]any, len(into.columns)*count), make([]any, len(into.columns))
		for i := range count {
			for column, value := range appendRow(i, row) {
				values[column*count+i] = value
			}
		}
		for column := range arrays {
			arrays[column] = pgtype.FlatArray[any](values[column*count : (column+1)*count])
		}
		p.Queue(into.insertMany, arrays...)
		return nil
	}
	if err := p.flush(ctx); err != nil {
		return err
	}
	_, err := p.conn.CopyFrom(ctx, pgx.Identifier{into.name}, into.columns, pgx.CopyFromSlice(count, func(i int) ([]any, error) {
		return appendRow(i, row), nil
	}))
	return err
}
