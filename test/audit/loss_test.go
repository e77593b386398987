package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// wantEnded checks that a process refuses to go on, and returns the value that it names for --accept-loss.
func wantEnded(t *testing.T, process *stacktest.Process, text string) (block string) {
	t.Helper()
	process.AwaitLog(text)
	if status := process.Wait(); status != 1 {
		t.Fatalf("%s ended with status %d", process.Name, status)
	}
	for _, found := range regexp.MustCompile(`--accept-loss (\d+-[0-9a-f]{8})`).FindAllStringSubmatch(process.Log(),
		-1) {
		block = found[1]
	}
	return block
}

func wantRefused(t *testing.T, reader *stacktest.Client, cursor string) {
	t.Helper()
	subscription := fmt.Sprintf(
		`{"name":"lost","cursor":%q,"sink":{"type":"webhook","url":"https://hooks.example/x"},"paused":true}`, cursor)
	for _, answer := range []*stacktest.Response{
		reader.Get("/v1/events/messages?cursor=" + cursor).Want(400),
		reader.Do("GET", "/v1/events", nil, "Last-Event-ID", cursor).Want(400),
		reader.Post("/v1/subscriptions", subscription).Want(400),
	} {
		if answer.Field("code") != "invalid_cursor" || !strings.Contains(answer.Field("detail"), "another history") {
			t.Errorf("%s: got %s", cursor, answer.Body)
		}
	}
}

func TestAnOlderDatabaseIsRefusedUntilItsLossIsAccepted(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	alice := b.alice(t)
	dump, kept := b.dump(t), alice.Get("/v1/ledger").Field("head.block_num")
	before := alice.Get("/v1/events/status").Field("cursor")
	for range 3 {
		pay(alice)
	}
	after, lost := alice.Get("/v1/events/status").Field("cursor"), alice.Get("/v1/ledger").Field("head.id")
	b.Dev.Stop()

	older := restore(t, dump)
	wantEnded(t, b.startOn(t, b.Dir, "--database-url", pgtest.URL(t)), "the database is empty")
	wantEnded(t, b.startOn(t, b.copyKeys(t, t.TempDir()), "--database-url", pgtest.URL(t)), "the database is empty")
	block := wantEnded(t, b.startOn(t, b.Dir, "--database-url", older), "would sign a second history")
	wantEnded(t, b.startOn(t, b.Dir, "--database-url", older, "--accept-loss", "1-00000000"),
		"would sign a second history")

	resumed := b.startOn(t, b.Dir, "--database-url", older, "--accept-loss", block)
	resumed.AwaitReady()
	alice = alice.At(resumed.URL)
	record := alice.Get("/v1/state/sys.ledger?prefix=resumed:").Want(200)
	if record.Field("items.0.value.lost_id") != lost {
		t.Errorf("the ledger shows %s", record.Body)
	}
	asRelease1 := func(cursor string) string { return cursor[:11] + cursor[19:] }
	for range 4 { // until the new history is longer than the lost one
		wantRefused(t, alice, after)
		wantRefused(t, alice, asRelease1(after))
		pay(alice)
	}
	for _, cursor := range []string{before, asRelease1(before)} {
		page := alice.Get("/v1/events/messages?type=ApplyTrx&action=transfer&cursor=" + cursor)
		if page.Field("items.3.id") == "" {
			t.Errorf("from %s: got %s", cursor, page.Body)
		}
	}
	if err := consumeFrom(t, alice, after); !errors.Is(err, consumer.ErrInvalidCursor) {
		t.Errorf("a consumer got %v", err)
	}
	resumed.Restart()
	wantResumed(t, alice, "loss_accepted", kept)
	resumed.Stop()
	ends(t, b.Command("verify", "--database-url", older, "--checkpoint",
		filepath.Join(b.Dir, "executor.checkpoint")), 0, "Verified")

	// A flag that was left in place accepts no further loss, and the first history is now the other one.
	wantEnded(t, b.startOn(t, b.Dir, "--database-url", restore(t, dump), "--accept-loss", block),
		"would sign a second history")
	wantEnded(t, b.Dev.Start(t), "would sign a second history")
	ends(t, b.Command("verify", "--data", b.Dir), wrong, "the saved checkpoint")
}

func consumeFrom(t *testing.T, reader *stacktest.Client, cursor string) error {
	pool, err := pgxpool.New(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	if _, err := pool.Exec(t.Context(),
		consumer.Schema+"; INSERT INTO indenture_checkpoints VALUES ('shop', '"+cursor+"')"); err != nil {
		t.Fatal(err)
	}
	return consumer.Consumer{URL: reader.URL, Key: reader.Key, Name: "shop"}.Run(t.Context(), pool,
		func(context.Context, pgx.Tx, *consumer.Message) error { return errors.New("it was given a message") })
}

func awaitCheckpoint(t *testing.T, folder, blockID string) {
	t.Helper()
	stacktest.Eventually(t, "the checkpoint is saved", func() bool {
		text, _ := os.ReadFile(filepath.Join(folder, "executor.checkpoint"))
		return strings.Contains(string(text), blockID)
	})
}

func TestAFailoverToALaggingPostgresEndsBothExecutors(t *testing.T) {
	t.Parallel()
	s := stacktest.Services(t)
	own := t.TempDir() // as on another machine
	standby := s.Serve("executor", "--checkpoint-dir", own)
	standby.AwaitReady()

	// The same server comes back with its files as they were a block earlier.
	data := filepath.Join(filepath.Dir(s.Postgres.LogPath()), "data")
	lagging := scratch(t, "data")
	ends(t, postgresProgram(t, "pg_basebackup", "--dbname", s.Postgres.URL(), "--pgdata", lagging,
		"--checkpoint=fast", "--no-sync"), 0)
	s.Admin.CreateAccount("alice")
	awaitCheckpoint(t, own, s.Admin.Get("/v1/ledger").Field("head.id"))
	s.Postgres.Crash()
	if err := errors.Join(os.RemoveAll(data), os.Rename(lagging, data), s.Postgres.Restart(t.Context())); err != nil {
		t.Fatal(err)
	}
	wantEnded(t, s.Executor, "would sign a second history")
	wantEnded(t, standby, "would sign a second history")
}

func TestAValidatorThatLostItsDatabaseSignsNoOtherHistory(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	v1 := b.AddValidators("v1")[0]
	payFinally := func(alice *stacktest.Client, wait string) *stacktest.Response {
		return alice.Post("/v1/calls/token/transfer?until=irreversible&wait="+wait,
			`{"to":"admin","amount":"1","symbol":"EUR"}`)
	}
	backup := scratch(t, "backup.tar")
	ends(t, b.Command("backup", backup, "--no-images", "--no-keys"), 0)
	v1.Stop()
	v1 = b.ServeValidator("v1") // shown the same history, it signs again
	for range 3 {
		payFinally(b.alice(t), "60s").Want(200)
	}
	v1.Stop()
	b.Dev.Stop()

	// The executor's machine is lost. With validators, a backup alone does not start it.
	data, url := b.copyKeys(t, t.TempDir()), pgtest.URL(t)
	ends(t, b.Command("restore", backup, "--no-images", "--data", data, "--database-url", url), 0)
	head := wantEnded(t, b.startOn(t, data, "--database-url", url), "the validators may have later ones")
	resumed := b.startOn(t, data, "--database-url", url, "--accept-loss", head)
	resumed.AwaitReady()
	b.Admin = b.Admin.At(resumed.URL)

	v1 = b.ServeValidator("v1", "--executor-url", resumed.URL)
	v1.AwaitReady()
	payFinally(b.alice(t).At(resumed.URL), "2s").Want(202)
	for i := range 3 {
		b.Admin.Post("/v1/groups", fmt.Sprintf(`{"name":"g%d"}`, i)).Want(201)
	}
	lost := wantEnded(t, v1, "the executor has signed two histories")
	b.ServeValidator("v1", "--executor-url", resumed.URL, "--accept-loss", lost)
	payFinally(b.alice(t).At(resumed.URL), "60s").Want(200)
}
