package events_test

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func fromFile(t testing.TB, path string) *feedtest.Inbox {
	in := &feedtest.Inbox{DropRepeats: true}
	content, err := os.ReadFile(path)
	check(t, err)
	for line := range bytes.Lines(content) {
		in.Add(feedtest.Decode(line))
	}
	return in
}

// fromNATS reads all that a stream holds under a subject.
func fromNATS(t testing.TB, url, stream, subject string) *feedtest.Inbox {
	conn, err := nats.Connect(url)
	check(t, err)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), stacktest.Patience)
	defer cancel()
	reader, err := must(jetstream.New(conn)).CreateConsumer(ctx, stream,
		jetstream.ConsumerConfig{FilterSubject: subject, AckPolicy: jetstream.AckNonePolicy})
	check(t, err)
	in := new(feedtest.Inbox)
	if pending := int(reader.CachedInfo().NumPending); pending > 0 {
		for m := range must(reader.Fetch(pending, jetstream.FetchMaxWait(stacktest.Patience))).Messages() {
			in.Add(feedtest.Decode(m.Data()))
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
