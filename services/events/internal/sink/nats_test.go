package sink_test

import (
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/indenture/indenture/internal/testkit/testport"
	"github.com/indenture/indenture/services/events/internal/message"
	"github.com/indenture/indenture/services/events/internal/natsserver"
	"github.com/indenture/indenture/services/events/internal/sink"
)

// published is what the stream holds once it has all of items.
var published = []string{
	"all.AcceptTrx FIRST_1-0",
	"all.ApplyTrx FIRST_1-1", "contract.token FIRST_1-1_token",
	"all.AcceptTrx FIRST_1-2",
	"all.ApplyTrx FIRST_1-3", "contract.my/shop FIRST_1-3_my.shop", "contract.token FIRST_1-3_token",
	"all.AcceptBlock FIRST_1-4",
}

type broker struct {
	*testing.T
	sinks *sink.Sinks
	js    jetstream.JetStream
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startBroker(t *testing.T) broker {
	server := must(natsserver.Start(testport.Address(t), t.TempDir(), slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Stop)
	if _, err := nats.Connect("nats://" + server.URL[strings.Index(server.URL, "@")+1:]); err == nil {
		t.Error("the server let a stranger in")
	}
	conn := must(nats.Connect(server.URL))
	t.Cleanup(conn.Close)
	b := broker{t, newSinks(t), must(jetstream.New(conn))}
	b.sinks.NATSURL = server.URL
	return b
}

func (b broker) held() (messages []*jetstream.RawStreamMsg) {
	stream := must(b.js.Stream(b.Context(), b.sinks.StreamName("audit")))
	for sequence := range stream.CachedInfo().State.LastSeq {
		messages = append(messages, must(stream.GetMsg(b.Context(), sequence+1)))
	}
	return messages
}

// restore makes a stream with these messages alone.
func (b broker) restore(messages []*jetstream.RawStreamMsg) {
	must(b.js.CreateStream(b.Context(), jetstream.StreamConfig{
		Name: b.sinks.StreamName("audit"), Subjects: []string{b.sinks.NATSPrefix + ".audit.>"},
	}))
	for _, m := range messages {
		subject := b.sinks.NATSPrefix + strings.TrimPrefix(m.Subject, "indenture")
		must(b.js.PublishMsg(b.Context(), &nats.Msg{Subject: subject, Header: m.Header, Data: m.Data}))
	}
}

func (b broker) want(want []string) {
	b.Helper()
	var got []string
	for _, m := range b.held() {
		id := regexp.MustCompile(`_[0-9a-f]{8}`).ReplaceAllString(m.Header.Get(jetstream.MsgIDHeader), "") // the anchor
		got = append(got, strings.TrimPrefix(m.Subject, b.sinks.NATSPrefix+".audit.")+" "+id)
	}
	if !slices.Equal(got, want) {
		b.Fatalf("the stream holds\n%q, want\n%q", got, want)
	}
}

func TestNATSResumesFromWhatTheStreamReallyHolds(t *testing.T) {
	b, all := startBroker(t), items(t)
	delivered := send(t, open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS})), all)
	b.want(published)
	whole := b.held()
	// Postgres may be ahead of the stream or behind it, and the stream may end anywhere.
	for i, saved := range []sink.Progress{delivered, {Cursor: origin}} {
		for kept := range len(whole) + 1 {
			b.sinks.NATSPrefix = fmt.Sprint("case-", i, "-", kept)
			b.restore(whole[:kept])
			delivery := newDelivery(sink.Target{Type: sink.TypeNATS})
			delivery.Progress = saved
			out := open(t, b.sinks, delivery)
			if rest := slices.DeleteFunc(slices.Clone(all), func(item message.Item) bool {
				return delivery.Cursor.Covers(item.Cursor)
			}); len(rest) > 0 {
				send(t, out, rest)
			}
			b.want(published)
		}
	}
}

func TestNATSTakesNothingAfterAGapOrFromASecondDeliverer(t *testing.T) {
	b, all := startBroker(t), items(t)
	out, stale := open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS})),
		open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS}))
	send(t, out, all[:3])
	if _, err := stale.Send(t.Context(), all[4:]); err == nil {
		t.Error("a second deliverer added a message")
	}
	b.want(published[:4])
	kept := b.held()[:1]
	if err := b.js.DeleteStream(t.Context(), "indenture_audit"); err != nil {
		t.Fatal(err)
	}
	b.restore(kept)
	for _, batch := range [][]message.Item{nil, all[3:]} {
		if _, err := out.Send(t.Context(), batch); err == nil {
			t.Errorf("sending %d messages did not show the loss", len(batch))
		}
	}
	b.want(published[:1])
}

func TestARewindPublishesAgainUnderNewIDs(t *testing.T) {
	b, all := startBroker(t), items(t)
	send(t, open(t, b.sinks, newDelivery(sink.Target{Type: sink.TypeNATS})), all)
	rewound := newDelivery(sink.Target{Type: sink.TypeNATS})
	rewound.Epoch = "SECOND"
	out := open(t, b.sinks, rewound)
	if rewound.Cursor != origin {
		t.Fatalf("it goes on from %s", rewound.Cursor)
	}
	send(t, out, all[:1])
	b.want(append(slices.Clone(published), "all.AcceptTrx SECOND_1-0"))
}
