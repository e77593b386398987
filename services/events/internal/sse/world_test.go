package sse

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/socket"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/store"
)

// socketBytes is small, so that a reader who pauses soon leaves a write unfinished.
const socketBytes = 64 << 10

// byLink ends the protocols of readers who come through a gateway.
const byLink = " by a link"

var (
	protocols = []string{
		"HTTP/1.1", "HTTP/1.0", "TLS", "HTTP/2", "HTTP/1.1" + byLink, "HTTP/1.0" + byLink, "HTTP/2" + byLink,
	}
	first = message.Before(chaintest.LedgerID, 1)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// world is a chain of one block, its feed, and a server of streams over each protocol.
type world struct {
	*testing.T
	chain    *chaintest.Chain
	pool     *pgxpool.Pool
	store    *store.Store
	server   *Server
	metrics  *prometheus.Registry
	stopFeed func()

	plain, secure *httptest.Server
	arriving      chan *reader
	links         link.Server
	gateway       *link.Client
}

func newWorld(t *testing.T, stallTimeout time.Duration) *world {
	t.Parallel()
	pool := must(postgres.Open(t.Context(), pgtest.URL(t), "events"))
	t.Cleanup(pool.Close)
	w := &world{T: t, chain: chaintest.Serve(t, chaintest.LedgerID), pool: pool, store: store.New(pool),
		arriving: make(chan *reader, 1)}
	w.startFeed(stallTimeout)
	w.add(chaintest.Transfer("carol", "dave"))

	w.plain, w.secure = httptest.NewUnstartedServer(w), httptest.NewUnstartedServer(w)
	for _, server := range []*httptest.Server{w.plain, w.secure} {
		server.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
			if tcp, plain := conn.(*net.TCPConn); plain {
				_ = tcp.SetWriteBuffer(socketBytes)
			}
			return socket.WithConn(ctx, conn)
		}
		t.Cleanup(server.Close)
	}
	w.plain.Start()
	w.links.Handler, w.gateway = w, link.NewClient(w.plain.URL+"/", new(http.Transport))
	w.secure.EnableHTTP2 = true
	w.secure.StartTLS()
	return w
}

func (w *world) startFeed(stallTimeout time.Duration) {
	w.metrics = prometheus.NewRegistry()
	env := service.Env{Log: slog.New(slog.DiscardHandler), Metrics: w.metrics, Now: time.Now}
	options := feed.Options{Scope: must(message.NewScope(nil, nil)), Inspect: func(*ledger.Block) {}}
	opened := must(feed.Open(w.Context(), w.chain.Client, w.store, options, env))
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() { opened.Run(ctx) })
	w.server, w.stopFeed = NewServer(opened, stallTimeout, env.Metrics), func() { cancel(); running.Wait() }
	w.Cleanup(w.stopFeed)
}

// restartFeed leaves the blocks so far in the store alone.
func (w *world) restartFeed() {
	stacktest.Eventually(w, "the blocks are stored", func() bool {
		w.server.feed.Sync()
		return must(w.store.Extent(w.Context())).Head == w.server.feed.View().Head
	})
	w.stopFeed()
	w.startFeed(w.server.stallTimeout)
}

func (w *world) rebuild(from int64) {
	before := w.server.feed.View().Generation
	if err := pgx.BeginFunc(w.Context(), w.pool, func(tx pgx.Tx) error {
		return store.Empty(w.Context(), tx, from)
	}); err != nil {
		w.Fatal(err)
	}
	w.server.feed.Sync()
	must(w.server.feed.Await(w.Context(), func(v *feed.View) bool { return v.Generation > before }))
}

func (w *world) add(receipts ...ledger.Receipt) int64 {
	num := w.chain.Add(receipts...)
	must(w.server.feed.Await(w.Context(), func(v *feed.View) bool { return v.Head == num }))
	return num
}

func (w *world) finalize(num int64) {
	w.chain.Finalize(num)
	must(w.server.feed.Await(w.Context(), func(v *feed.View) bool { return v.Irreversible == num }))
}

// sized is a transfer whose ApplyTrx has about that many more bytes.
func sized(size int) ledger.Receipt {
	receipt := chaintest.Transfer("alice", "bob")
	receipt.Actions[0].Args = jsonx.MustMarshal(map[string]string{"memo": strings.Repeat("x", size)})
	return receipt
}

func (w *world) counted(name string) int {
	for _, family := range must(w.metrics.Gather()) {
		if family.GetName() == "indenture_events_"+name+"_total" {
			return int(family.GetMetric()[0].GetCounter().GetValue())
		}
	}
	return -1
}

func (w *world) parked() (count int) {
	w.server.mutex.Lock()
	defer w.server.mutex.Unlock()
	for _, r := range w.server.relays {
		r.mutex.Lock()
		count += len(r.parked)
		r.mutex.Unlock()
	}
	return count
}

func (w *world) awaitParked(count int) {
	w.Helper()
	stacktest.Eventually(w, fmt.Sprint(count, " streams are parked"), func() bool { return w.parked() == count })
}

// reader is both ends of a stream.
type reader struct {
	*world
	protocol  string
	selection Selection
	body      *bufio.Reader
	// ownWrites counts what went through the ResponseWriter.
	ownWrites atomic.Int64
	revoked   atomic.Bool
	end       context.CancelFunc
	ended     chan struct{}
}

// revocable has ended once it is revoked, but wakes nobody: as when a relay runs before the stream does.
type revocable struct {
	context.Context
	revoked *atomic.Bool
}

func (r revocable) Err() error {
	if r.revoked.Load() {
		return context.Canceled
	}
	return r.Context.Err()
}

type countingWriter struct {
	http.ResponseWriter
	writes *atomic.Int64
}

func (c countingWriter) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c countingWriter) Write(text []byte) (int, error) {
	c.writes.Add(1)
	return c.ResponseWriter.Write(text)
}

func (w *world) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if link.Asked(request) {
		w.links.Serve(w.Context(), response, request)
		return
	}
	if request.URL.RawQuery != "" && link.Of(request) == nil {
		if err := w.gateway.Forward(response, request, func(*http.Response) {}); err != nil {
			w.Error(err)
		}
		return
	}
	ctx, end := context.WithCancel(request.Context())
	defer end()
	r := <-w.arriving
	defer close(r.ended)
	r.end = end
	w.server.Serve(revocable{ctx, &r.revoked}, countingWriter{response, &r.ownWrites}, request, r.selection)
}

func (w *world) open(protocol string, from message.Cursor, criteria message.Criteria) *reader {
	return w.openAs("alice", protocol, from, criteria)
}

func (w *world) openAs(account, protocol string, from message.Cursor, criteria message.Criteria) *reader {
	r := &reader{world: w, protocol: protocol, ended: make(chan struct{}),
		selection: Selection{Account: account, From: from, Filter: must(criteria.Compile())}}
	w.arriving <- r
	r.body = bufio.NewReader(w.get(protocol))
	if opening := r.frame(); opening != "retry: 1000\n" {
		w.Fatalf("%s began with %q", protocol, opening)
	}
	return r
}

func (w *world) get(protocol string) io.Reader {
	path := "/"
	if direct, linked := strings.CutSuffix(protocol, byLink); linked {
		protocol, path = direct, "/?forward"
	}
	if protocol == "HTTP/2" {
		client := *w.secure.Client()
		client.Timeout = stacktest.Patience
		response := must(client.Get(w.secure.URL + path))
		w.Cleanup(func() { _ = response.Body.Close() })
		return response.Body
	}
	var conn net.Conn
	if protocol == "TLS" {
		roots := w.secure.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
		conn, protocol = must(tls.Dial("tcp", w.secure.Listener.Addr().String(), &tls.Config{RootCAs: roots})),
			"HTTP/1.1"
	} else {
		conn = must(net.Dial("tcp", w.plain.Listener.Addr().String()))
		_ = conn.(*net.TCPConn).SetReadBuffer(socketBytes)
	}
	w.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(stacktest.Patience))
	must(fmt.Fprintf(conn, "GET %s %s\r\nHost: events\r\n\r\n", path, protocol))
	return must(http.ReadResponse(bufio.NewReader(conn), nil)).Body //nolint:bodyclose // conn is closed
}

func (r *reader) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// frame returns the lines up to the next blank one.
func (r *reader) frame() (frame string) {
	r.Helper()
	for {
		line, err := r.body.ReadString('\n')
		if err != nil {
			r.Fatalf("%s: %v", r.protocol, err)
		}
		if line == "\n" {
			return frame
		}
		frame += line
	}
}

// history is what the feed holds after a cursor, read without any stream.
func (r *reader) history(from message.Cursor) (items []message.Item) {
	for batch := (feed.Batch{Next: from}); batch.Wait == nil; items = append(items, batch.Items...) {
		if err := r.server.feed.Read(r.Context(), "", batch.Next, r.selection.Filter, batchLimit, &batch); err != nil {
			r.Fatal(err)
		}
	}
	return items
}

// catchUp reads all that the feed holds for the stream. Each message must be the next of its own order,
// and its id must not be ahead of any message still to come.
func (r *reader) catchUp() {
	r.Helper()
	orders := map[bool][]message.Item{}
	for _, item := range r.history(r.selection.From) {
		orders[item.Type == message.CommitBlock] = append(orders[item.Type == message.CommitBlock], item)
	}
	for len(orders[true])+len(orders[false]) > 0 {
		frame := r.frame()
		if strings.HasPrefix(frame, ":") {
			continue
		}
		id, fields, _ := strings.Cut(strings.TrimPrefix(frame, "id: "), "\n")
		cursor := must(message.ParseCursor(id))
		if commit := strings.HasPrefix(fields, "event: CommitBlock"); fields != "" {
			if len(orders[commit]) == 0 {
				r.Fatalf("%s, %+v: got too much: %.200q", r.protocol, r.selection.Filter.Criteria, frame)
			}
			want := orders[commit][0]
			if fields != fmt.Sprintf("event: %s\ndata: %s\n", want.Type, want.Data) || !passes(cursor, want) {
				r.Fatalf("%s, %+v: got %.200q, want message %s", r.protocol, r.selection.Filter.Criteria, frame,
					want.ID())
			}
			orders[commit] = orders[commit][1:]
		}
		for _, unread := range orders {
			if len(unread) > 0 && passes(cursor, unread[0]) {
				r.Fatalf("%s: the id %s skips message %s", r.protocol, id, unread[0].ID())
			}
		}
		r.selection.From = cursor
	}
}

func passes(cursor message.Cursor, item message.Item) bool {
	if item.Type == message.CommitBlock {
		return cursor.Committed >= item.Cursor.Committed
	}
	item.Cursor.Committed = 0
	return cursor.Covers(item.Cursor)
}
