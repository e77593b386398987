//go:build full

package release_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/standin"
)

// These chapters of the history use what release 2 added.

func (h *history) move() {
	backup := filepath.Join(h.t.TempDir(), "backup.tar")
	h.Dev.Stop()
	h.MustRun("backup", backup, "--move", "--no-images", "--data", h.Dir)
	must(h.t, os.RemoveAll(h.Dir))
	h.MustRun("restore", backup, "--no-images", "--data", h.Dir)
	h.Dev.Start(h.t).AwaitReady()
	h.show("/v1/state/sys.ledger?prefix=resumed:")
}

func (h *history) limitedKeys() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(h.t, err)
	public, err := key.PublicKey.Bytes()
	must(h.t, err)
	h.do(h.bob, "POST /v1/accounts/bob/keys", object{
		"id": "till", "public_key": hex.EncodeToString(public), "expires": "2999-01-01T00:00:00Z",
		"scope": []string{"token/transfer"},
	})
	private, err := ledger.SignWith(ledger.Claims{
		Ledger: h.Admin.Get("/v1/ledger").Field("id"), Sender: "bob", Nonce: ledger.NewNonce(),
		Exp: float64(time.Now().Add(time.Hour).Unix()),
		Actions: []ledger.Action{
			{Contract: "token", Action: "transfer", Args: jsonx.Raw(`{"to":"olga","amount":"2","symbol":"QUIET"}`)},
		},
	}, key)
	must(h.t, err)
	paid := h.do(h.bob, "POST /v1/transactions", private.Body).Field("id")
	h.MustRun("account", "create", "ada", "--oidc-issuer", "https://login.example", "--oidc-subject", "248289761001")
	h.show("/v1/accounts/bob", "/v1/accounts/ada", "/v1/transactions/"+paid)
}

func (h *history) organisations() {
	h.MustRun("organisation", "create", "acme")
	h.MustRun("account", "create", "acme.ann", "--organisation", "acme")
	h.MustRun("organisation", "grant", "acme.ann", "approver", "--until", "2999-01-01")
	h.MustRun("organisation", "add-member", "acme", "olga")
	h.show("/v1/organisations/acme", "/v1/organisations/acme/members", "/v1/viewers/olga")
}

func (h *history) proposals() {
	h.do(h.Admin, "POST /v1/accounts", `{"name":"treasury","control":{"threshold":2,"accounts":["olga","bob"]}}`)
	propose := func(symbol string) string {
		h.do(h.olga, "POST /v1/calls/token/transfer", object{"to": "treasury", "amount": "1", "symbol": symbol})
		return "/v1/proposals/" + h.do(h.olga, "POST /v1/proposals", object{
			"account": "treasury", "description": "for " + symbol,
			"actions": []object{{
				"contract": "token", "action": "transfer", "args": object{"to": "bob", "amount": "1", "symbol": symbol},
			}},
		}).Field("id")
	}
	public, private, cancelled := propose("USD"), propose("QUIET"), propose("USD")
	h.do(h.bob, "POST "+public+"/approve", nil)
	h.do(h.bob, "POST "+private+"/approve", nil)
	h.do(h.olga, "POST "+cancelled+"/cancel", nil)
	propose("USD") // it stays open until it expires, so no answer about it lasts
	h.MustRun("contract", "offer", "tally", "treasury", "--api-key", h.olga.Key)
	h.show("/v1/accounts/treasury", public, private, cancelled)
}

func (h *history) collections() {
	h.Deploy("examples/invoices", "--name", "invoices")
	h.do(h.olga, "POST /v1/calls/invoices/issue", `{"number":"1","amount":"12500.50","due":"2020-01-31T00:00:00Z"}`)
	h.do(h.olga, "POST /v1/calls/invoices/issue", `{"number":"2","amount":"80","due":"2999-01-31T09:30:00Z"}`)

	const fields = `"notes":{"prefix":"note:","fields":{"by":"text","at":"time"}`
	standin.Create(h.olga, "notes", `{"abi":1,"actions":{"do":{}},"collections":{`+fields+`}}}`)
	standin.Serve(h.t, h.Stack, "notes", func(call standin.Call) {
		if call.Action == "date" {
			call.Args = jsonx.Raw(`{"writes":{"note:1":{"by":"é","at":"2026-01-01"}},"result":{"next":null,"count":1}}`)
		}
		call.Send("success", call.Args)
	})
	h.do(h.olga, "POST /v1/calls/notes/do", `{"writes":{"note:1":{"by":"é"},"note:2":{"by":"b"}}}`)
	h.do(h.olga, "POST /v1/calls/sys.contracts/update", object{"name": "notes", "migrate": "date", "abi": jsonx.Raw(
		`{"abi":1,"actions":{"do":{},"date":{"migration":true}},"collections":{` + fields + `,"indexes":[["by","at"]]}}}`)})
	h.MustRun("contract", "progress", "notes", "--wait")
	h.show("/v1/progress/notes", "/v1/collections/notes/notes?order=by.desc",
		"/v1/collections/invoices/invoices?amount=gt.10000", "/v1/collections/token/balances?symbol=eq.QUIET")
}

func (h *history) sealedParts() {
	// The admin debugs this contract, and makes the export, which must have every part.
	h.do(h.Admin, "PUT /v1/accounts/admin/roles/auditor", nil)
	standin.Create(h.olga, "vault", `{"abi":1,"private":true,"actions":{"do":{},"fail":{}},"events":{"kept":{}}}`)
	standin.Serve(h.t, h.Stack, "vault", func(call standin.Call) {
		call.Send(map[string]string{"do": "success", "fail": "error"}[call.Action], call.Args)
	})
	kept := h.do(h.olga, "POST /v1/calls/vault/do", `{"writes":{"price":4200,"rate":"1.5","contact":"Zoë"},
		"audiences":{"price":["acme/approver","group:deal"],"rate":"public"},"events":[{"event":"kept"}],"result":"ok",
		"schedule":[{"name":"late","at":"2999-01-01T00:00:00Z","contract":"vault","action":"do"}]}`).Field("id")
	h.do(h.olga, "POST /v1/calls/vault/do", `{"writes":{"price":4300},"audiences":{"price":["acme"]}}`)
	h.do(h.olga, "POST /v1/calls/vault/do", `{"deletes":["contact"]}`)
	refused := h.olga.Call("vault", "fail", `{"kind":"refusal","code":"too_low","message":"under 4,000"}`).
		Want(http.StatusUnprocessableEntity).Field("id")
	h.MustRun("erase", "vault", "contact", "--api-key", h.olga.Key)
	h.show("/v1/state/vault", "/v1/history/vault/price", "/v1/transactions/"+kept, "/v1/transactions/"+refused,
		"/v1/state/sys.erasure")
}

func (h *history) waves() {
	h.Deploy("internal/testkit/wavescontract/cmd", "--name", "counter", "--protocol", "waves", "--scratch",
		"--system-token", "USD")
	text := func(key, value string) object { return object{"key": key, "type": "string", "value": value} }
	added := h.do(h.olga, "POST /v1/calls/counter/call", object{
		"params":   []object{text("action", "add"), text("key", "n")},
		"payments": []object{{"symbol": "USD", "amount": "1.25"}},
	}).Field("id")
	h.do(h.olga, "POST /v1/calls/counter/call",
		[]object{text("action", "put"), {"key": "bytes", "type": "binary", "value": "base64:AP8="}})
	h.show("/v1/contracts/counter", "/v1/state/counter", "/v1/transactions/"+added)
}

func (h *history) executorKey() {
	h.MustRun("executor-key", "replace")
	h.show("/v1/state/sys.accounts/executor_keys")
}
