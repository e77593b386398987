package events_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tmaxmax/go-sse"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledgerclient"
	"github.com/indenture/indenture/internal/problem"
	"github.com/indenture/indenture/internal/stacktest"
)

const retryDelay = 20 * time.Millisecond

// repeat runs step until the test ends or stop is called, with a pause after each run.
func repeat(t testing.TB, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			step(ctx)
			time.Sleep(retryDelay)
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

// overSSE reads from block 1, and reconnects as EventSource does.
func overSSE(t testing.TB, c *stacktest.Client) *inbox {
	in, client, last := new(inbox), c.Ledger(), ""
	repeat(t, func(ctx context.Context) {
		response, err := client.Open(ctx, http.MethodGet, "/v1/events?from_block=1", http.Header{"Last-Event-Id": {last}}, nil)
		if err != nil {
			wantTemporary(ctx, t, err)
			return
		}
		defer func() { _ = response.Body.Close() }()
		for event, err := range sse.Read(response.Body, &sse.ReadConfig{MaxEventSize: 1 << 20}) {
			if err != nil {
				return
			}
			if event.LastEventID != "" {
				last = event.LastEventID
			}
			if event.Data != "" {
				m := decode([]byte(event.Data))
				m.Cursor, m.Type = last, event.Type
				in.add(m)
			}
		}
	})
	return in
}

func overPages(t testing.TB, c *stacktest.Client) *inbox {
	in, client, cursor := new(inbox), c.Ledger(), ""
	repeat(t, func(ctx context.Context) { cursor = readPages(ctx, t, client, cursor, in) })
	return in
}

func readPages(ctx context.Context, t testing.TB, client *ledgerclient.Client, cursor string, in *inbox) string {
	for {
		var page struct {
			Items  []consumer.Message `json:"items"`
			Cursor string             `json:"cursor"`
		}
		if err := client.Do(ctx, http.MethodGet, "/v1/events/messages?limit=97&wait=5s&cursor="+cursor, nil, &page); err != nil {
			wantTemporary(ctx, t, err)
			return cursor
		}
		for _, m := range page.Items {
			in.add(m)
		}
		cursor = page.Cursor
	}
}

func wantTemporary(ctx context.Context, t testing.TB, err error) {
	if ctx.Err() == nil && problem.StatusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("a reader was refused: %v", err)
	}
}

// receiver is a webhook's other end. It takes only what is signed.
type receiver struct {
	inbox
	url      string
	secret   atomic.Value
	refusing atomic.Bool
}

func newReceiver(t testing.TB) *receiver {
	r := new(receiver)
	r.secret.Store("")
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	verifier, err := webhooks.NewWebhook(r.secret.Load().(string))
	if err != nil || verifier.Verify(body, request.Header) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.refusing.Load() {
		w.WriteHeader(http.StatusTeapot)
		return
	}
	var batch struct {
		Items []consumer.Message `json:"items"`
	}
	if jsonx.Unmarshal(body, &batch) != nil || batch.Items == nil {
		batch.Items = []consumer.Message{decode(body)}
	}
	for _, m := range batch.Items {
		r.add(m)
	}
}

func fromFile(t testing.TB, path string) *inbox {
	in := &inbox{dropRepeats: true}
	content, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(content) {
		in.add(decode(line))
	}
	return in
}

// fromNATS reads all that a stream holds under a subject.
func fromNATS(t testing.TB, url, stream, subject string) *inbox {
	conn, err := nats.Connect(url)
	check(t, err)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), stacktest.Patience)
	defer cancel()
	reader, err := must(jetstream.New(conn)).CreateConsumer(ctx, stream, jetstream.ConsumerConfig{FilterSubject: subject, AckPolicy: jetstream.AckNonePolicy})
	check(t, err)
	in := new(inbox)
	if pending := int(reader.CachedInfo().NumPending); pending > 0 {
		for m := range must(reader.Fetch(pending, jetstream.FetchMaxWait(stacktest.Patience))).Messages() {
			in.add(decode(m.Data()))
		}
	}
	return in
}

// awaitDelivered waits until a subscription's stored cursor has passed a block.
func awaitDelivered(t testing.TB, c *stacktest.Client, name string, block int64) {
	t.Helper()
	stacktest.Eventually(t, name+" is delivered", func() bool {
		cursor := c.Get("/v1/subscriptions/" + name).Field("cursor")
		return cursor != "" && number(cursor[strings.LastIndexByte(cursor, '-')+1:]) >= block
	})
}
