package migrations

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const indexed = `,"collections":{"records":{"prefix":"r:","fields":{"n":"integer"},"indexes":[["n"]]}}`

type book struct {
	*stacktest.Stack
	*testing.T
	size int
}

type span struct {
	From  int `json:"from"`
	Count int `json:"count"`
}

// newBook deploys the contract with the records 1 to size.
func newBook(t *testing.T, stack *stacktest.Stack, size int) *book {
	stack.Deploy("test/migrations/testdata/book")
	for from := 1; from <= size; from += 4000 {
		stack.Admin.Call("book", "stock", span{from, min(4000, size-from+1)}).Want(http.StatusOK)
	}
	return &book{stack, t, size}
}

// abi writes an ABI with a migration, and returns its file.
func (b *book) abi(migration, collections string) string {
	path := filepath.Join(b.TempDir(), "abi.json")
	document := fmt.Sprintf(`{"abi":1,"actions":{"put":{},"stock":{},"add":{},"later":{},`+
		`"sum":{"query":true},"top":{"query":true},%q:{"migration":true}}%s}`, migration, collections)
	if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// update runs `contract update`, and requires its success or failure and some of what it prints.
func (b *book) update(succeeds bool, want string, flags ...string) {
	b.Helper()
	output, err := b.Command(append([]string{"contract", "update", "book"}, flags...)...).CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(output), want) {
		b.Fatalf("%v ended with %v, and should print %q:\n%s", flags, err, want, output)
	}
}

func (b *book) progress(path string) string {
	return b.Admin.Get("/v1/progress/book").Want(http.StatusOK).Field(path)
}

func (b *book) want(what, got string, want any) {
	b.Helper()
	if got != fmt.Sprint(want) {
		b.Errorf("%s is %s, want %v", what, got, want)
	}
}

// wantScaled requires that each record is its number times factor.
func (b *book) wantScaled(factor int) {
	b.Helper()
	for from := 1; from <= b.size; from += 5000 {
		count := min(5000, b.size-from+1)
		sum := b.Admin.Post("/v1/queries/book/sum", span{from, count}).Want(http.StatusOK).Field("result")
		b.want(fmt.Sprint("the sum from ", from), sum, factor*count*(2*from+count-1)/2)
	}
}

func (b *book) wantTop(number, factor int) {
	b.Helper()
	b.want("the top", b.Admin.Post("/v1/queries/book/top", nil).Want(http.StatusOK).Field("result"),
		fmt.Sprintf(`[{"key":"r:%06d","value":{"n":%d}},{"key":"r:%06d","value":{"n":%d}}]`,
			number, factor*number, number-1, factor*(number-1)))
}

// storeTheLongestEntry uses random text, which Postgres cannot compress.
func (b *book) storeTheLongestEntry() {
	const wide = `,"collections":{"wide":{"prefix":"w","fields":{"a":"text","b":"text","c":"text","d":"text"},
		"indexes":[["a","b","c","d"]]}}`
	b.update(true, "updated", "--abi", b.abi("scale", wide), "--allow-breaking")
	text := func(length int) (random string) {
		for len(random) < length {
			random += rand.Text()
		}
		return random[:length]
	}
	key, value := "w"+text(511), map[string]string{"a": text(256), "b": text(256), "c": text(256), "d": text(256)}
	b.Admin.Call("book", "put", map[string]any{"key": key, "value": value}).Want(http.StatusOK)
	value["d"] += "x"
	refused := b.Admin.Call("book", "put", map[string]any{"key": key, "value": value})
	if !strings.Contains(refused.Want(http.StatusUnprocessableEntity).Field("detail"), "the field d is in an index") {
		b.Errorf("one byte more: %s", refused.Body)
	}
	b.MustRun("contract", "progress", "book", "--wait")
}

// rehearseOnSealedState requires that the owner's code meets a sealed record only where the owner may see it.
func (b *book) rehearseOnSealedState() {
	const private = indexed + `,"private":true`
	b.update(true, "updated", "--abi", b.abi("scale", private), "--allow-breaking")
	b.Admin.CreateAccount("carol").Call("book", "stock", span{500, 1}).Want(http.StatusOK)
	flags := []string{"--abi", b.abi("refuses", private), "--migrate", "refuses", "--rehearse"}
	b.update(true, "only the sealed values that you may see", flags...)
	b.Admin.Do(http.MethodPut, "/v1/accounts/admin/roles/auditor", nil).Want(http.StatusOK)
	b.update(false, "odd_record", flags...)
	b.update(false, "by sealed: the cause is sealed", append(flags[:4], "--no-rehearsal")...)
}

func TestAnUpgradeIsRehearsedHeldMendedAndFinished(t *testing.T) {
	b := newBook(t, stacktest.Dev(t, stacktest.WithEnv("INDENTURE_MAX_ATTEMPTS=1")), 2500)
	admin, all := b.Admin, span{1, b.size}

	b.update(false, "--migrate scale runs it", "--abi", b.abi("scale", indexed))
	b.update(false, "step 3 of refuses ended with odd_record", "--abi", b.abi("refuses", ""), "--migrate", "refuses")
	b.update(false, "step 3 of crashes", "--abi", b.abi("crashes", ""), "--migrate", "crashes")
	b.update(true, "rehearsed: fill records [n], 2500 records", "--abi", b.abi("scale", indexed), "--migrate", "scale",
		"--rehearse")
	b.want("the version", admin.Get("/v1/contracts/book").Field("version"), 1)
	b.wantScaled(1)

	const typed = `,"collections":{"records":{"prefix":"r:","fields":{"n":"integer"}}}`
	const largest = "/v1/collections/book/records?select=n.max()"
	b.update(true, "updated", "--abi", b.abi("unused", typed), "--allow-breaking")
	b.want("the largest", admin.Get(largest).Want(http.StatusOK).Field("items.0.max"), b.size)

	admin.Call("book", "later", map[string]int{"from": 1, "count": b.size, "seconds": 2}).Want(http.StatusOK)
	b.update(false, "is held (migrate refuses, 400 records in 2 steps) by odd_record",
		"--abi", b.abi("refuses", typed), "--migrate", "refuses", "--no-rehearsal")
	b.want("a report", admin.Get(largest+"&wait=2s").Want(http.StatusServiceUnavailable).Field("code"),
		"collection_not_ready")
	b.want("the record", admin.Get("/v1/contracts/book").Field("migrating"), "refuses")
	waiting := admin.Post("/v1/calls/book/add?wait=0s", all).Want(http.StatusAccepted).Field("id")
	stacktest.Eventually(t, "the call and the scheduled action to wait", func() bool {
		return admin.Get("/v1/transactions/"+waiting).Field("reason") == "awaiting_upgrade" &&
			admin.Get("/v1/schedules?contract=book").Field("items.0.hold.reason") == "contract_migrating"
	})
	admin.CreateToken("EUR", "1", "admin") // other contracts go on
	b.update(false, "--abandon-migration", "--abi", b.abi("scale", indexed), "--allow-breaking")

	// The 400 records that the first migration left are then scaled twice, and all others once.
	b.update(true, "updated", "--abi", b.abi("scale", indexed), "--migrate", "scale")
	b.wantTop(400, 100)
	b.want("the largest", admin.Get(largest).Want(http.StatusOK).Field("items.0.max"), 400*100)
	called := admin.Get("/v1/transactions/" + waiting + "?wait=60s").Want(http.StatusOK)
	b.want("what the waiting call saw", called.Field("result"), "[100,25000]")
	stacktest.Eventually(t, "the scheduled action", func() bool { return admin.State("book", "calls") == "2" })
	b.update(true, "unchanged", "--migrate", "scale")
	if shown := b.MustRun("contract", "progress", "book", "--wait"); !strings.Contains(shown, "scale, 2500 records") {
		t.Errorf("the progress is %s", shown)
	}
	b.storeTheLongestEntry()
	admin.Get("/v1/state/sys.index").Want(http.StatusNotFound)
	b.rehearseOnSealedState()
	b.MustRun("verify", "--execute")
}
