package sink_test

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/netguard"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/events/internal/chaintest"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/sink"
)

var origin = message.Before(chaintest.LedgerID, 1)

// items returns the five ordered messages of a block whose second transaction touches two contracts.
func items(t *testing.T) []message.Item {
	both := chaintest.Transfer("alice", "my.shop")
	both.Actions = append(both.Actions, ledger.Trace{Receiver: "my.shop", Code: "token", Action: "transfer", Depth: 1})
	scope, _ := message.NewScope(nil, nil)
	block, _ := scope.Keep(chaintest.Block(nil, chaintest.Transfer("alice", "bob"), both))
	messages, _, err := block.Messages()
	if err != nil {
		t.Fatal(err)
	}
	made := make([]message.Item, len(messages))
	for i, m := range messages {
		made[i] = message.Item{Message: m, Cursor: message.Cursor{Ledger: origin.Ledger, Block: 1, Index: i + 1}}
	}
	made[len(made)-1].Cursor = message.Cursor{Ledger: origin.Ledger, Block: 2}
	return made
}

func newSinks(t *testing.T, allowed ...string) *sink.Sinks {
	guard, err := netguard.New("--webhook-allow", allowed)
	if err != nil {
		t.Fatal(err)
	}
	return &sink.Sinks{Guard: guard, NATSPrefix: "indenture", Now: time.Now, Log: slog.New(slog.DiscardHandler)}
}

func newDelivery(target sink.Target) *sink.Delivery {
	return &sink.Delivery{
		Name: "audit", Target: target, Secret: "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0", Epoch: "FIRST", Origin: origin,
		Progress: sink.Progress{Cursor: origin},
	}
}

func open(t *testing.T, sinks *sink.Sinks, delivery *sink.Delivery) sink.Sink {
	t.Helper()
	out, err := sinks.Open(t.Context(), delivery)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(out.Close)
	return out
}

func send(t *testing.T, out sink.Sink, items []message.Item) sink.Progress {
	t.Helper()
	mark, err := out.Send(t.Context(), items)
	if err != nil {
		t.Fatal(err)
	}
	return sink.Progress{Cursor: items[len(items)-1].Cursor, Mark: mark}
}

func TestATargetThatCannotBeServedIsRefused(t *testing.T) {
	for target, status := range map[sink.Target]int{
		{Type: " Webhook", URL: "https://example.com/hook\n"}:          0,
		{Type: "webhook", URL: "example.com/hook"}:                     http.StatusBadRequest,
		{Type: "webhook", URL: "ftp://example.com"}:                    http.StatusBadRequest,
		{Type: "webhook", URL: "https://example.com", BatchSize: 1001}: http.StatusBadRequest,
		{Type: "webhook", URL: "http://10.1.2.3/"}:                     http.StatusForbidden,
		{Type: "webhook", URL: "http://LOCALHOST./"}:                   http.StatusForbidden,
		{Type: "file"}: http.StatusForbidden,
		{Type: "nats"}: http.StatusUnprocessableEntity,
		{Type: "nats", URL: "nats://example.com"}: http.StatusBadRequest,
		{Type: "kafka"}: http.StatusBadRequest,
	} {
		if err := newSinks(t).Check(&target); problem.StatusOf(err) != status {
			t.Errorf("%v: got %v, want %d", target, err, status)
		}
	}
}
