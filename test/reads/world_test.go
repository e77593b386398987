//go:build full

package reads_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

type object = map[string]any

// world is a ledger of which every kind of record can be multiplied.
type world struct {
	t          *testing.T
	stack      *stacktest.Stack
	db         *pgx.Conn
	olga, rita *stacktest.Client
	receiver   string
	// facts are the values of the names in the table.
	facts map[string]string
	// size counts the units that it has grown by.
	size int
}

func newWorld(t *testing.T) *world {
	// Statistics and visibility change only in settle, so that no plan changes between two tries.
	server := pgtest.Server(t, "shared_preload_libraries=pg_stat_statements", "autovacuum=off")
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	w := &world{t: t, receiver: receiver.URL, facts: map[string]string{"NO_HASH": strings.Repeat("ab", 32)}}
	var err error
	w.db, err = pgx.Connect(t.Context(), server.URL())
	w.check(err)
	w.sql(`CREATE EXTENSION pg_stat_statements`)
	// With no engine, no image can be pulled.
	w.stack = stacktest.Dev(t, stacktest.WithArgs("--database-url", server.URL()), stacktest.WithEnv(
		"DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none"), "INDENTURE_WEBHOOK_ALLOW=localhost"))

	admin := w.stack.Admin
	w.olga, w.rita = admin.CreateAccount("olga"), admin.CreateAccount("rita")
	admin.CreateAccount("idle")
	admin.Do(http.MethodPut, "/v1/accounts/olga/roles/contract_developer", nil).Want(http.StatusOK)
	admin.CreateToken("USD", "10000000", "olga", "rita", "exchange")
	admin.CreateToken("GOLD", "10000000", "exchange")
	admin.Call("exchange", "create_market", `{"base":"GOLD","quote":"USD","lot":"0.01","tick":"0.01"}`).
		Want(http.StatusOK)
	w.rita.Call("token", "transfer", `{"to":"exchange","symbol":"USD","amount":"1000000"}`).Want(http.StatusOK)
	admin.Call("exchange", "place", `{"market":"GOLD/USD","side":"sell","size":"100000","price":"1"}`).
		Want(http.StatusOK)
	standin.Create(w.olga, "shop", `{"abi":1,"actions":{"do":{}}}`)
	standin.Create(w.olga, "unused", emptyABI)
	standin.Create(w.olga, "revised", emptyABI)

	create := func(path string, body any) *stacktest.Response {
		return w.olga.Post(path, body).Want(http.StatusCreated)
	}
	admin.Post("/v1/organisations", `{"name":"acme"}`).Want(http.StatusCreated)
	admin.Post("/v1/accounts", `{"name":"fund","control":{"threshold":2,"accounts":["olga","rita"]}}`).
		Want(http.StatusCreated)
	w.facts["PROPOSAL"] = create("/v1/proposals", proposal()).Field("id")
	create("/v1/groups", `{"name":"deal"}`)
	create("/v1/subscriptions", w.subscription("own"))
	w.facts["PAYLOAD"] = create("/v1/groups/deal/items", "first").Field("hash")
	w.facts["COORDINATION"] = w.rita.Post("/v1/coordinations", plan("first", true)).Field("id")
	w.facts["BUSY_FOLLOW"] = create("/v1/follows", follow("rita")).Field("id")
	w.facts["QUIET_FOLLOW"] = create("/v1/follows", follow("idle")).Field("id")
	w.olga.Do(http.MethodDelete, "/v1/follows/"+w.facts["QUIET_FOLLOW"], nil).Want(http.StatusOK)
	first := w.olga.Call("token", "transfer", payment("admin")).Want(http.StatusOK)
	w.facts["FIRST_TRANSFER"], w.facts["EARLY_BLOCK"] = first.Field("id"), first.Field("block_num")
	return w
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) sql(statement string, args ...any) {
	w.t.Helper()
	_, err := w.db.Exec(w.t.Context(), statement, args...)
	w.check(err)
}

// settle waits for all that follows the blocks. Then it starts the services again, so that they read from Postgres
// what they had in memory.
func (w *world) settle() {
	await := func() {
		w.olga.Get("/v1/accounts?limit=1").Want(http.StatusOK) // which waits for the registry's copy
		stacktest.Eventually(w.t, "the index, the feed and the copier have caught up", func() bool {
			newest := w.olga.Get("/v1/follows/" + w.facts["BUSY_FOLLOW"] + "/journal?limit=1&order=desc")
			records, _ := strconv.Atoi(newest.Field("items.0.num"))
			return records >= trades*w.size && w.olga.Get("/v1/ledger").Field("index.caught_up") == "true" &&
				w.olga.Get("/v1/events/status").Field("lag_blocks") == "0"
		})
	}
	await()
	w.stack.Dev.Stop()
	w.sql(`VACUUM ANALYZE`)
	w.stack.Dev.Restart()
	await()
	ledger := w.olga.Get("/v1/ledger").Want(http.StatusOK)
	w.facts["HEAD"] = ledger.Field("head.block_num")
	w.facts["CURSOR"] = w.olga.Get("/v1/events/status").Field("cursor")
	w.t.Logf("%s transactions in %s blocks", ledger.Field("head.size"), w.facts["HEAD"])
}

const emptyABI = `{"abi":1}`

func payment(to string) object { return object{"to": to, "symbol": "USD", "amount": "0.01"} }

func follow(leader string) object {
	return object{"leader": leader, "mode": "paper", "quote": "USD", "max_entry_age": "1h"}
}

func plan(key string, propose bool) string {
	return fmt.Sprintf(`{"propose":%t,"participants":[{"name":"local","changes":[{"key":%q,"value":1}]}]}`,
		propose, key)
}

func (w *world) subscription(name string) object {
	url := w.receiver + "/" + strings.Repeat("long", 200) // so that a scan of few rows shows
	return object{"name": name, "sink": object{"type": "webhook", "url": url}, "paused": true}
}

func proposal() object {
	transfer := object{"contract": "token", "action": "transfer", "args": payment("admin")}
	return object{"account": "fund", "actions": []object{transfer}}
}
