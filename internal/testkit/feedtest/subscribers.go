package feedtest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tmaxmax/go-sse"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const retryDelay = 20 * time.Millisecond

// Repeat runs step until the test ends or stop is called, with a pause after each run.
func Repeat(t testing.TB, step func(context.Context)) (stop func()) {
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

// OverSSE reads from block 1, and reconnects as EventSource does.
func OverSSE(t testing.TB, c *stacktest.Client) *Inbox {
	in, client, last := new(Inbox), c.Ledger(), ""
	Repeat(t, func(ctx context.Context) {
		response, err := client.Open(ctx, http.MethodGet, "/v1/events?from_block=1",
			http.Header{"Last-Event-Id": {last}}, nil)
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
				m := Decode([]byte(event.Data))
				m.Cursor, m.Type = last, event.Type
				in.Add(m)
			}
		}
	})
	return in
}

// OverPages polls for messages from the first on.
func OverPages(t testing.TB, c *stacktest.Client) *Inbox {
	in, client, cursor := new(Inbox), c.Ledger(), ""
	Repeat(t, func(ctx context.Context) { cursor = readPages(ctx, t, client, cursor, in) })
	return in
}

func readPages(ctx context.Context, t testing.TB, client *client.Client, cursor string, in *Inbox) string {
	for {
		var page struct {
			Items  []consumer.Message `json:"items"`
			Cursor string             `json:"cursor"`
		}
		if err := client.Do(ctx, http.MethodGet, "/v1/events/messages?limit=97&wait=5s&cursor="+cursor, nil,
			&page); err != nil {
			wantTemporary(ctx, t, err)
			return cursor
		}
		for _, m := range page.Items {
			in.Add(m)
		}
		cursor = page.Cursor
	}
}

func wantTemporary(ctx context.Context, t testing.TB, err error) {
	if ctx.Err() == nil && problem.StatusOf(err) != http.StatusServiceUnavailable {
		t.Errorf("a reader was refused: %v", err)
	}
}

// Receiver is a webhook's other end. It takes only what is signed.
type Receiver struct {
	Inbox
	URL      string
	Secret   atomic.Value
	Refusing atomic.Bool
}

// NewReceiver starts one on loopback, until the test ends.
func NewReceiver(t testing.TB) *Receiver {
	r := new(Receiver)
	r.Secret.Store("")
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	verifier, err := webhooks.NewWebhook(r.Secret.Load().(string))
	if err != nil || verifier.Verify(body, request.Header) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.Refusing.Load() {
		w.WriteHeader(http.StatusTeapot)
		return
	}
	var batch struct {
		Items []consumer.Message `json:"items"`
	}
	if jsonx.Unmarshal(body, &batch) != nil || batch.Items == nil {
		batch.Items = []consumer.Message{Decode(body)}
	}
	for _, m := range batch.Items {
		r.Add(m)
	}
}

// SubscribeWebhook has the feed delivered to a Receiver, from a block on.
func SubscribeWebhook(c *stacktest.Client, name string, to *Receiver, batchSize int, from int64) {
	sink := map[string]any{"type": "webhook", "url": to.URL, "batch_size": batchSize}
	created := c.Post("/v1/subscriptions",
		map[string]any{"name": name, "sink": sink, "from_block": from, "paused": true}).Want(http.StatusCreated)
	to.Secret.Store(created.Field("secret"))
	c.Post("/v1/subscriptions/"+name+"/resume", nil).Want(http.StatusOK)
}
