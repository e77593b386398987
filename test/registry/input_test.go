package registry_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// besideGoodCalls fails the test if a caller who shares blocks with the bad input suffers from it.
func (w *world) besideGoodCalls(symbol string) (stop func()) {
	w.admin.CreateToken(symbol, "1")
	var caller sync.WaitGroup
	done := make(chan struct{})
	caller.Go(func() {
		for {
			response, err := w.admin.Try(http.MethodPost, "/v1/calls/token/issue?wait=60s",
				object{"to": "admin", "amount": "1", "symbol": symbol})
			if err != nil || response.Status != http.StatusOK {
				w.Errorf("a good call: %v %+v", err, response)
				return
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	return func() {
		close(done)
		caller.Wait()
	}
}

func badCalls(w *world) {
	defer w.besideGoodCalls("BAD")()
	const transfer, setData = "/v1/calls/token/transfer", "/v1/calls/sys.accounts/set_data"
	caller := w.admin.CreateAccount("clumsy")
	for _, bad := range []struct {
		path, body  string
		status      int
		code, cause string
	}{
		{transfer, `{"to":"admin",`, 400, "malformed_json", "JSON"},
		{transfer, `to=admin&amount=1`, 400, "malformed_json", "JSON"},
		{transfer, `{"to":"admin","to":"bob"}`, 400, "malformed_json", "to"},
		{transfer, strings.Repeat("[", 100) + strings.Repeat("]", 100), 400, "malformed_json", "nested"},
		{transfer, `{"to":"admin","symbol":"BAD"}`, 400, "invalid_args", "amount"},
		{transfer, `{"to":"admin","symbol":"BAD","amount":1}`, 400, "invalid_args", "amount"},
		{transfer, `{"to":"admin","symbol":"BAD","amount":"1"}`, 422, "insufficient_funds", "clumsy"},
		{transfer, `{"memo":"` + strings.Repeat("m", httpx.MaxBodyBytes) + `"}`, 413, "body_too_large", "1048576"},
		{"/v1/calls/nothing/transfer", `{}`, 404, "unknown_contract", "nothing"},
		{"/v1/calls/token/steal", `{}`, 404, "unknown_action", "transfer"},
		{"/v1/calls/sys.accounts/create", `{"name":"x"}`, 403, "missing_role", "admin"},
		{setData, `{"key":"a\u0000b","value":1}`, 400, "invalid_key", "NUL"},
		{setData, "{\"key\":\"a\x00b\",\"value\":1}", 400, "malformed_json", "JSON"},
		{setData, "{\"key\":\"caf\xe9\",\"value\":1}", 400, "malformed_json", "UTF-8"},
		{setData, `{"key":"\ud800","value":1}`, 400, "malformed_json", "surrogate"},
		{"/v1/calls/token/a%00b", `{}`, 400, "invalid_request", "NUL"},
		{"/v1/calls/caf%E9/a", `{}`, 400, "invalid_request", "UTF-8"},
	} {
		w.refused(caller.Post(bad.path+"?wait=60s", bad.body, "Expect", "100-continue"), bad.status, bad.code,
			bad.cause)
	}
	w.refused(caller.Get("/v1/state/token/a%00b"), http.StatusBadRequest, "invalid_request", "NUL")
	w.refused(caller.Get("/v1/state/token?prefix=caf%E9"), http.StatusBadRequest, "invalid_request", "UTF-8")
	w.refused(w.as(caller.Key+"0").Call("token", "transfer", nil), http.StatusUnauthorized, "unauthenticated")

	// Postgres refuses NUL in text and in jsonb, but in a value it is only data.
	w.has(caller.Post(setData, `{"key":"k","value":"a\u0000b"}`), "status", "executed")
	w.has(caller.Get("/v1/accounts/clumsy/data/k"), "value", "a\x00b")
	w.lists(caller, "/v1/accounts?q=clumsy", "name", "clumsy")
}

// earlyRefusals sends as Python's urllib does, which reads nothing until it has written everything.
func earlyRefusals(w *world) {
	body := make([]byte, 32<<20)
	for address, status := range map[string]int{
		w.stack.URL + "/v1/calls/token/transfer":          http.StatusRequestEntityTooLarge,
		w.stack.Executor.URL + "/v1/calls/token/transfer": http.StatusRequestEntityTooLarge,
		w.stack.URL + "/v1/groups/none/items":             http.StatusNotFound,
	} {
		request, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
		w.must(err)
		request.Header.Set("Authorization", "Bearer "+w.admin.Key)
		conn, err := net.Dial("tcp", request.Host)
		w.must(err)
		w.must(request.Write(conn))
		response, err := http.ReadResponse(bufio.NewReader(conn), request)
		w.must(errors.Join(err, conn.Close()))
		if response.StatusCode != status {
			w.Errorf("%s answered %s", address, response.Status)
		}
	}
}

func badSignatures(w *world) {
	defer w.besideGoodCalls("SIG")()
	key := w.signer("sid")
	other, _ := w.newKey()
	with := func(change func(*ledger.Claims)) ledger.Claims {
		claims := w.claims("sid", setData)
		change(&claims)
		return claims
	}
	w.refused(w.submit(w.claims("sid", setData), other), http.StatusUnauthorized, "invalid_signature", "sid")
	w.refused(w.submit(w.claims("admin", setData), key), http.StatusUnauthorized, "invalid_signature")
	w.refused(w.submit(with(func(c *ledger.Claims) { c.Exp = float64(time.Now().Add(-time.Minute).Unix()) }), key),
		http.StatusBadRequest, "expired", "exp")
	w.refused(w.submit(with(func(c *ledger.Claims) { c.Ledger = "another" }), key), http.StatusBadRequest,
		"wrong_ledger", "ledger")
	w.refused(w.as("").Post("/v1/transactions", ledger.Vouch(w.claims("admin", setData)).Body), http.StatusUnauthorized,
		"invalid_signature")
	w.refused(w.as("").Post("/v1/transactions", "not.a.jws"), http.StatusBadRequest, "malformed_transaction", "JWS")

	claims := w.claims("sid", setData)
	first := w.has(w.submit(claims, key), "status", "executed")
	w.refused(w.submit(claims, key), http.StatusConflict, "nonce_used", "replay")
	w.refused(w.submit(with(func(c *ledger.Claims) { c.Nonce, c.Exp = claims.Nonce, claims.Exp+1 }), key),
		http.StatusConflict, "nonce_used", "nonce")
	w.lists(w.admin, "/v1/transactions?account=sid", "id", first.Field("id"))
}

// badRequests gives every route of the registry each kind of nonsense, in its path, query and body.
func badRequests(w *world) {
	specification, err := stacktest.Specification()
	w.must(err)
	caller := w.developer("fuzz")
	caller.Post("/v1/groups", `{"name":"fuzz"}`).Want(http.StatusCreated)
	caller.Post("/v1/contracts", absent("fuzzed", `{"abi":1}`)).Want(http.StatusCreated)
	long, parameter := strings.Repeat("x", 3000), regexp.MustCompile(`\{\w+\}`)
	survives := func(method, path, body string) {
		if response := caller.Do(method, path, body); response.Status >= http.StatusInternalServerError {
			w.Errorf("%s %.100s %.100s: %s", method, path, body, response.Body)
		}
	}
	for route, item := range specification.Paths.Map() {
		collection, _, _ := strings.Cut(strings.TrimPrefix(route, "/v1/"), "/")
		name := map[string]string{"accounts": "fuzz", "contracts": "fuzzed", "groups": "fuzz"}[collection]
		if name == "" {
			continue
		}
		for method := range item.Operations() {
			named := strings.Replace(route, "{name}", name, 1)
			for _, text := range []string{"%C3%A9", "a%2Fb", "%2E%2E", "%20", "-1", "99999999999999999999", long} {
				survives(method, parameter.ReplaceAllLiteralString(route, text), "")
				survives(method, parameter.ReplaceAllLiteralString(named, text), "1")
			}
			path := parameter.ReplaceAllLiteralString(named, "1")
			if method == http.MethodGet {
				for _, query := range []string{"limit=0", "limit=x", "version=-1", "cursor=%C3%A9", "cursor=" + long,
					"prefix=" + long, "q=%5C&role=%22&owner=%27&member=%7B"} {
					survives(method, path+"?"+query, "")
				}
				continue
			}
			for _, body := range []string{"{", "[]", "null", `{"name":1}`, `{"name":"\u0000"}`,
				`{"name":"a","members":[null],"owners":["\u0000"]}`, `{"id":"\u0000"}`, `{"validators":["\u0000"]}`} {
				survives(method, path, body)
			}
			survives(method, path+"?wait=soon", "{}")
		}
	}
	w.refused(w.admin.Post("/v1/accounts", `{"name":"Alice"}`), http.StatusBadRequest, "invalid_name", "lower-case")
	w.refused(w.admin.Post("/v1/accounts", `{"name":"a","role":"admin"}`), http.StatusBadRequest, "invalid_request",
		`unknown member "/role"`)
	w.lists(caller, "/v1/accounts?q=fuzz", "name", "fuzz")
}

func savedBodies(w *world) {
	const clean = "{\n\t\"key\": \"größe\",\n\t\"value\": [\"日本\", 9007199254740993]\n}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	w.must(err)
	for i, body := range []string{clean, strings.ReplaceAll(clean, "\n", "\r\n"), "\uFEFF" + clean, utf16} {
		// The type is what curl -d sends.
		receipt := w.admin.Call("sys.accounts", "set_data", body, "Content-Type", "application/x-www-form-urlencoded")
		w.has(receipt, "actions.0.args", `{"key":"größe","value":["日本",9007199254740993]}`)
		w.has(w.admin.Do(http.MethodPut, fmt.Sprint("/v1/accounts/admin/data/saved", i), body), "value",
			receipt.Field("actions.0.args"))
	}
}
