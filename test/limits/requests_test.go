package limits_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

func requests(w *world) {
	w.edge(mib, 413, "1048576", func(n int) *stacktest.Response {
		return w.admin.Call("puppet", "echo", []byte(text(n)), "Expect", "100-continue")
	})
	w.edge(64, 400, "64 levels", func(n int) *stacktest.Response { return w.admin.Call("puppet", "echo", nested(n)) })
	w.refused(w.admin.Call("puppet", "echo", strings.Repeat("[", mib)), 400, "depth")
	w.edge(256, 400, "256 actions", func(n int) *stacktest.Response {
		return w.submit(object{"actions": slices.Repeat([]ledger.Action{setData("k", text(3))}, n)})
	})
	for _, path := range []string{"/v1/calls/puppet/echo", "/v1/groups", "/v1/events/tickets", "/v1/coordinations"} {
		w.edge(255, 400, "255 bytes", func(n int) *stacktest.Response {
			body := map[string]string{"/v1/groups": `{"name":"once"}`,
				"/v1/coordinations": `{"participants":[{"name":"local","changes":[{"key":"k","value":1}]}]}`}
			query := "?wait=60s"
			if path == "/v1/events/tickets" {
				query = ""
			}
			return w.admin.Post(path+query, body[path], "Idempotency-Key", path+letters(n-len(path)))
		})
	}
	for _, path := range []string{"/v1/state/puppet", "/v1/blocks", "/v1/accounts", "/v1/locks", "/v1/events/messages",
		"/v1/subscriptions", "/v1/follows"} {
		w.edge(1000, 400, "1000", func(n int) *stacktest.Response {
			return w.admin.Get(fmt.Sprint(path, "?limit=", n))
		})
	}
	w.edge(256, 400, "256", func(n int) *stacktest.Response {
		return w.admin.Get("/v1/events/messages?contract=" + strings.Join(listOf(n, strings.Clone), ","))
	})
}

func setData(key string, value jsonx.Raw) ledger.Action {
	return system.Accounts("set_data", system.Data{Key: key, Value: value})
}

func signedTransactions(w *world) {
	w.edge(256, 400, "nonce", func(n int) *stacktest.Response {
		claims := w.claims(setData("k", text(3)))
		claims.Nonce = ledger.Nonce(letters(n))
		return w.submit(ledger.Sign(claims, w.sid).Body)
	})
	// Base64 takes three bytes at a time, so this edge is found to within four.
	const largest = 2 * mib
	sized := func(n int) string {
		return ledger.Sign(w.claims(ledger.Action{Contract: "puppet", Action: "echo", Args: text(n)}), w.sid).Body
	}
	fits := 3 + (largest-len(sized(3)))/4*3
	w.submit(sized(fits)).Want(http.StatusOK)
	w.refused(w.submit(sized(fits+3)), 400, "2097152")

	w.edge(5000, 413, "5000", func(n int) *stacktest.Response {
		response := w.submit(listOf(n, func(key string) string {
			return ledger.Sign(w.claims(setData(key, text(3))), w.sid).Body
		}))
		if executed := strings.Count(string(response.Body), `"executed"`); response.Status == http.StatusOK &&
			executed != n {
			w.Errorf("%d of %d were executed", executed, n)
		}
		return response
	})
	w.edge(8*mib, 413, "8388608", func(n int) *stacktest.Response {
		line := sized(3)
		return w.submit(line + strings.Repeat("\n", n-len(line)))
	})
}

func records(w *world) {
	put := func(path string, body any) *stacktest.Response {
		return w.admin.Do(http.MethodPut, path+"?wait=60s", body)
	}
	w.edge(64, 400, "64", func(n int) *stacktest.Response {
		return w.admin.Post("/v1/accounts?wait=60s", object{"name": letters(n)})
	})
	w.edge(256, 400, "256", func(n int) *stacktest.Response { return put("/v1/accounts/admin/data/"+letters(n), "1") })
	w.edge(64*kib, 413, "65536", func(n int) *stacktest.Response { return put("/v1/accounts/admin/data/k", text(n)) })
	w.edge(32, 409, "32", func(n int) *stacktest.Response {
		keys := listOf(n, func(secret string) ledger.Credential { return ledger.APIKeyCredential(secret) })
		return w.admin.Call(ledger.AccountsContract, "create",
			system.CreateAccount{Name: fmt.Sprint("keys", n), Keys: keys})
	})

	w.edge(480, 400, "480", func(n int) *stacktest.Response {
		return w.admin.Post("/v1/locks/"+letters(n)+"/set?wait=60s", `{"value":1}`)
	})
	w.edge(100*kib, 400, "102400", func(n int) *stacktest.Response {
		return w.admin.Post(fmt.Sprintf("/v1/locks/large%d/set?wait=60s", n), object{"value": text(n)})
	})
	w.edge(365*24, 400, "lease", func(n int) *stacktest.Response {
		return w.admin.Post(fmt.Sprintf("/v1/locks/long%d/set?wait=60s", n),
			object{"value": 1, "lease": fmt.Sprint(n, "h")})
	})
	w.edge(1000, 400, "1000", func(n int) *stacktest.Response {
		changes := listOf(n, func(key string) object { return object{"key": fmt.Sprint(n, key), "value": 1} })
		return w.admin.Call(ledger.LocksContract, "prepare", object{"global_id": fmt.Sprint(n), "changes": changes})
	})
}

func abis(w *world) {
	made := 0
	create := func(member string, value any) *stacktest.Response {
		made++
		definition := standin.Definition(string(jsonx.MustMarshal(object{"abi": 1, member: value})))
		return w.admin.Call(ledger.ContractsContract, "create",
			system.CreateContract{Name: fmt.Sprint("c", made), Definition: definition})
	}
	w.edge(128*kib, 400, "131072", func(n int) *stacktest.Response {
		return create("description", text(n-len(`{"abi":1,"description":}`)))
	})
	for _, member := range []string{"actions", "events"} {
		w.edge(256, 400, "256", func(n int) *stacktest.Response { return create(member, objectOf(n, object{})) })
	}
	w.edge(64, 400, "64", func(n int) *stacktest.Response {
		return create("notifications",
			listOf(n, func(name string) object { return object{"contract": name, "action": "a"} }))
	})
	w.edge(64, 400, "64", func(n int) *stacktest.Response {
		return create("actions", object{"a": object{"reads": listOf(n, strings.Clone)}})
	})
}

// schemaCost calls an action whose schema doubles its work with each level of the args.
func schemaCost(w *world) {
	w.admin.Call("puppet", "costly", nested(15)).Want(http.StatusOK)
	for _, depth := range []int{18, 64} {
		w.refused(w.admin.Call("puppet", "costly", nested(depth)), 400, "500000 steps")
	}
}
