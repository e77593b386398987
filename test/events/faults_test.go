package events_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

// killRounds is how often each part is killed. The build tag full raises it.
var killRounds = 1

// TestMain lets the test program be a NATS server, which can be killed on its own.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "nats" {
		os.Exit(m.Run())
	}
	broker := must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: int(number(os.Args[2])), JetStream: true, StoreDir: os.Args[3],
	}))
	broker.ConfigureLogger()
	if err := server.Run(broker); err != nil {
		log.Fatal(err)
	}
	broker.WaitForShutdown()
}

type broker struct {
	*stacktest.Process
	url, dir string
}

func startBroker(t *testing.T) broker {
	port, dir := strconv.Itoa(testport.Reserve(t)), t.TempDir()
	b := broker{&stacktest.Process{Name: "NATS", Args: []string{must(os.Executable()), "nats", port, dir}},
		"nats://127.0.0.1:" + port, dir}
	b.start(t)
	return b
}

func (b broker) start(t *testing.T) {
	b.Start(t)
	stacktest.Eventually(t, "NATS is up", func() bool {
		conn, err := nats.Connect(b.url)
		conn.Close()
		return err == nil
	})
}

// repeatTransfers keeps a client busy, whatever becomes of its calls.
func repeatTransfers(t testing.TB, from *stacktest.Client, to string) (stop func()) {
	client := from.Ledger()
	return feedtest.Repeat(t, func(ctx context.Context) {
		_, _ = client.Call(context.WithoutCancel(ctx), "token", "transfer", transferArgs(to))
	})
}

func TestEveryTransportYieldsTheLedgerWhateverIsKilled(t *testing.T) {
	t.Parallel()
	broker, file := startBroker(t), filepath.Join(t.TempDir(), "feed.jsonl")
	stack := stacktest.Services(t, stacktest.WithEnv(
		"INDENTURE_NATS_URL="+broker.url, "INDENTURE_FEED_FILES=log="+file, "INDENTURE_WEBHOOK_ALLOW=127.0.0.1",
		"INDENTURE_DELIVERY_LEASE=2s"))
	admin, hook := stack.Admin, feedtest.NewReceiver(t)
	names := []string{"alice", "bob", "carol", "dave"}
	var users []*stacktest.Client
	for _, name := range names {
		users = append(users, admin.CreateAccount(name))
	}
	admin.CreateToken("EUR", "1000", names...)

	hook.DropRepeats = true
	feedtest.SubscribeWebhook(admin, "hook", hook, 20, 1)
	admin.Post("/v1/subscriptions", `{"name":"bus","sink":{"type":"nats"},"from_block":1}`).Want(http.StatusCreated)
	streamed, paged, balances := feedtest.OverSSE(t, admin), feedtest.OverPages(t, admin), startBalances(t, stack)
	var stops []func()
	for i, user := range users {
		stops = append(stops, repeatTransfers(t, user, names[(i+1)%len(names)]))
	}
	// Every transport is under way again before the next kill, so that each kill lands among deliveries.
	progress := func() {
		stack.Gateway.AwaitReady()
		target := head(admin) + 5
		for _, name := range []string{"hook", "bus", "log"} {
			awaitDelivered(t, admin, name, target)
		}
		stacktest.Eventually(t, "the readers go on", func() bool {
			return streamed.Reached(target) && paged.Reached(target)
		})
	}

	progress()
	for range killRounds {
		broker.Kill()
		older := t.TempDir()
		check(t, os.CopyFS(older, os.DirFS(broker.dir)))
		broker.start(t)
		for _, process := range []*stacktest.Process{stack.Events, stack.Executor} {
			progress()
			process.Kill()
			balances[0].Kill()
			balances[0].Start(t)
			process.Restart()
		}
		progress()
		stack.Postgres.Crash()
		check(t, stack.Postgres.Restart(t.Context()))
		progress()
		// NATS comes back without its tail, all of which it had confirmed.
		broker.Kill()
		check(t, errors.Join(os.RemoveAll(broker.dir), os.CopyFS(broker.dir, os.DirFS(older))))
		broker.start(t)
		progress()
	}
	for _, stop := range stops {
		stop()
	}
	_, last := transfer(users[0], "bob")
	all := feedtest.FromBlocks(admin, 1, last)
	t.Logf("%d blocks, %d messages", last, len(all.Ordered)+len(all.Commits))

	streamed.Want(t, "SSE", all)
	paged.Want(t, "pages", all)
	hook.Want(t, "the webhook", all)
	awaitDelivered(t, admin, "log", last)
	fromFile(t, file).Want(t, "the file", all)
	awaitDelivered(t, admin, "bus", last)
	fromNATS(t, broker.url, "indenture_bus", "indenture.bus.all.>").Want(t, "NATS", all)
	wantBalances(t, stack, all)
	for _, process := range balances {
		process.Stop()
	}

	t.Run("a replica takes over the subscriptions", func(t *testing.T) { takeOver(t, stack, as(t, users[0]), hook) })
	t.Run("a consumer's failure leaves no trace", func(t *testing.T) { consumerFailure(t, stack, as(t, users[0])) })
	t.Run("an edit through another replica holds at once", func(t *testing.T) {
		editElsewhere(t, stack, as(t, users[0]))
	})
	t.Run("the operator limits what is stored", func(t *testing.T) { limitedScope(t, stack, as(t, users[0])) })
	t.Run("retention and rebuild", func(t *testing.T) { retention(t, stack) })
	t.Run("through the gateway", func(t *testing.T) { throughGateway(t, stack, as(t, users[0])) })
	t.Run("a slow reader is dropped", func(t *testing.T) { slowReader(t, stack) })
}

func takeOver(t *testing.T, stack *stacktest.Stack, alice *stacktest.Client, hook *feedtest.Receiver) {
	replica := stack.Serve("events")
	replica.AwaitReady()
	stack.Events.Freeze()
	defer stack.Events.AwaitReady()
	defer stack.Events.Thaw()
	_, last := transfer(alice, "bob")
	for _, name := range []string{"hook", "bus", "log"} {
		awaitDelivered(t, as(t, stack.Admin).At(replica.URL), name, last)
	}
	hook.Want(t, "the webhook", feedtest.FromBlocks(alice, 1, last))
	replica.Stop()
}

// serveAlone starts an events service with a store of its own, which also prints the feed.
func serveAlone(
	t *testing.T, stack *stacktest.Stack, database string, args ...string,
) (*stacktest.Process, *stacktest.Client) {
	url := must(stack.Postgres.EnsureDatabase(t.Context(), database))
	process := stack.Serve("events", append(args, "--database-url", url, "--feed-files", "out=-")...)
	process.AwaitReady()
	t.Cleanup(process.Stop)
	return process, as(t, stack.Admin).At(process.URL)
}

func retention(t *testing.T, stack *stacktest.Stack) {
	process, admin := serveAlone(t, stack, "short", "--feed-max-size", "1")
	admin.Post("/v1/subscriptions", `{"name":"idle","sink":{"type":"nats"},"paused":true}`).Want(http.StatusCreated)
	last := number(as(t, stack.Admin).Call(ledger.LocksContract, "set", `{"key":"seat","value":"taken"}`).
		Want(http.StatusOK).Field("block_num"))
	stacktest.Eventually(t, "all is dropped", func() bool {
		return number(admin.Get("/v1/events/status").Field("oldest_block")) == last+1
	})
	for _, path := range []string{"/v1/events", "/v1/events/messages"} {
		gone := admin.Get(path + "?from_block=1").Want(http.StatusGone)
		admin.Get("/v1/events/messages?cursor=" + gone.Field("oldest_cursor")).Want(http.StatusOK)
	}
	if shown := admin.Get("/v1/subscriptions/idle"); shown.Field("state") != "expired" {
		t.Errorf("a subscription that retention has passed: %s", shown.Body)
	}
	late := consumer.Consumer{URL: process.URL, Key: admin.Key, Name: "late"}
	if err := late.Run(t.Context(), connect(t, stack.Postgres.URL()), nil); !errors.Is(err, consumer.ErrExpired) {
		t.Errorf("a consumer from block 1: %v", err)
	}

	process.Args = append(process.Args, "--feed-max-size", "0")
	process.Restart()
	admin.Post("/v1/events/rebuild", nil).Want(http.StatusAccepted)
	feedtest.OverSSE(t, admin).Want(t, "the rebuilt feed", feedtest.FromBlocks(as(t, stack.Admin), 1, last))
}

func slowReader(t *testing.T, stack *stacktest.Stack) {
	process, admin := serveAlone(t, stack, "slow", "--stream-stall-timeout", "1s")
	writer := as(t, stack.Admin)
	from := head(writer) + 1
	stalled := openStream(t, fmt.Sprint(process.URL, "/v1/events?type=ApplyTrx&from_block=", from, "&ticket=",
		newTicket(admin)))
	quick := admin.Events("type=AcceptBlock")

	// These are more than the sockets' buffers hold.
	var ids []string
	for i := range 50 {
		args := map[string]string{"key": fmt.Sprint("large-", i), "value": strings.Repeat("x", 99<<10)}
		ids = append(ids, writer.Call(ledger.LocksContract, "set", args).Want(http.StatusOK).Field("id"))
		if got := quick.Next().Field("trxs.0.id"); got != ids[i] {
			t.Fatalf("the other reader got %s", got)
		}
	}
	stacktest.Eventually(t, "the reader is dropped", func() bool {
		return metric(t, process, "indenture_events_dropped_streams_total") > 0
	})

	text, _ := io.ReadAll(stalled.Body)
	frames := strings.Split(string(text), "\n\n")
	frames = frames[1 : len(frames)-1] // between the retry and a frame that is cut short
	cursor, _, _ := strings.Cut(strings.TrimPrefix(frames[len(frames)-1], "id: "), "\n")
	if got := admin.Events("type=ApplyTrx", "Last-Event-ID", cursor).Next().Field("id"); got != ids[len(frames)] {
		t.Errorf("after %d messages it resumed with %s", len(frames), got)
	}
	process.AwaitLog(`"msg_type":"ApplyTrx","id":"` + ids[0]) // the sink on standard output
}
