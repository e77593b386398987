//go:build full

package release_test

import (
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/fabricca"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
	"github.com/indenture/indenture/internal/testkit/unruly"
)

type object = map[string]any

// history uses every feature that leaves something in a ledger or a database.
type history struct {
	*stacktest.Stack
	t         *testing.T
	olga, bob *stacktest.Client
	olgasKey  ed25519.PrivateKey
	used      string
	tls       *fabricca.CA
	// paths show what was made, and say the same whatever happens later.
	paths []string
}

func makeHistory(t *testing.T) *history {
	h := &history{t: t, tls: fabricca.New("TLS")}
	h.Stack = stacktest.Dev(t,
		stacktest.WithArgs("--fabric-listen", "0", "--fabric-tls", h.tls.IssueTLS(peerName).TLSFolder(t)),
		stacktest.WithEnv("INDENTURE_WEBHOOK_ALLOW=localhost", "INDENTURE_EXECUTION_TIMEOUT=2m",
			"INDENTURE_STARTUP_TIMEOUT=2m"))
	for _, chapter := range []func(){
		h.accounts, h.move, h.contracts, h.groups, h.locks, h.subscriptions, h.trading,
		h.limitedKeys, h.organisations, h.proposals, h.collections, h.sealedParts, h.waves, h.chaincode,
		h.executorKey, h.storage, h.validators,
	} {
		chapter()
	}
	return h
}

// immediate routes send no transaction, and take no wait.
var immediate = []string{"/v1/subscriptions", "/v1/follows", "/v1/events/tickets"}

// do sends a request that must succeed, under an idempotency key.
func (h *history) do(who *stacktest.Client, request string, body any) *stacktest.Response {
	h.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if !slices.ContainsFunc(immediate, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
		path += "?wait=60s"
	}
	response := who.Do(method, path, body, "Idempotency-Key", string(ledger.NewNonce()))
	if response.Status > http.StatusCreated {
		h.t.Fatalf("%s: %d %s", request, response.Status, response.Body)
	}
	return response
}

func (h *history) show(paths ...string) { h.paths = append(h.paths, paths...) }

func (h *history) await(who *stacktest.Client, path, field, want string) {
	h.t.Helper()
	stacktest.Eventually(h.t, fmt.Sprintf("%s of %s is %s", field, path, want), func() bool {
		return who.Get(path).Field(field) == want
	})
}

func (h *history) sign(lifetime time.Duration, contract, action, args string) string {
	return ledger.Sign(ledger.Claims{
		Ledger: h.Admin.Get("/v1/ledger").Field("id"), Sender: "olga", Nonce: ledger.NewNonce(),
		Exp:     float64(time.Now().Add(lifetime).Unix()),
		Actions: []ledger.Action{{Contract: contract, Action: action, Args: jsonx.Raw(args)}},
	}, h.olgasKey).Body
}

func (h *history) accounts() {
	h.olga, h.bob = h.Admin.CreateAccount("olga"), h.Admin.CreateAccount("bob")
	public, private, _ := ed25519.GenerateKey(nil)
	h.olgasKey = private
	h.do(h.olga, "POST /v1/accounts/olga/keys", object{"id": "laptop", "public_key": hex.EncodeToString(public)})
	h.do(h.olga, "POST /v1/accounts/olga/keys", `{"id":"old","read_only":true}`)
	h.do(h.olga, "POST /v1/accounts/olga/keys", `{"id":"new","replaces":"old"}`)
	h.do(h.Admin, "PUT /v1/accounts/olga/roles/contract_developer", `{"until":"2999-01-01T00:00:00Z"}`)
	h.do(h.Admin, "PUT /v1/accounts/bob/roles/admin", nil)
	h.do(h.Admin, "POST /v1/accounts", `{"name":"deputy","roles":["admin"]}`)
	h.MustRun("account", "reset-admin", "deputy", "--keys-dir", h.Dir)
	h.do(h.Admin, "DELETE /v1/accounts/bob/roles/admin", nil)
	h.do(h.olga, "PUT /v1/accounts/olga/data/größe", `{"n":9007199254740993,"text":"<é>\u0000\n"}`)
	gone := h.do(h.olga, "PUT /v1/accounts/olga/data/gone", `1.50`)
	h.do(h.olga, "DELETE /v1/accounts/olga/data/gone", nil)

	h.Admin.CreateToken("USD", "100000", "olga", "bob", "exchange")
	h.do(h.olga, "POST /v1/calls/token/create", `{"symbol":"QUIET","decimals":0,"private":true}`)
	h.do(h.olga, "POST /v1/calls/token/issue", `{"to":"bob","amount":"7","symbol":"QUIET"}`)
	h.used = h.sign(100*365*24*time.Hour, "token", "transfer",
		`{"to":"bob","amount":"12.50","symbol":"USD","memo":"日本"}`)
	signed := h.do(h.bob, "POST /v1/transactions", h.used)
	h.show("/v1/accounts/olga", "/v1/accounts?role=admin", "/v1/accounts/olga/data",
		"/v1/history/sys.accounts/data:olga:gone",
		"/v1/state/sys.accounts/data:olga:gone?at_block="+gone.Field("block_num"),
		"/v1/blocks/"+signed.Field("block_num"))
}

const shopABI = `{"abi":1,"actions":{"do":{"args":{"type":"object"}},"fail":{},"stall":{}},"events":{"sold":{}},
	"notifications":[{"contract":"token","action":"transfer"}]}`

func (h *history) contracts() {
	h.do(h.olga, "POST /v1/contracts",
		object{"name": "tally", "image": unruly.Image(h.t, unruly.SDK).Reference, "init": object{"key": "start"}})
	h.do(h.olga, "PUT /v1/contracts/tally", `{"signed_only":true}`)
	h.do(h.olga, "POST /v1/contracts/tally/disable", nil)
	h.do(h.Admin, "POST /v1/contracts/tally/disable", `{"reason":"it miscounts"}`)

	standin.Create(h.olga, "shop", shopABI)
	standin.Serve(h.t, h.Stack, "shop", func(call standin.Call) {
		switch call.Action {
		case "do":
			call.Send("get", []object{{"key": "absent"}, {"contract": "token", "key": "supply:USD"}})
			call.Send("range", object{"prefix": "item:"})
			call.Send("transaction", ledger.Hash{})
			call.Send("success", call.Args)
		case "fail":
			call.Send("error", call.Args)
		case "transfer":
			call.Send("success", object{"writes": object{"paid": call.Args}})
		}
	})
	h.do(h.olga, "POST /v1/transactions", `{"actions":[
		{"contract":"token","action":"transfer","args":{"to":"shop","amount":"5","symbol":"USD"}},
		{"contract":"shop","action":"do","version":1,"args":{"writes":{"item:é":1e3,"item:b":[]},"events":[{"event":"sold","args":{"n":1}}],"result":"ok",
			"inline":[{"contract":"token","action":"transfer","args":{"to":"bob","amount":"1","symbol":"USD"}}],
			"schedule":[{"name":"soon","at":"2000-01-01T00:00:00Z","contract":"shop","action":"do","args":{"writes":{"rang":true}}},
				{"name":"never","at":"2999-01-01T00:00:00Z","contract":"shop","action":"do"},
				{"name":"late","at":"2999-01-01T00:00:00Z","contract":"shop","action":"do"}]}}]}`)
	h.await(h.olga, "/v1/state/shop/rang", "value", "true")
	h.do(h.olga, "POST /v1/calls/shop/do", `{"deletes":["item:b"],"cancel":["never"]}`)
	h.olga.Call("shop", "fail", `{"kind":"refusal","code":"sold_out","message":"none left"}`).
		Want(http.StatusUnprocessableEntity)
	aborted := h.olga.Call("shop", "fail", `{"kind":"fatal","code":"corrupt"}`).Want(http.StatusFailedDependency)
	h.olga.Call(ledger.AccountsContract, "create", `{"name":"eve"}`).Want(http.StatusForbidden)
	h.show("/v1/contracts?owner=olga", "/v1/contracts/tally/versions", "/v1/contracts/shop", "/v1/state/shop",
		"/v1/state/sys.schedule",
		"/v1/transactions/"+aborted.Field("id"), "/v1/transactions?account=shop")
}

// storage has the executor save what it keeps in memory on a small ledger: the index, and who pays for what.
func (h *history) storage() {
	for range 3 {
		h.do(h.olga, "POST /v1/calls/shop/do", object{"writes": object{"large": strings.Repeat("x", 250_000)}})
	}
	h.do(h.olga, "POST /v1/calls/shop/do", `{"deletes":["large"]}`)
	h.do(h.Admin, "PATCH /v1/quotas/bob", `{"rate":5000}`)
	stacktest.Eventually(h.t, "some of the index is stored", func() bool {
		return h.Admin.Get("/v1/ledger").Field("index.stored") != "0"
	})
}

func (h *history) groups() {
	h.do(h.olga, "POST /v1/groups", `{"name":"deal","members":["bob","admin"]}`)
	h.do(h.olga, "PUT /v1/groups/deal/owners/bob", nil)
	h.do(h.olga, "DELETE /v1/groups/deal/members/admin", nil)
	kept, erased := h.do(h.bob, "POST /v1/groups/deal/items", "price: 4200\r\n"),
		h.do(h.bob, "POST /v1/groups/deal/items", "a passport")
	h.do(h.olga, "DELETE "+erased.Header.Get("Location"), nil)
	h.show("/v1/groups?member=bob", "/v1/groups/deal/items", kept.Header.Get("Location"))
}

func (h *history) locks() {
	for key, ending := range map[string]string{"seat": "commit", "table": "rollback"} {
		h.do(h.olga, "POST /v1/locks/"+key+"/set", `{"value":"taken"}`)
		h.do(h.olga, "POST /v1/locks/"+key+"/"+ending, `{"value":"taken"}`)
	}
	h.do(h.olga, "POST /v1/locks/seat/allow", `{"writer":"bob"}`)
	h.do(h.bob, "POST /v1/locks/seat/get", nil)
	h.do(h.bob, "POST /v1/locks/seat/set", `{"value":"his"}`)
	h.do(h.Admin, "POST /v1/locks/seat/force", `{"reason":"stuck"}`)
	h.do(h.bob, "POST /v1/locks/seat/set", `{"value":"briefly","lease":"10ms"}`)
	h.await(h.olga, "/v1/locks/seat", "state", "UNLOCKED")
	h.do(h.olga, "POST /v1/locks/door/set", `{"value":"shut"}`)
	h.do(h.Admin, "POST /v1/locks/seat/reassign", `{"owner":"bob"}`)

	swap := h.do(h.olga, "POST /v1/coordinations", `{"propose":true,"participants":[
		{"name":"local","contract":"token","changes":[{"from":"olga","to":"bob","amount":"3","symbol":"USD"}]}]}`).
		Field("id")
	h.do(h.olga, "POST /v1/calls/token/hold",
		object{"global_id": swap, "coordinator": "sys", "to": "bob", "amount": "3", "symbol": "USD"})
	h.do(h.olga, "POST /v1/coordinations/"+swap+"/start", nil)
	h.do(h.olga, "POST /v1/coordinations",
		`{"participants":[{"name":"local","changes":[{"key":"order","value":"paid"}]}]}`)
	h.bob.Post("/v1/coordinations?wait=60s",
		`{"participants":[{"name":"local","changes":[{"key":"door","value":"open"}]}]}`).Want(http.StatusConflict)
	h.do(h.olga, "POST /v1/coordinations",
		`{"propose":true,"participants":[{"name":"local","changes":[{"key":"later","value":1}]}]}`)
	h.show("/v1/locks", "/v1/coordinations", "/v1/coordinations/"+swap)
}

func (h *history) subscriptions() {
	receiver := httptest.NewServer(http.NotFoundHandler())
	h.t.Cleanup(receiver.Close)
	// It stays paused, since another program may have the port when the fixture is opened.
	h.do(h.olga, "POST /v1/subscriptions", object{
		"name": "audit", "sink": object{"type": "webhook", "url": receiver.URL, "batch_size": 10}, "paused": true,
		"from_block": 1,
		"filter":     object{"contract": []string{"shop"}, "args": object{"n": "1"}},
	})
	h.do(h.olga, "POST /v1/events/tickets", nil)
	const sales = "/v1/events/messages?contract=shop&type=ApplyTrx"
	h.await(h.olga, sales, "items.4.status", "aborted")
	h.show("/v1/subscriptions", sales, sales+"&limit=1&cursor="+h.olga.Get(sales).Field("items.2.cursor"))
}

func (h *history) trading() {
	h.Admin.CreateToken("GOLD", "1000", "exchange")
	h.do(h.Admin, "POST /v1/calls/exchange/create_market", `{"base":"GOLD","quote":"USD","lot":"0.01","tick":"0.01"}`)
	h.do(h.bob, "POST /v1/calls/token/transfer", `{"to":"exchange","amount":"10000","symbol":"USD"}`)
	h.do(h.olga, "POST /v1/calls/token/transfer", `{"to":"exchange","amount":"1000","symbol":"USD"}`)
	h.do(h.olga, "POST /v1/calls/exchange/grant", `{"agent":"copier"}`)
	follow := h.do(h.olga, "POST /v1/follows", `{"leader":"bob","max_entry_age":"1h"}`).Header.Get("Location")
	h.do(h.Admin, "POST /v1/calls/exchange/place", `{"market":"GOLD/USD","side":"sell","size":"50","price":"100"}`)
	h.do(h.bob, "POST /v1/calls/exchange/place", `{"market":"GOLD/USD","side":"buy","size":"20","price":"100"}`)
	h.await(h.olga, follow+"/journal", "items.0.decision", "copied")
	h.await(h.olga, follow+"/equity", "items.0.mode", "live")
	receiver := httptest.NewServer(http.NotFoundHandler())
	h.t.Cleanup(receiver.Close)
	h.do(h.olga, "PUT "+follow+"/webhook", object{"url": receiver.URL})
	h.show(follow, follow+"/journal", follow+"/journal.csv", "/v1/state/exchange")
}

// validators come and go, so that the ledger can go on without them.
func (h *history) validators() {
	h.MustRun("contract", "update", "token", "--sealed-validators", "*") // it has a private symbol
	running := h.AddValidators("validator-1", "validator-2")
	govern := func(contract, action string, args any) {
		_, err := h.AdminSigner().Execute(h.t.Context(), contract, action, args)
		must(h.t, err)
	}
	setPolicy := func(name string, policy ledger.Policy, validators ...string) {
		govern(ledger.ContractsContract, "update",
			system.UpdateContract{Name: name, Definition: system.Definition{Policy: policy, Validators: validators}})
	}
	setPolicy("token", ledger.PolicyMajorityWithOneOf, "validator-2")
	guarded := h.olga.Post("/v1/calls/token/transfer?wait=60s&until=irreversible",
		`{"to":"bob","amount":"1","symbol":"USD"}`).Want(http.StatusOK)
	setPolicy("token", ledger.PolicyAny)
	setPolicy("exchange", ledger.PolicyAny)
	for _, validator := range running {
		govern(ledger.AccountsContract, "revoke_role", system.Role{Account: validator.Name, Role: ledger.RoleValidator})
	}
	h.show("/v1/blocks/"+guarded.Field("block_num"), "/v1/state/token?prefix=balance:")
}

// leavePending returns the id of a stored transaction that waits for its contract, and will soon have expired.
func (h *history) leavePending() string {
	return h.olga.Post("/v1/transactions?wait=0s", h.sign(20*time.Second, "shop", "stall", "{}")).
		Want(http.StatusAccepted).Field("id")
}
