// Package erasure tests that what is erased is gone from every table, and that all else stays.
package erasure

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// holders names the tables of all services that hold any of the texts.
func holders(t *testing.T, conn *pgx.Conn, texts ...string) (tables []string) {
	rows, _ := conn.Query(t.Context(), `SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
WHERE schemaname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1`)
	for _, table := range must(pgx.CollectRows(rows, pgx.RowTo[string])) {
		var content string
		query := `SELECT coalesce(string_agg(t::text, ' '), '') FROM ` + table + ` t`
		const dropped = "42P01" // as a collection's tables are once it has others
		err := conn.QueryRow(t.Context(), query).Scan(&content)
		if err != nil && !strings.Contains(err.Error(), dropped) {
			t.Fatal(err)
		}
		if table == "executor.parts" {
			rows, _ := conn.Query(t.Context(), `SELECT substr(packed, 2) FROM executor.parts`)
			for _, packed := range must(pgx.CollectRows(rows, pgx.RowTo[[]byte])) {
				content += string(must(s2.Decode(nil, packed)))
			}
		}
		if slices.ContainsFunc(texts, func(text string) bool {
			return strings.Contains(content, text) || strings.Contains(content, hex.EncodeToString([]byte(text)))
		}) {
			tables = append(tables, table)
		}
	}
	return tables
}

func eraseAfterAnIndexCameAndWent(t *testing.T, stack *stacktest.Stack, conn *pgx.Conn, auditor *stacktest.Client) {
	admin := stack.Admin
	admin.CreateAccount("zed")
	admin.Call("crm", "save", `{"id":"4","name":"Zed Orlopquist","partner":"zed"}`).Want(http.StatusOK)
	update := func(document string) {
		admin.Do(http.MethodPut, "/v1/contracts/crm?allow_breaking=true", `{"abi":`+document+`}`).Want(http.StatusOK)
		stack.MustRun("contract", "progress", "crm", "--wait")
	}
	usual := admin.Get("/v1/contracts/crm").Field("abi")
	update(strings.Replace(usual, `[["name"]]`, `[["name"],["partner","name"]]`, 1))
	var fill ledger.Receipt
	if err := jsonx.Unmarshal([]byte(auditor.Get("/v1/transactions?limit=1").Field("items.0")), &fill); err != nil {
		t.Fatal(err)
	}
	// Of the ascending entries, zed's is the last.
	last := slices.IndexFunc(fill.Writes, func(w ledger.Write) bool {
		return w.Contract == ledger.IndexContract && abi.Entry{Key: w.Key.Key}.IsDescending()
	}) - 1
	entry := fill.Writes[last].Key.Key
	update(usual)
	admin.Call("crm", "remove", `{"id":"4"}`).Want(http.StatusOK)
	if !slices.Contains(holders(t, conn, entry), "executor.parts") {
		t.Fatalf("the search does not find %q before it is erased", entry)
	}
	stack.MustRun("erase", "crm", "contact:4")
	stacktest.Eventually(t, "the erasure of a dropped entry", func() bool {
		return len(holders(t, conn, entry[len(entry)-16:])) == 0
	})
}

func TestAnErasedNameIsInNoTableAndAllElseStays(t *testing.T) {
	needs.Docker(t)
	stack := stacktest.Services(t)
	stack.Deploy("test/erasure/testdata/crm")
	conn := must(pgx.Connect(t.Context(), stack.Postgres.URL()))
	defer func() { _ = conn.Close(t.Context()) }()
	admin := stack.Admin
	ann, bob, ada := admin.CreateAccount("ann"), admin.CreateAccount("bob"), admin.CreateAccount("ada")
	admin.Do(http.MethodPut, "/v1/accounts/ada/roles/auditor", nil).Want(http.StatusOK)
	public, key, _ := ed25519.GenerateKey(nil)
	ann.Post("/v1/accounts/ann/keys", `{"public_key":"`+hex.EncodeToString(public)+`"}`).Want(http.StatusCreated)

	// secrets gathers each name, and the keys of its index entries, which spell it in another way.
	const named = "Threnody-Oakvask"
	secrets := []string{named}
	contact := func(id, name string) string { return fmt.Sprintf(`{"id":%q,"name":%q,"partner":"bob"}`, id, name) }
	note := func(name string, saved *stacktest.Response) string {
		var receipt ledger.Receipt
		ada.Get("/v1/transactions/" + saved.Field("id")).Want(http.StatusOK).Decode(&receipt)
		secrets = append(secrets, name)
		for _, write := range receipt.Writes {
			if write.Contract == ledger.IndexContract && !jsonx.IsNull(write.Value) {
				secrets = append(secrets, write.Key.Key[len(write.Key.Key)-16:])
			}
		}
		return saved.Field("id")
	}
	signed := ledger.Sign(ledger.Claims{
		Ledger: admin.Get("/v1/ledger").Field("id"), Sender: "ann", Nonce: "1", Exp: float64(time.Now().Unix() + 600),
		Actions: []ledger.Action{
			{Contract: "crm", Action: "save", Args: jsonx.Raw(contact(named, "Quixwell Zabrowny"))},
		},
	}, key)
	first := note("Quixwell Zabrowny", ann.Post("/v1/transactions", signed.Body).Want(http.StatusOK))
	if first == signed.ID.String() {
		t.Error("the id of a private transaction is the hash of its args and its nonce")
	}
	secrets = append(secrets, signed.Body[100:160])
	note("Vonjorik Plumhast", ann.Call("crm", "save", contact(named, "Vonjorik Plumhast"), "Idempotency-Key", "k").
		Want(http.StatusOK))
	note("Ygrathe Wexmoor", ann.Call("crm", "save", contact("2", "Ygrathe Wexmoor")).Want(http.StatusOK))
	note("Fenwhistle Dorgax", ann.Call("crm", "save", contact("3", "Fenwhistle Dorgax")).Want(http.StatusOK))
	kept := ann.Call("crm", "save", contact("3", "Kept Person")).Want(http.StatusOK).Field("id")
	refused := note("Ulbrecht Snazzle",
		ann.Call("crm", "save", contact("", "Ulbrecht Snazzle")).Want(http.StatusUnprocessableEntity))
	ann.Call("crm", "remove", `{"id":"`+named+`"}`).Want(http.StatusOK)
	for _, secret := range secrets {
		if !slices.Contains(holders(t, conn, secret), "executor.parts") {
			t.Fatalf("the search does not find %q before it is erased", secret)
		}
	}

	const request = `{"contract":"crm","key":"contact:` + named + `"}`
	for who, want := range map[*stacktest.Client]int{bob: 3, ada: 3, admin: 0} {
		var preview struct {
			Transactions []jsonx.Raw `json:"transactions"`
		}
		who.Post("/v1/erasures/dry-run", request).Want(http.StatusOK).Decode(&preview)
		if len(preview.Transactions) != want {
			t.Errorf("the dry run shows %s %d transactions, not %d", who.Name, len(preview.Transactions), want)
		}
	}
	forbidden := ann.Post("/v1/erasures", request).Want(http.StatusForbidden).Field("id")
	for _, step := range []struct{ args, prints string }{
		{"contact:" + named, "lost parts: 3"}, {"contact:" + named, "nothing to erase"},
		{"contact:3", "lost parts: 2"},
		{"--transaction=" + refused, "lost parts: 1"}, {"--transaction=" + forbidden, "lost parts: 1"},
	} {
		if printed := stack.MustRun("erase", "crm", step.args); !strings.Contains(printed, step.prints) {
			t.Errorf("erase %s printed %q", step.args, printed)
		}
	}
	// The contract's own request outlasts a crash.
	ann.Call("crm", "forget", `{"id":"2"}`).Want(http.StatusOK)
	stack.Executor.Kill()
	stack.Executor.Restart()

	var left []string
	defer func() { t.Log("the tables that last held a secret:", left) }()
	stacktest.Eventually(t, "the erasures", func() bool {
		left = holders(t, conn, secrets...)
		return len(left) == 0 && admin.Get("/v1/state/sys.erasure?prefix=open:").Field("items") == "[]" &&
			admin.Get("/v1/ledger").Field("index.caught_up") == "true"
	})
	if left = holders(t, conn, secrets...); len(left) > 0 {
		t.Errorf("the index brought a secret back into %v", left)
	}
	history := bob.Get("/v1/history/crm/contact:3").Want(http.StatusOK)
	if history.Field("items.0.erased") != "" || history.Field("items.1.erased") != "true" {
		t.Errorf("the history is %s", history.Body)
	}
	if shown := ann.Get("/v1/transactions/" + first).Want(http.StatusOK); shown.Field("actions.0.erased") != "true" {
		t.Errorf("the erased transaction is %s", shown.Body)
	}
	ann.Post("/v1/transactions", signed.Body).Want(http.StatusConflict)
	if shown := ann.Get("/v1/transactions/" + kept); shown.Field("actions.0.args.name") != "Kept Person" ||
		!strings.Contains(bob.State("crm", "contact:3"), "Kept Person") {
		t.Errorf("a current value has lost something: %s", shown.Body)
	}
	if count := ann.Post("/v1/queries/crm/count", `{}`).Want(http.StatusOK).Field("result"); count != "1" {
		t.Errorf("the index finds %s contacts", count)
	}
	eraseWhatAProposalWrote(t, stack, conn)
	eraseAfterAnIndexCameAndWent(t, stack, conn, ada)
	report := stack.MustRun("verify", "--database-url", stack.Postgres.URL())
	if !strings.Contains(report, "could not be run again") || !strings.Contains(report, first) {
		t.Errorf("verify does not list what it has not run again:\n%s", report)
	}
}
