// Package access_test tries every route of api/openapi.yaml as each kind of caller, and with damaged requests.
package access_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestTableCoversTheSpecification(t *testing.T) {
	routes := specifiedRoutes(t)
	for id, route := range routes {
		if !slices.ContainsFunc(table, func(r rule) bool { return r.operation == id }) {
			t.Errorf("the table does not say who may %s %s (%s)", route.method, route.path, id)
		}
	}
	for _, rule := range table {
		route, found := routes[rule.operation]
		if !found {
			t.Fatalf("the specification has no operation %s", rule.operation)
		}
		if rule.may&stranger != 0 && route.Security == nil {
			t.Errorf("the specification says that %s needs a key", rule.operation)
		}
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, stacktest.Dev(t, settings(t)))
	w.bearers[contractToken] = stacktest.NewClient(t, w.stack.URL, w.bearers[owner]).Post("/v1/debug/shop", nil).
		Want(http.StatusOK).Field("token")
	t.Run("who may do what", w.testAccess)
	t.Run("lists hold only one's own", w.testLists)
	t.Run("a ticket opens the stream alone", w.testTicket)
	t.Run("a bad parameter is named", w.testParameters)
	t.Run("nothing unknown is ignored", w.testUnknown)
	t.Run("damaged requests", w.testMutations)
	w.stack.MustRun("verify")
}

// TestValidatorAndServiceToken has a ledger of its own: a validator changes what an API key may do, and
// dev keeps its services' token to itself.
func TestValidatorAndServiceToken(t *testing.T) {
	t.Parallel()
	token := rand.Text()
	w := newWorld(t, stacktest.Services(t, settings(t), stacktest.WithEnv("INDENTURE_SERVICE_TOKEN="+token)))
	vera := w.stack.Admin.CreateAccount("vera")
	public, _, _ := ed25519.GenerateKey(nil)
	vera.Post("/v1/accounts/vera/keys", `{"public_key":"`+hex.EncodeToString(public)+`"}`).Want(http.StatusCreated)
	w.stack.Admin.Call("token", "issue", `{"to":"vera","amount":"100","symbol":"USD"}`).Want(http.StatusOK)
	w.bearers[validator], w.bearers[service] = vera.Key, token

	// All that the requests need is made first, while that takes no votes.
	var tries []func()
	for _, rule := range table {
		if slices.Contains(devOnly, rule.operation) {
			continue
		}
		for _, who := range []callers{service, validator} {
			request := w.request(t, rule)
			tries = append(tries, func() { w.try(t, rule, who, request) })
		}
	}
	if _, err := w.stack.AdminSigner().Execute(t.Context(), ledger.AccountsContract, "grant_role",
		system.Role{Account: "vera", Role: ledger.RoleValidator}); err != nil {
		t.Fatal(err)
	}
	for _, try := range tries {
		try()
	}
	w.testLists(t)
}

var devOnly = []string{"getMetrics", "startDebugging", "stopDebugging"}

func (w *world) testAccess(t *testing.T) {
	for _, rule := range table {
		// The refused go first. That the same request then succeeds shows that it was refused for who sent it.
		request := w.request(t, rule)
		for _, who := range slices.Sorted(maps.Keys(w.bearers)) {
			if rule.may&who == 0 {
				w.try(t, rule, who, request)
			}
		}
		used := false
		for _, who := range slices.Sorted(maps.Keys(w.bearers)) {
			if rule.may&who == 0 {
				continue
			}
			if used && request.method != http.MethodGet {
				request = w.request(t, rule)
			}
			used = true
			w.try(t, rule, who, request)
		}
	}
}

// try wants a request to succeed or be refused, as its rule says.
func (w *world) try(t *testing.T, rule rule, who callers, r request) {
	t.Helper()
	want := []int{http.StatusForbidden}
	switch {
	case rule.may&who != 0:
		want = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}
	case who&unknown != 0:
		want = []int{http.StatusUnauthorized}
	case strings.HasPrefix(r.path, "/v1/follows/") || strings.HasPrefix(r.path, "/v1/subscriptions/"):
		want = append(want, http.StatusNotFound) // others do not learn that it exists
	}
	if status, body := w.send(t, who, r); !slices.Contains(want, status) {
		t.Errorf("%s as %s: got %d, want %v: %.300s", r, names[who], status, want, body)
	}
}

func (w *world) testLists(t *testing.T) {
	const owners = ownersKeys | expiring
	for path, seers := range map[string]callers{"/v1/subscriptions": owners | admin, "/v1/follows": owners} {
		for who := range w.bearers {
			_, body := w.send(t, who, request{method: http.MethodGet, path: path})
			if sees := strings.Contains(body, `"owner":"olga"`); sees != (seers&who != 0) {
				t.Errorf("%s as %s: %.300s", path, names[who], body)
			}
		}
	}
}

func (w *world) testTicket(t *testing.T) {
	for _, rule := range table {
		if route := w.routes[rule.operation]; route.method != http.MethodGet || rule.may&stranger != 0 {
			continue
		}
		request, want := w.request(t, rule), http.StatusBadRequest // no other route has the parameter
		request.query.Set("ticket", w.bearers[ticket])
		if rule.operation == "streamEvents" {
			want = http.StatusOK
		}
		if rule.operation == "queryCollection" { // any name may be a field's, so it is refused for want of a key
			want = http.StatusUnauthorized
		}
		if status, body := w.send(t, stranger, request); status != want {
			t.Errorf("%s: got %d, want %d: %.300s", request, status, want, body)
		}
	}
}
