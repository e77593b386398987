package locks

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// warehouse is an HTTP participant that has two of everything.
type warehouse struct{ states sync.Map }

func (h *warehouse) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.URL.Path == "/2pc/prepare" && stacktest.Field(body, "changes.reserve") != "2" {
		http.Error(w, `{"code":"out_of_stock","detail":"there are two"}`, http.StatusConflict)
		return
	}
	h.states.Store(stacktest.Field(body, "global_id"), r.URL.Path)
}

func testService(t *testing.T, p *pair) {
	alice, east := p.atWest(t, "alice"), p.atEast(t, "alice")
	const request = `{"timeout": "60s", "participants": [
		{"name": "local",     "changes": [{"key": "order-7", "value": "paid"}]},
		{"name": "east",      "changes": [{"key": "order-7", "value": "invoiced"}]},
		{"name": "warehouse", "changes": {"sku": "A-1", "reserve": 2}}]}`
	refusal := alice.Post("/v1/coordinations?wait=60s", strings.Replace(request, ": 2", ": 3", 1))
	refused(t, refusal, 409, "rolled_back")
	equal(t, "its reason", refusal.Field("coordination.participants.2.reason.code"), "out_of_stock")
	equal(t, "the keys", show(alice, "order-7")+", "+show(east, "order-7"), "absent, absent")
	for reader, wanted := range map[string]bool{"alice": true, "admin": true, "bob": false} {
		client := p.atWest(t, reader)
		one := client.Get("/v1/coordinations/" + refusal.Field("coordination.id")).Want(200)
		equal(t, "the local change, for "+reader, one.Field("participants.0.changes.0.value"), "paid")
		for _, secret := range []string{"invoiced", "A-1", "there are two"} {
			equal(t, reader+" reads "+secret, strings.Contains(string(one.Body), secret), wanted)
		}
		listed := client.Get("/v1/coordinations?requester=alice").Want(200)
		equal(t, reader+" lists the answer", strings.Contains(string(listed.Body), "there are two"), wanted)
	}

	last, _ := p.warehouse.states.Load(alice.Post("/v1/coordinations?wait=60s", request).Want(200).Field("id"))
	equal(t, "the warehouse's last message", last, "/2pc/commit")
	equal(t, "the keys", show(alice, "order-7")+", "+show(east, "order-7"),
		"UNLOCKED paid null, UNLOCKED invoiced null")
}
