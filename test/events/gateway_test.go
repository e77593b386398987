package events_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// throughGateway repeats some of the tests of dev where a gateway's links carry the streams.
func throughGateway(t *testing.T, stack *stacktest.Stack, alice *stacktest.Client) {
	const limit = 12
	events := stack.Serve("events", "--cors-origins", allowedOrigin, "--max-streams", fmt.Sprint(limit))
	events.AwaitReady()
	gateway := stack.Serve("gateway", "--executor-url", stack.Executor.URL, "--registry-url", stack.Registry.URL,
		"--events-url", events.URL, "--copier-url", stack.Copier.URL)
	gateway.AwaitReady()
	t.Cleanup(gateway.Stop)
	behind := *stack
	behind.URL = gateway.URL
	for _, run := range []func(*testing.T, dev){quietStream, badRequests, ticketsAndOrigins, revocation} {
		t.Run("", func(t *testing.T) {
			run(t, dev{Stack: &behind, admin: as(t, stack.Admin).At(gateway.URL), alice: as(t, alice).At(gateway.URL)})
		})
	}
	stacktest.Eventually(t, "the readers who left are gone", func() bool {
		return metric(t, events, "indenture_events_streams") == 0
	})

	// One account takes every stream, and gives way to another until they have the same.
	open := func(c *stacktest.Client) *http.Response {
		return openStream(t, gateway.URL+"/v1/events", "Authorization", "Bearer "+c.Key)
	}
	var streams []*http.Response
	fill := func(c *stacktest.Client, count int) {
		for range count {
			streams = append(streams, open(c))
		}
		refused := open(c)
		if refused.StatusCode != http.StatusTooManyRequests {
			t.Fatalf("%s got %s", c.Name, refused.Status)
		}
		want := fmt.Sprintf("%d streams (--max-streams), and your account has %d", limit, count)
		if text := string(must(io.ReadAll(refused.Body))); !strings.Contains(text, want) {
			t.Errorf("%s was told %s", c.Name, text)
		}
	}
	fill(alice, limit)
	fill(stack.Admin, limit/2)
	usage := as(t, stack.Admin).At(gateway.URL).Get("/v1/usage/events").Want(http.StatusOK)
	if usage.Field("items.1.name") != "alice" || usage.Field("items.1.figures.streams") != fmt.Sprint(limit/2) {
		t.Errorf("the usage is %s", usage.Body)
	}
	for _, pushedOut := range streams[limit/2 : limit] {
		must(io.ReadAll(pushedOut.Body))
	}

	events.Stop()
	for _, stream := range append(streams[:limit/2], streams[limit:]...) {
		if text, err := io.ReadAll(stream.Body); err != nil || !strings.HasPrefix(string(text), "retry: 1000") {
			t.Errorf("a stream of the stopped service ended with %q, %v", text, err)
		}
	}
}

func blockStreams(t *testing.T, d dev) {
	const limit = 64
	open := func(c *stacktest.Client) *http.Response {
		return openStream(t, d.URL+"/v1/stream?from_block=999999", "Authorization", "Bearer "+c.Key)
	}
	var newest *http.Response
	for range limit {
		newest = open(d.alice)
	}
	if refused, other := open(d.alice), open(d.bob); newest.StatusCode != http.StatusOK ||
		refused.StatusCode != http.StatusTooManyRequests || other.StatusCode != http.StatusOK {
		t.Fatalf("the last got %s, one more %s, and another account %s", newest.Status, refused.Status, other.Status)
	}
	must(io.ReadAll(newest.Body)) // it has given way
}

func sparseBlocks(t *testing.T, d dev) {
	_, first := transfer(d.alice, "bob")
	transfer(d.alice, "bob")
	wanted := number(d.alice.Call(ledger.LocksContract, "set", `{"key":"sparse","value":"x"}`).Field("block_num"))
	transfer(d.alice, "bob")
	_, last := transfer(d.alice, "bob")
	var got []string
	err := d.alice.Ledger().Follow(t.Context(),
		client.Stream{From: first, Prefix: ledger.LocksContract, Sparse: true, Borrow: true},
		func(update ledger.Update) error {
			for _, entry := range update.Block.Entries {
				got = append(got, must(ledger.DecodeReceipt(entry.Receipt)).Actions[0].Action)
			}
			got = append(got, fmt.Sprint(update.Block.Num))
			if update.Block.Num >= last {
				return io.EOF
			}
			return nil
		})
	if want := fmt.Sprint(first, " set ", wanted, last); strings.Join(got, " ") != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}
