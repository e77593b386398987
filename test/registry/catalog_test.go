package registry_test

import (
	"fmt"
	"net/http"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func ownWrites(w *world) {
	for i := range 20 {
		name := fmt.Sprintf("own-%02d", i)
		created := w.admin.CreateAccount(name)
		w.lists(created.At(w.replica.URL), "/v1/accounts?q="+name, "name", name)
		created.Call("sys.groups", "create", object{"name": name}).Want(http.StatusOK)
		w.lists(created, "/v1/groups?member="+name, "name", name)
	}
}

func search(w *world) {
	names := []string{"find-b", "find.a", "find1", "find_a", "finda"}
	for _, name := range names {
		w.admin.CreateAccount(name)
	}
	w.lists(w.admin, "/v1/accounts?limit=2&q=FIND", "name", names...)
	w.lists(w.admin, "/v1/accounts?q=d_", "name", "find_a")
	w.lists(w.admin, "/v1/accounts?q=%25", "name")
	w.lists(w.admin, "/v1/accounts?q=sys", "name")

	w.developer("finder").Post("/v1/contracts", absent("found", `{"abi":1}`)).Want(http.StatusCreated)
	w.lists(w.admin, "/v1/contracts?owner=finder&policy=any&disabled=false", "name", "found")
	w.lists(w.admin, "/v1/contracts?owner=finder&policy=majority", "name")
	w.refused(w.admin.Get("/v1/contracts?policy=ANY"), http.StatusBadRequest, "invalid_policy", "majority")
	w.refused(w.admin.Get("/v1/accounts?role=developer"), http.StatusBadRequest, "unknown_role", "contract_developer")
}

func rebuild(w *world) {
	w.admin.Post("/v1/groups", `{"name":"rebuilt"}`).Want(http.StatusCreated)
	lists := func(client *stacktest.Client) (all string) {
		for _, kind := range []string{"accounts", "contracts", "groups"} {
			all += string(client.Get("/v1/" + kind + "?limit=1000").Want(http.StatusOK).Body)
		}
		return all
	}
	before := lists(w.admin)
	for _, damage := range []string{
		`UPDATE registry.records SET name = name || '-damaged'; DELETE FROM registry.progress`,
		// As after the ledger was restored from a backup, and went another way.
		`TRUNCATE registry.records; UPDATE registry.progress SET block_id = 'another', block_num = 1`,
	} {
		w.execute(damage)
		if lists(w.admin) != before || lists(w.admin.At(w.replica.URL)) != before {
			w.Errorf("after %s the lists are\n%.2000s", damage, lists(w.admin))
		}
	}
}
