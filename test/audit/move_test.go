package audit

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAMoveLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	alice := b.alice(t)
	alice.Post("/v1/groups", `{"name":"deal"}`).Want(201)
	payload := alice.Post("/v1/groups/deal/items", "price:\t4200\\\r\n").Want(201).Header.Get("Location")
	alice.Post("/v1/subscriptions",
		`{"name":"sales","paused":true,"sink":{"type":"webhook","url":"https://hooks.example/x"}}`).Want(201)
	b.Admin.CreateToken("GOLD", "1", "admin")
	b.Admin.Call("exchange", "create_market", `{"base":"GOLD","quote":"EUR","tick":"1","lot":"1"}`).Want(200)
	follow := func(as *stacktest.Client) *stacktest.Response {
		return as.Post("/v1/follows", `{"leader":"admin","mode":"paper","quote":"EUR","paper_equity":"100"}`).Want(201)
	}
	followed := follow(alice).Header.Get("Location")
	payOnce := func(as *stacktest.Client) string {
		return as.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"EUR"}`, "Idempotency-Key",
			"once").Want(200).Field("id")
	}
	paid, content := payOnce(alice), alice.Get(payload).Want(200).Body
	cursor, head := alice.Get("/v1/events/status").Field("cursor"), alice.Get("/v1/ledger").Field("head.block_num")

	backup, data := scratch(t, "backup.tar"), scratch(t, "moved")
	move := func(file string) []string { return []string{"backup", file, "--move", "--no-images", "--data", b.Dir} }
	ends(t, b.Command(move(backup)...), unchecked, "stop the ledger first")
	b.Dev.Stop()
	ends(t, b.Command(move(filepath.Join(backup, "no", "such", "folder"))...), unchecked)
	ends(t, b.Command("verify", "--data", b.Dir), 0, "Verified") // a move that fails retires nothing
	ends(t, b.Command(move(backup)...), 0, "Backed up "+head+" blocks")
	if info, err := os.Stat(backup); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others can read the keys in the backup: %v, %v", info, err)
	}
	wantEnded(t, b.Dev.Start(t), "the ledger has moved")

	ends(t, b.Command("restore", backup, "--no-images", "--data", data), 0, "Restored and verified "+head+" blocks")
	moved := b.startOn(t, data)
	moved.AwaitReady()
	alice = alice.At(moved.URL)
	if again := payOnce(alice); again != paid {
		t.Errorf("the repeat of %s paid again, as %s", paid, again)
	}
	if got := alice.Get(payload).Want(200).Body; !bytes.Equal(got, content) {
		t.Errorf("the payload is %q", got)
	}
	alice.Get("/v1/subscriptions/sales").Want(200)
	alice.Get(followed).Want(200)
	follow(alice) // its number comes from a sequence
	alice.Get("/v1/events/messages?cursor=" + cursor).Want(200)
	wantResumed(t, alice, "restored", head)
	for _, name := range []string{"admin.pem", "recovery.pem", "token.pem", "copier.pem", "copier.secret"} {
		if !bytes.Equal(read(t, filepath.Join(data, name)), read(t, filepath.Join(b.Dir, name))) {
			t.Errorf("%s has changed", name)
		}
	}
}

func testRestore(t *testing.T, b *books) {
	whole := []byte(b.MustRun("backup", "-", "--no-images"))
	url, data := pgtest.URL(t), t.TempDir()
	restore := func(content []byte, status int, text string) {
		t.Helper()
		command := b.Command("restore", "-", "--no-images", "--database-url", url, "--data", data)
		command.Stdin = bytes.NewReader(content)
		ends(t, command, status, text)
	}
	restore(whole[:len(whole)/2], unchecked, "cut short")
	restore(whole[:len(whole)-2048], unchecked, "cut short")
	restore(bytes.Replace(whole, []byte("shut"), []byte("open"), 1), unchecked, "checksum")
	if left, _ := os.ReadDir(data); len(left) > 0 {
		t.Errorf("a restore that failed left %v", left)
	}
	other := write(t, filepath.Join(data, "executor.pem"), []byte("another ledger's"))
	restore(whole, unchecked, "is not the key that the backup holds")
	if err := os.Remove(other); err != nil {
		t.Fatal(err)
	}
	restore(whole, 0, "it was not retired")
	restore(whole, unchecked, "already holds rows of executor.state")
	ends(t, b.Command("import", write(t, scratch(t, "backup.tar"), whole), "--no-images", "--database-url", url),
		unchecked, "indenture restore")
	b.goesOn(t, b.startOn(t, data, "--database-url", url))

	if keyless := b.MustRun("backup", "-", "--no-images", "--no-keys"); strings.Contains(keyless, "PRIVATE KEY") {
		t.Error("--no-keys left a key in")
	}
}

func TestServicesWithDatabasesOfTheirOwnAreBackedUp(t *testing.T) {
	t.Parallel()
	b := newBooks(t)
	b.alice(t).Post("/v1/groups", `{"name":"deal"}`).Want(201)
	payload := b.alice(t).Post("/v1/groups/deal/items", "price: 4200").Want(201).Header.Get("Location")
	backup, keys, executor, registry := scratch(t, "backup.tar"), t.TempDir(), pgtest.URL(t), pgtest.URL(t)
	ends(t, b.Command("backup", backup, "--no-images"), 0)
	apart := []string{
		"--no-images", "--keys-dir", keys, "--database-url", executor, "--registry-database-url", registry,
	}
	ends(t, b.Command(append([]string{"restore", backup}, apart...)...), 0)

	ends(t, b.Command(append([]string{"backup", backup}, apart[:5]...)...), unchecked, "--registry-database-url")
	ends(t, b.Command(append([]string{"backup", backup}, apart...)...), 0)
	data, together := t.TempDir(), pgtest.URL(t)
	ends(t, b.Command("restore", backup, "--no-images", "--data", data, "--database-url", together), 0)
	copied := b.startOn(t, data, "--database-url", together)
	copied.AwaitReady()
	b.alice(t).At(copied.URL).Get(payload).Want(200)
}
