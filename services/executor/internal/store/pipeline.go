package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// copyFromRows is where COPY, which costs two round trips, overtakes an INSERT for each row.
const copyFromRows = 8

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
	insert  string
}

func newTable(name string, columns ...string) table {
	parameters := make([]string, len(columns))
	for i := range columns {
		parameters[i] = "$" + strconv.Itoa(i+1)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", name, strings.Join(columns, ", "), strings.Join(parameters, ", "))
	return table{name, columns, insert}
}

// insert adds count rows. appendRow appends the values of the row at an index.
func (p *pipeline) insert(ctx context.Context, into table, count int, appendRow func(int, []any) []any) error {
	if count < copyFromRows {
		for i := range count {
			p.Queue(into.insert, appendRow(i, nil)...)
		}
		return nil
	}
	if err := p.flush(ctx); err != nil {
		return err
	}
	row := make([]any, 0, len(into.columns))
	_, err := p.conn.CopyFrom(ctx, pgx.Identifier{into.name}, into.columns, pgx.CopyFromSlice(count, func(i int) ([]any, error) {
		return appendRow(i, row), nil
	}))
	return err
}
