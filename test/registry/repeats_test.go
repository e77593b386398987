package registry_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// lateRepeats sends requests again once the registry would refuse them as new ones.
func lateRepeats(w *world) {
	owner, member := w.developer("rita"), w.admin.CreateAccount("remy")
	owner.Post("/v1/groups", `{"name":"again","members":["remy"]}`).Want(http.StatusCreated)
	repeats := func(
		client *stacktest.Client, method, path string, body any, key string,
	) (check func(status int, code string)) {
		first := client.Do(method, path+"?wait=60s", body, "Idempotency-Key", key)
		return func(status int, code string) {
			w.Helper()
			head := w.admin.Get("/v1/ledger").Field("head.id")
			again := client.Do(method, path, body, "Idempotency-Key", key)
			id := first.Field("transaction_id") + first.Field("id")
			if id == "" || again.Field("transaction_id")+again.Field("id") != id || again.Status != first.Status ||
				again.Header.Get("Idempotent-Replayed") != "true" {
				w.Errorf("%s was %d %s\nand is now %d %s", key, first.Status, first.Body, again.Status, again.Body)
			}
			w.refused(client.Do(method, path, body, "Idempotency-Key", "unused"), status, code)
			w.has(w.admin.Get("/v1/ledger"), "head.id", head)
		}
	}

	repeatsInOtherWords(w, owner)

	created := repeats(owner, http.MethodPost, "/v1/contracts", absent("repeated", `{"abi":1}`), "create")
	taken := repeats(owner, http.MethodPost, "/v1/contracts", absent("admin", `{"abi":1}`), "refused")
	updated := repeats(owner, http.MethodPut, "/v1/contracts/repeated", `{"signed_only":true}`, "update")
	w.admin.Do(http.MethodDelete, "/v1/accounts/rita/roles/contract_developer", nil).Want(http.StatusOK)
	for _, check := range []func(int, string){created, taken, updated} {
		check(http.StatusForbidden, "missing_role")
	}

	added := repeats(member, http.MethodPost, "/v1/groups/again/items", "a draft", "add")
	item := "/v1/groups/again/items/" + owner.Get("/v1/groups/again/items").Field("items.0.hash")
	owner.Do(http.MethodDelete, item, nil).Want(http.StatusOK)
	repeat := member.Post("/v1/groups/again/items", "a draft", "Idempotency-Key", "add").Want(http.StatusCreated)
	var copies int
	w.must(w.database().QueryRow(w.Context(),
		`SELECT count(*) FROM registry.payloads WHERE group_name = 'again'`).Scan(&copies))
	if repeat.Header.Get("Location") != item || copies != 0 {
		w.Errorf("a repeat after erasure gave %v, and left %d copies", repeat.Header, copies)
	}
	owner.Do(http.MethodDelete, "/v1/groups/again/members/remy", nil).Want(http.StatusOK)
	added(http.StatusForbidden, "not_member")
	w.refused(owner.Get(item), http.StatusGone, "item_erased")
}

func repeatsInOtherWords(w *world, client *stacktest.Client) {
	create := func(body, key string) *stacktest.Response {
		return client.Post("/v1/groups?wait=60s", body, "Idempotency-Key", key)
	}
	id := create(`{"name":"words","members":["remy"]}`, "words").Want(http.StatusCreated).Field("transaction_id")
	w.has(create(`{"members":["remy"],"name":"words"}`, "words").Want(http.StatusCreated), "transaction_id", id)
	w.refused(create(`{"name":"other"}`, "words"), http.StatusUnprocessableEntity, "idempotency_key_reused", id)

	// This is how the registry of release 1 submitted a request.
	const body = `{"name":"old","members":["remy"]}`
	fingerprint := fmt.Sprintf("%x", sha256.Sum256([]byte("indenture/registry/v1\nPOST \"/v1/groups\"\n"+body)))
	actions := object{"actions": []any{system.Groups("create", system.CreateGroup{Name: "old",
		Members: []string{"remy"}})}}
	id = client.Post("/v1/transactions?wait=60s", actions, "Idempotency-Key", "old", "Idempotency-Fingerprint",
		fingerprint).Field("id")
	w.has(create(body, "old").Want(http.StatusCreated), "transaction_id", id)
}
