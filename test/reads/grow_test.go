//go:build full

package reads_test

import (
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

// One unit of growth has these, and the smaller numbers in grow. Where a read stops at a limit of its own, such
// as the registry's 1,000 names, one unit reaches it.
const (
	accounts  = 1100
	transfers = 1500
	shopKeys  = 4000
	trades    = 60
	samples   = 140
)

func (w *world) grow(units int) {
	// The shop does what its args say.
	standin.Serve(w.t, w.stack, "shop", func(call standin.Call) { call.Send("success", call.Args) })
	for range units {
		w.growLedger()
		w.growShop()
		w.growRegistry()
		w.growFollowers()
		w.size++
	}
}

// name counts on from the units before.
func (w *world) name(prefix string, i, perUnit int) string {
	return fmt.Sprint(prefix, w.size*perUnit+i)
}

// each sends requests side by side.
func (w *world) each(sender *stacktest.Client, count int, method string, request func(i int) (string, any)) {
	w.t.Helper()
	var group errgroup.Group
	group.SetLimit(32)
	api := sender.Ledger()
	for i := range count {
		path, body := request(i)
		if text, isText := body.(string); isText {
			body = jsonx.Raw(text)
		}
		group.Go(func() error { return api.Do(w.t.Context(), method, path, body, nil) })
	}
	w.check(group.Wait())
}

// inBulk sends many actions a transaction.
func (w *world) inBulk(sender *stacktest.Client, count int, contract, action string, args func(i int) any) {
	w.t.Helper()
	actions := make([]ledger.Action, count)
	for i := range actions {
		actions[i] = ledger.Action{Contract: contract, Action: action, Args: jsonx.MustMarshal(args(i))}
	}
	for some := range slices.Chunk(actions, 100) {
		sender.Post("/v1/transactions?wait=60s", object{"actions": some}).Want(http.StatusOK)
	}
}

func (w *world) growLedger() {
	w.inBulk(w.stack.Admin, accounts, ledger.AccountsContract, "create", func(i int) any {
		return system.CreateAccount{Name: w.name("user", i, accounts)}
	})
	w.inBulk(w.stack.Admin, 100, ledger.LedgerContract, "set_quota", func(i int) any {
		return object{"account": w.name("user", i, accounts), "rate": 100}
	})
	w.inBulk(w.stack.Admin, 30, ledger.AccountsContract, "create", func(i int) any {
		return system.CreateAccount{Name: w.name("worker", i, 30), Organisation: "acme"}
	})
	w.inBulk(w.olga, accounts, ledger.ProposalsContract, "propose", func(int) any { return proposal() })
	w.each(w.olga, transfers, http.MethodPost, func(i int) (string, any) {
		return "/v1/calls/token/transfer?wait=60s", payment(w.name("user", i%accounts, accounts))
	})
	w.inBulk(w.olga, 50, ledger.LocksContract, "set", func(i int) any {
		return object{"key": w.name("held", i, 50), "value": 1}
	})
	w.each(w.olga, 50, http.MethodPost, func(i int) (string, any) {
		return "/v1/coordinations?wait=60s", plan(w.name("agreed", i, 50), false)
	})
	w.each(w.rita, 90, http.MethodPost, func(i int) (string, any) {
		return "/v1/coordinations", plan(w.name("proposed", i, 90), true)
	})
}

func (w *world) growShop() {
	do := func(effects object) { w.olga.Call("shop", "do", effects).Want(http.StatusOK) }
	write := func(prefix string, value any) {
		writes := object{}
		for i := range shopKeys {
			writes[w.name(prefix, i, shopKeys)] = value
		}
		do(object{"writes": writes})
	}
	write("kept", 1)
	write("gone", 1)
	write("gone", nil)
	var schedule []object
	for i := range 200 {
		schedule = append(schedule, object{
			"name": w.name("later", i, 200), "at": "2100-01-01T00:00:00Z", "contract": "shop", "action": "do",
			"args": object{},
		})
	}
	do(object{"schedule": schedule})
}

func (w *world) growRegistry() {
	w.inBulk(w.olga, 300, ledger.GroupsContract, "create", func(i int) any {
		return system.CreateGroup{Name: w.name("group", i, 300), Members: []string{"rita"}}
	})
	w.inBulk(w.olga, 50, ledger.ContractsContract, "create", func(i int) any {
		return system.CreateContract{Name: w.name("contract", i, 50), Definition: standin.Definition(emptyABI)}
	})
	w.inBulk(w.olga, 50, ledger.ContractsContract, "update", func(i int) any {
		abi := fmt.Sprintf(`{"abi":1,"description":%q}`, w.name("version ", i, 50))
		return system.UpdateContract{Name: "revised", Definition: standin.Definition(abi)}
	})
	w.each(w.olga, 100, http.MethodPut, func(i int) (string, any) {
		return "/v1/accounts/olga/data/" + w.name("entry", i, 100) + "?wait=60s", i
	})
	w.each(w.olga, 100, http.MethodPost, func(i int) (string, any) {
		return "/v1/groups/deal/items?wait=60s", w.name("1", i, 100)
	})
}

// The copier takes a sample a minute, which a test cannot wait for.
const insertSamples = `
INSERT INTO copier.samples (follow_num, num, time, sample)
SELECT num, n, at, json_build_object(
    'time', to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), 'mode', 'paper', 'equity', '1', 'leader_equity', '1',
    'net_profit', '0')
FROM copier.follows, generate_series($2::int + 1, $3) n, LATERAL (SELECT now() + n * interval '1 minute') moment (at)
WHERE id = $1 ON CONFLICT DO NOTHING`

func (w *world) growFollowers() {
	subscriber := w.stack.Admin.CreateAccount(w.name("subscriber", 0, 1))
	w.each(subscriber, 50, http.MethodPost, func(i int) (string, any) {
		return "/v1/subscriptions", w.subscription(w.name("hook", i, 50))
	})
	w.each(w.rita, trades, http.MethodPost, func(int) (string, any) {
		return "/v1/calls/exchange/place?wait=60s", `{"market":"GOLD/USD","side":"buy","size":"1","price":"1"}`
	})
	for range 30 {
		created := w.olga.Post("/v1/follows", follow("idle")).Want(http.StatusCreated)
		w.olga.Do(http.MethodDelete, created.Header.Get("Location"), nil).Want(http.StatusOK)
	}
	w.sql(insertSamples, w.facts["QUIET_FOLLOW"], w.size*samples, (w.size+1)*samples)
}
