package pgstore

import (
	"context"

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
	p.Batch = pgx.Batch{}
	if batch.Len() == 0 {
		return nil
	}
	return p.conn.SendBatch(ctx, &batch).Close()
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
	_, err := p.conn.CopyFrom(ctx, pgx.Identifier{into.name}, into.columns,
		pgx.CopyFromSlice(count, func(i int) ([]any, error) {
			return appendRow(i, row), nil
		}))
	return err
}
