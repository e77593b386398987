package audit

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/platform/pgserver"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

func postgresProgram(t *testing.T, name string, args ...string) *exec.Cmd {
	installed, err := pgserver.Find()
	if err != nil {
		t.Fatal(err)
	}
	return exec.Command(installed.Program(name), args...)
}

// dump backs up the running dev with Postgres's own program.
func (b *books) dump(t *testing.T) string {
	url, err := pgserver.URLIn(filepath.Join(b.Dir, "postgres"))
	if err != nil {
		t.Fatal(err)
	}
	file := scratch(t, "ledger.dump")
	ends(t, postgresProgram(t, "pg_dump", "--format=custom", "--file", file, "--dbname", url), 0)
	return file
}

func restore(t *testing.T, dump string) (url string) {
	url = pgtest.URL(t)
	ends(t, postgresProgram(t, "pg_restore", "--no-owner", "--single-transaction", "--dbname", url, dump), 0)
	return url
}

// copyKeys copies the files that lie directly in the data folder.
func (b *books) copyKeys(t *testing.T, folder string) string {
	for _, pattern := range []string{"*.pem", "*.key", "*.secret"} {
		paths, _ := filepath.Glob(filepath.Join(b.Dir, pattern))
		for _, path := range paths {
			write(t, filepath.Join(folder, filepath.Base(path)), read(t, path))
		}
	}
	return folder
}

// startOn starts another dev, and does not wait for it.
func (b *books) startOn(t *testing.T, data string, args ...string) *stacktest.Process {
	address := testport.Address(t)
	args = append([]string{stacktest.Binary(t), "dev", "--data", data, "--listen", address, "--bundled", "processes"},
		args...)
	return (&stacktest.Process{Name: "the second dev", URL: "http://" + address, Args: args, Env: b.Env}).Start(t)
}

// goesOn checks that a copy has all that the ledger has, shows that it is one, and takes alice's next payment.
func (b *books) goesOn(t *testing.T, copied *stacktest.Process) {
	t.Helper()
	copied.AwaitReady()
	original, alice := b.alice(t), b.alice(t).At(copied.URL)
	head := original.Get("/v1/ledger").Field("head.block_num")
	for _, path := range []string{"/v1/blocks/" + head, "/v1/state/token", "/v1/locks/door", "/v1/accounts",
		"/v1/contracts/token"} {
		if got, want := alice.Get(path).Want(200).Body, original.Get(path).Body; !bytes.Equal(got, want) {
			t.Errorf("%s is\n%s\nand was\n%s", path, got, want)
		}
	}
	wantResumed(t, alice, "restored", head)
	id, feed := pay(alice).Field("id"), alice.Events("from_block=1&type=ApplyTrx")
	for feed.Next().Field("id") != id {
	}
}

// wantResumed checks that the feed has one such event.
func wantResumed(t *testing.T, reader *stacktest.Client, event, afterBlock string) {
	t.Helper()
	page := reader.Get("/v1/events/messages?type=ApplyTrx&contract=sys.ledger&event=" + event).Want(200)
	if page.Field("items.0.actions.0.events.0.args.after_block") != afterBlock || page.Field("items.1.id") != "" {
		t.Errorf("want one %s after block %s, got %s", event, afterBlock, page.Body)
	}
}

func testDump(t *testing.T, b *books) {
	dump, checkpoint, export := b.dump(t), scratch(t, "checkpoint"), scratch(t, "ledger.tar")
	ends(t, b.Command("checkpoint", checkpoint), 0, "Saved")
	ends(t, b.Command("verify", "--database-url", restore(t, dump), "--checkpoint", checkpoint), 0, "Verified")
	pay(b.alice(t))
	pay(b.alice(t))
	ends(t, b.Command("checkpoint", checkpoint), 0, "goes on from")
	ends(t, b.Command("export", export, "--no-images"), 0)
	cursor := b.alice(t).Get("/v1/events/status").Field("cursor")

	behind := restore(t, dump)
	keyless := b.startOn(t, t.TempDir(), "--database-url", behind)
	if keyless.Wait() == 0 || !strings.Contains(keyless.Log(), "ledger") {
		t.Errorf("without its keys: %s", keyless.Log())
	}

	// Keys without their checkpoint cannot know of the loss, but a saved checkpoint or cursor shows it.
	fork := b.startOn(t, b.copyKeys(t, t.TempDir()), "--database-url", behind)
	fork.AwaitReady()
	ends(t, b.Command("checkpoint", checkpoint, "--url", fork.URL), wrong, "has not come to block")
	for range 2 {
		wantRefused(t, b.alice(t).At(fork.URL), cursor)
		pay(b.alice(t).At(fork.URL))
	}
	ends(t, b.Command("checkpoint", checkpoint, "--url", fork.URL), wrong, "two histories")
	ends(t, b.Command("verify", "--database-url", behind, "--checkpoint", checkpoint), wrong, "two histories")
	ends(t, b.Command("import", export, "--no-images", "--database-url", behind), unchecked, "stop it first")
	fork.Stop()

	caughtUp := restore(t, dump)
	ends(t, b.Command("import", export, "--no-images", "--database-url", caughtUp, "--checkpoint", checkpoint), 0,
		"imported")
	b.goesOn(t, b.startOn(t, b.copyKeys(t, t.TempDir()), "--database-url", caughtUp))
}

func testExport(t *testing.T, b *books) {
	export, data := scratch(t, "ledger.tar"), t.TempDir()
	ends(t, b.Command("export", export, "--no-images", "--api-key", b.aliceKey), 0, "Exported",
		"without the image of token version 1")
	forged := bytes.Replace(read(t, export), []byte(`"value":"100"`), []byte(`"value":"900"`), 1)
	ends(t, b.Command("import", write(t, scratch(t, "forged.tar"), forged), "--no-images", "--database-url",
		pgtest.URL(t)), wrong, "a receipt was changed")
	ends(t, b.Command("restore", export, "--no-images", "--database-url", pgtest.URL(t), "--data", data),
		unchecked, "indenture import")

	piped := b.Command("import", "-", "--no-images", "--data", data)
	piped.Stdin = strings.NewReader(b.MustRun("export", "-", "--no-images"))
	ends(t, piped, 0, "Verified and imported", "does not bring", "payloads", "subscriptions", "idempotency keys")
	moved := b.startOn(t, b.copyKeys(t, data))
	b.goesOn(t, moved)
	moved.Stop()
	ends(t, b.Command("verify", "--data", data, "--execute", "--bundled", "processes"), 0, "Verified")
}

func testTampering(t *testing.T, b *books) {
	alice := b.alice(t)
	cut := restore(t, b.dump(t))
	last, checkpoint := pay(alice), scratch(t, "checkpoint")
	ends(t, b.Command("checkpoint", checkpoint), 0)
	ends(t, b.Command("verify", "--checkpoint", checkpoint), 0, "Verified "+last.Field("block_num")+" blocks")
	ends(t, b.Command("verify", "--data", scratch(t, "mistyped")), unchecked, "holds no database")

	url := restore(t, b.dump(t))
	conn, err := pgx.Connect(t.Context(), url+"&search_path=executor")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	run := func(sql string) {
		t.Helper()
		if _, err := conn.Exec(t.Context(), strings.ReplaceAll(sql, "LAST", last.Field("block_num"))); err != nil {
			t.Fatal(err)
		}
	}
	var undo string
	for _, table := range []string{"head", "blocks", "frames", "state"} {
		run("CREATE TEMPORARY TABLE good_" + table + " AS TABLE " + table)
		undo += "DELETE FROM " + table + "; INSERT INTO " + table + " TABLE good_" + table + ";"
	}
	inLast := "block " + last.Field("block_num") + ": "
	for _, test := range []struct{ change, want string }{
		{`UPDATE state SET value = '"900"' WHERE key = 'balance:EUR:alice'`, `key token/balance:EUR:alice is "900"`},
		{`UPDATE frames SET packed = overlay(packed PLACING 'x' FROM position('EUR' IN packed)) WHERE block_num = LAST`,
			inLast + "a receipt was changed"},
		{`UPDATE state SET value = replace(value, '"LOCKED"', '"UNLOCKED"') WHERE key = 'lock:door'`,
			"key sys.locks/lock:door"},
		{`UPDATE blocks SET block_time = block_time - interval '1 hour' WHERE block_num = 2`, "block 2: "},
		{`DELETE FROM blocks WHERE block_num = LAST; DELETE FROM frames WHERE block_num = LAST;
		  UPDATE head SET (block_num, block_id) = (SELECT block_num, id FROM blocks WHERE block_num = LAST - 1)`,
			"block " + last.Field("block_num") + ": it is missing"},
	} {
		run(undo + test.change)
		ends(t, b.Command("verify", "--database-url", url, "--checkpoint", checkpoint), wrong, test.want)
	}
	// Only the checkpoint shows that the tail was cut.
	ends(t, b.Command("verify", "--database-url", cut), 0, "Verified")
}
