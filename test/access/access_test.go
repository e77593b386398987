// Package access_test tries every route of api/openapi.yaml as each kind of caller, and with damaged requests.
package access_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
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
	w := newWorld(t)
	t.Run("who may do what", w.testAccess)
	t.Run("lists hold only one's own", w.testLists)
	t.Run("a ticket opens the stream alone", w.testTicket)
	t.Run("damaged requests", w.testMutations)
	w.stack.MustRun("verify")
}

func (w *world) testAccess(t *testing.T) {
	for _, rule := range table {
		// The refused go first. That the same request then succeeds shows that it was refused for who sent it.
		request := w.request(t, rule)
		for _, who := range slices.Sorted(maps.Keys(w.bearers)) {
			if rule.may&who != 0 {
				continue
			}
			want := []int{http.StatusForbidden}
			if who&unknown != 0 {
				want = []int{http.StatusUnauthorized}
			} else if strings.HasPrefix(request.path, "/v1/follows/") || strings.HasPrefix(request.path, "/v1/subscriptions/") {
				want = append(want, http.StatusNotFound) // others do not learn that it exists
			}
			if status, body := w.send(t, who, request); !slices.Contains(want, status) {
				t.Errorf("%s as %s: got %d, want %v: %.300s", request, names[who], status, want, body)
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
			if status, body := w.send(t, who, request); status >= http.StatusMultipleChoices {
				t.Errorf("%s as %s: got %d: %.300s", request, names[who], status, body)
			}
		}
	}
}

func (w *world) testLists(t *testing.T) {
	for path, seers := range map[string]callers{"/v1/subscriptions": ownersKeys | admin, "/v1/follows": ownersKeys} {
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
		if route := w.routes[rule.operation]; route.method != http.MethodGet || rule.may == anybody {
			continue
		}
		request, want := w.request(t, rule), http.StatusUnauthorized
		request.query.Set("ticket", w.bearers[ticket])
		if rule.operation == "streamEvents" {
			want = http.StatusOK
		}
		if status, body := w.send(t, stranger, request); status != want {
			t.Errorf("%s: got %d, want %d: %.300s", request, status, want, body)
		}
	}
}
