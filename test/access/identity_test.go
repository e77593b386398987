package access_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

func (w *world) addLimitedKeys(t *testing.T, olga *stacktest.Client) {
	add := func(limits map[string]any) string {
		return olga.Post("/v1/accounts/olga/keys", limits).Field("api_key")
	}
	w.bearers[scoped] = add(map[string]any{"scope": []string{"token/transfer"}})
	w.bearers[expiring] = add(map[string]any{"expires": time.Now().AddDate(1, 0, 0)})
	// On a busy machine a short life can be over before the key is added.
	for life := 200 * time.Millisecond; w.bearers[expired] == "" && life < stacktest.Patience; life *= 2 {
		w.bearers[expired] = add(map[string]any{"expires": time.Now().Add(life)})
	}
	if w.bearers[expired] == "" {
		t.Fatal("no expiring key could be added")
	}
	stacktest.Eventually(t, "the key expires", func() bool {
		return stacktest.NewClient(t, w.stack.URL, w.bearers[expired]).Get("/v1/whoami").Status ==
			http.StatusUnauthorized
	})
}

// addSharedControl makes acme, which ann runs, and fund, which olga and carl control and which owns joint.
func (w *world) addSharedControl(olga *stacktest.Client) {
	root := w.stack.Admin
	root.Post("/v1/organisations", `{"name":"acme"}`).Want(http.StatusCreated)
	w.bearers[orgAdmin] = root.Post("/v1/accounts", `{"name":"ann","organisation":"acme","organisation_roles":["admin"]}`).
		Want(http.StatusCreated).Field("api_key")
	carl := root.CreateAccount("carl")
	w.bearers[controller] = carl.Key
	root.Post("/v1/accounts",
		`{"name":"fund","roles":["contract_developer"],"control":{"threshold":2,"accounts":["olga","carl"]}}`).
		Want(http.StatusCreated)
	for _, holder := range []string{"ann", "carl", "fund"} {
		root.Call("token", "issue", `{"to":"`+holder+`","amount":"1000","symbol":"USD"}`).Want(http.StatusOK)
	}
	standin.Create(olga, "joint", `{"abi":1}`)
	olga.Do(http.MethodPut, "/v1/contracts/joint/offer", `{"to":"fund"}`).Want(http.StatusOK)
	id := olga.Post("/v1/proposals",
		`{"account":"fund","actions":[{"contract":"sys.contracts","action":"accept","args":{"name":"joint"}}]}`).
		Want(http.StatusCreated).Field("id")
	carl.Post("/v1/proposals/"+id+"/approve", nil).Want(http.StatusOK)
}
