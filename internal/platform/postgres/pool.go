package postgres

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// ReadTimeout is how long one statement of a reader may take.
	ReadTimeout = 5 * time.Second

	minReadConnections = 4
)

// DB is a *Pool or a *pgxpool.Pool.
type DB interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	Begin(ctx context.Context) (pgx.Tx, error)
	BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error)
}

// Pool keeps the API's readers off the connections that a service works with. A statement whose
// context is from WithReader waits for its turn, takes a connection for readers, and has a time
// limit. A reader must not ask for a second connection while it has one.
type Pool struct {
	*pgxpool.Pool
	readers *pgxpool.Pool // nil if there are none
}

// Reader waits for its turn at a connection.
type Reader interface {
	AwaitTurn(ctx context.Context) (leave func(), err error)
}

type readerKey struct{}

// WithReader marks a context as that of a reader.
func WithReader(ctx context.Context, reader Reader) context.Context {
	return context.WithValue(ctx, readerKey{}, reader)
}

// ReaderOf returns what WithReader was given, or nil.
func ReaderOf(ctx context.Context) Reader {
	reader, _ := ctx.Value(readerKey{}).(Reader)
	return reader
}

// OpenPool is Open with half as many connections again for readers.
func OpenPool(ctx context.Context, url, schema string, options ...func(*pgxpool.Config)) (*Pool, error) {
	work, err := Open(ctx, url, schema, options...)
	if err != nil {
		return nil, err
	}
	config := work.Config()
	config.MaxConns = max(config.MaxConns/2, minReadConnections)
	config.MinConns, config.MinIdleConns = 0, 0
	config.ConnConfig.RuntimeParams["statement_timeout"] = strconv.FormatInt(ReadTimeout.Milliseconds(), 10)
	config.ConnConfig.Tracer = &turnTaker{}
	readers, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		work.Close()
		return nil, err
	}
	return &Pool{Pool: work, readers: readers}, nil
}

// ReadConnections is how many readers can have a connection at once.
func (p *Pool) ReadConnections() int { return int(p.readers.Stat().MaxConns()) }

func (p *Pool) of(ctx context.Context) *pgxpool.Pool {
	if p.readers != nil && ReaderOf(ctx) != nil {
		return p.readers
	}
	return p.Pool
}

// Query implements DB.
func (p *Pool) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return p.of(ctx).Query(ctx, sql, args...)
}

// QueryRow implements DB.
func (p *Pool) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return p.of(ctx).QueryRow(ctx, sql, args...)
}

// Exec implements DB.
func (p *Pool) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return p.of(ctx).Exec(ctx, sql, args...)
}

// SendBatch implements DB.
func (p *Pool) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return p.of(ctx).SendBatch(ctx, batch)
}

// Begin implements DB.
func (p *Pool) Begin(ctx context.Context) (pgx.Tx, error) { return p.of(ctx).Begin(ctx) }

// BeginTx implements DB.
func (p *Pool) BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	return p.of(ctx).BeginTx(ctx, options)
}

// Acquire takes a connection of the kind that ctx asks for.
func (p *Pool) Acquire(ctx context.Context) (*pgxpool.Conn, error) { return p.of(ctx).Acquire(ctx) }

// Close waits for the connections in use.
func (p *Pool) Close() {
	if p.readers != nil {
		p.readers.Close()
	}
	p.Pool.Close()
}

// turnTaker holds a reader's turn from Acquire to Release. The pool's tracing hooks are the one place
// that sees both, whether rows, a batch or a transaction had the connection.
type turnTaker struct{ leaveByConn sync.Map }

// turn is the context of one Acquire.
type turn struct {
	context.Context
	leave   func()
	refusal error
}

// Err makes Acquire fail with the reader's refusal.
func (t *turn) Err() error {
	if t.refusal != nil {
		return t.refusal
	}
	return t.Context.Err()
}

func (*turnTaker) TraceAcquireStart(
	ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData,
) context.Context {
	leave, err := ReaderOf(ctx).AwaitTurn(ctx)
	if err != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		cancel()
	}
	return &turn{Context: ctx, leave: leave, refusal: err}
}

func (t *turnTaker) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, data pgxpool.TraceAcquireEndData) {
	if taken := ctx.(*turn); data.Err == nil {
		t.leaveByConn.Store(data.Conn, taken.leave)
	} else if taken.refusal == nil {
		taken.leave()
	}
}

func (t *turnTaker) TraceRelease(_ *pgxpool.Pool, data pgxpool.TraceReleaseData) {
	if leave, found := t.leaveByConn.LoadAndDelete(data.Conn); found {
		leave.(func())()
	}
}

// A pool's tracer must trace queries too.
func (*turnTaker) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (*turnTaker) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
