package sink_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
)

// withLarge is items, whose fourth message has this many bytes more.
func withLarge(t *testing.T, size int) []message.Item {
	all := items(t)
	all[3].Data = []byte(strings.Replace(string(all[3].Data), `"args":`,
		`"memo":"\",}`+strings.Repeat("x", size)+`","args":`, 1))
	return all
}

// wantOnlyAbridged fails unless got is all the items in order, whole but for the fourth.
func wantOnlyAbridged(t *testing.T, got []json.RawMessage, all []message.Item) {
	t.Helper()
	if len(got) != len(all) {
		t.Fatalf("%d of %d messages arrived", len(got), len(all))
	}
	for i := range all {
		want := string(all[i].Append(nil))
		if i == 3 {
			want = want[:strings.Index(want, `"actions"`)] + `"too_large":true}`
		}
		if string(got[i]) != want {
			t.Errorf("got %.400s\nwant %s", got[i], want)
		}
	}
}

// startStockBroker starts a server with NATS's own defaults.
func startStockBroker(t *testing.T) broker {
	stock := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	}))
	stock.Start()
	t.Cleanup(stock.Shutdown)
	if !stock.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	conn := must(nats.Connect(stock.ClientURL()))
	t.Cleanup(conn.Close)
	b := broker{t, newSinks(t), must(jetstream.New(conn))}
	b.sinks.NATSURL = stock.ClientURL()
	return b
}

func (b broker) limit(config jetstream.StreamConfig) {
	config.Name, config.Subjects = b.sinks.StreamName("audit"), []string{b.sinks.NATSPrefix + ".audit.>"}
	must(b.js.CreateOrUpdateStream(b.Context(), config))
}

func TestAMessagePastALimitOfNATSStopsNothing(t *testing.T) {
	b := startStockBroker(t)
	for name, limits := range map[string]struct {
		stream jetstream.StreamConfig
		size   int
	}{
		"max_payload":  {size: 1_200_000},
		"max_msg_size": {jetstream.StreamConfig{MaxMsgSize: 4096}, 4096},
		"max_bytes":    {jetstream.StreamConfig{MaxBytes: 1 << 16, Discard: jetstream.DiscardNew}, 1 << 16},
	} {
		b.sinks.NATSPrefix = name
		b.limit(limits.stream)
		all := withLarge(t, limits.size)
		send(t, open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS})), all)
		b.want(published)
		var got []json.RawMessage
		for _, m := range b.held() {
			if strings.Contains(m.Subject, ".all.") {
				got = append(got, m.Data)
			}
		}
		wantOnlyAbridged(t, got, all)
	}
}

func TestNoSizeNearTheLimitOfNATSFails(t *testing.T) {
	b := startStockBroker(t)
	for size := 2400; size < 4096; size += 37 {
		b.sinks.NATSPrefix = fmt.Sprint("size-", size)
		b.limit(jetstream.StreamConfig{MaxMsgSize: 4096, Storage: jetstream.MemoryStorage})
		send(t, open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS})), withLarge(t, size))
	}
}

func TestAWebhookThatAnswers413StopsNothing(t *testing.T) {
	for _, batchSize := range []int{1, 5} {
		arrived := make(chan json.RawMessage, 100)
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 100<<10))
			batch := struct{ Items []json.RawMessage }{[]json.RawMessage{body}}
			if err != nil {
				w.WriteHeader(http.StatusRequestEntityTooLarge)
				return
			}
			if batchSize > 1 {
				batch.Items = nil
				_ = json.Unmarshal(body, &batch) // what is malformed is then missing
			}
			for _, item := range batch.Items {
				arrived <- item
			}
		}))
		all := withLarge(t, 1_200_000)
		out := open(t, newSinks(t, "127.0.0.1"),
			newDelivery(sink.Target{Type: sink.TypeWebhook, URL: receiver.URL, BatchSize: batchSize}))
		for batch := range slices.Chunk(all, batchSize) {
			send(t, out, batch)
		}
		receiver.Close()
		var got []json.RawMessage
		for len(arrived) > 0 {
			got = append(got, <-arrived)
		}
		wantOnlyAbridged(t, got, all)
	}
}
