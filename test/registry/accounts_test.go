package registry_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

var setData = system.Accounts("set_data", system.Data{Key: "k", Value: jsonx.Raw("1")})

func accounts(w *world) {
	created := w.has(w.admin.Post("/v1/accounts", `{"name":"alice"}`, "Idempotency-Key", "a").Want(http.StatusCreated),
		"name", "alice", "roles", "[]")
	key := created.Field("api_key")
	alice := w.as(key)
	w.has(alice.Get(created.Header.Get("Location")), "keys.0.type", "api_key", "api_key", "", "block_num",
		created.Field("block_num"))

	again := w.admin.Post("/v1/accounts", `{ "name": "alice" }`, "Idempotency-Key", "a").Want(http.StatusCreated)
	w.has(again, "api_key", "", "transaction_id", created.Field("transaction_id"))
	w.admin.Post("/v1/accounts", `{"name":"other"}`, "Idempotency-Key", "a").Want(http.StatusUnprocessableEntity)

	w.refused(w.admin.Post("/v1/accounts", `{"name":"alice"}`), http.StatusConflict, "name_taken")
	w.refused(w.admin.Post("/v1/accounts", `{"name":"token"}`), http.StatusConflict, "name_taken", "contract")
	w.refused(alice.Post("/v1/accounts", `{"name":"mallory"}`), http.StatusForbidden, "missing_role", "admin")
	w.refused(alice.Get("/v1/accounts/mallory"), http.StatusNotFound, "unknown_account")
	w.refused(w.as("").Get("/v1/accounts/alice"), http.StatusUnauthorized, "unauthenticated")

	transaction := alice.Get("/v1/transactions/" + created.Field("transaction_id")).Want(http.StatusOK)
	sent, err := ledger.ParseTransaction(transaction.Field("transaction"))
	w.must(err)
	if kept := string(transaction.Body) + string(sent.Actions[0].Args) + w.stack.Registry.Log() +
		w.stack.Executor.Log(); strings.Contains(kept, key[len(key)-32:]) {
		w.Error("the API key is on the ledger or in a log")
	}
}

func keys(w *world) {
	const path = "/v1/accounts/kim/keys"
	old := w.admin.CreateAccount("kim")
	oldID := old.Get("/v1/whoami").Field("key_id")

	reader := w.as(old.Post(path, `{"read_only":true,"id":"screen"}`).Want(http.StatusCreated).Field("api_key"))
	reader.Get("/v1/accounts").Want(http.StatusOK)
	w.refused(reader.Post(path, nil), http.StatusForbidden, "read_only_key")
	w.has(old.Post(path, `{"replaces":"screen"}`), "keys.1.read_only", "true")

	rotated := old.Post(path, object{"replaces": oldID}).Want(http.StatusCreated)
	kim := w.as(rotated.Field("api_key"))
	for _, route := range []string{"/v1/ledger", "/v1/accounts", "/v1/events"} {
		w.refused(old.Get(route), http.StatusUnauthorized, "unauthenticated")
	}
	w.has(kim.Get("/v1/whoami"), "key_id", rotated.Field("key_id"))
	w.refused(kim.Do(http.MethodDelete, path+"/"+kim.Key, nil), http.StatusBadRequest, "invalid_key", "id")
	w.refused(kim.Post("/v1/accounts/admin/keys", nil), http.StatusForbidden, "missing_role")

	for name, spell := range map[string]func(ed25519.PublicKey) string{
		"base64":    func(key ed25519.PublicKey) string { return base64.StdEncoding.EncodeToString(key) + "\n" },
		"base64url": func(key ed25519.PublicKey) string { return base64.RawURLEncoding.EncodeToString(key) },
		"hex":       func(key ed25519.PublicKey) string { return strings.ToUpper(hex.EncodeToString(key)) },
		"pem": func(key ed25519.PublicKey) string {
			der, _ := x509.MarshalPKIXPublicKey(key)
			return strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), "\n",
				"\r\n")
		},
	} {
		private, _ := w.newKey()
		w.has(kim.Post(path, object{"id": name, "public_key": spell(keyfile.Public(private))}), "key_id", name,
			"api_key", "")
		w.has(w.submit(w.claims("kim", setData), private), "auth", "signature", "key_id", name)
		kim.Do(http.MethodDelete, path+"/"+name, nil).Want(http.StatusOK)
		w.submit(w.claims("kim", setData), private).Want(http.StatusUnauthorized)
	}
	w.refused(kim.Post(path, object{"public_key": strings.Repeat("0", 64)}), http.StatusBadRequest, "invalid_key")
	w.refused(kim.Post(path, object{"public_key": "ssh-rsa AAAA"}), http.StatusBadRequest, "invalid_key", "Ed25519")
}

func roles(w *world) {
	const path = "/v1/accounts/temp/roles/admin"
	temp := w.admin.CreateAccount("temp")
	w.refused(temp.Do(http.MethodPut, path, nil), http.StatusForbidden, "missing_role")
	w.has(w.admin.Do(http.MethodPut, path, `{"until":"2140-01-31"}`), "roles", `["admin"]`, "grants.0.until",
		"2140-01-31T00:00:00Z")
	temp.CreateAccount("made-by-temp")
	w.lists(temp, "/v1/accounts?role=admin", "name", "admin", "temp")
	w.refused(temp.Do(http.MethodDelete, "/v1/accounts/admin/roles/admin", nil), http.StatusConflict, "last_admin")

	// On a loaded machine, a time that is near may have passed before the grant runs.
	stacktest.Eventually(w, "a brief grant is taken", func() bool {
		return w.admin.Do(http.MethodPut, path, object{"until": time.Now().Add(500 * time.Millisecond)}).
			Status == http.StatusOK
	})
	stacktest.Eventually(w, "the role ends", func() bool {
		return temp.Get("/v1/accounts/temp").Field("roles") == "[]"
	})
	w.refused(temp.Post("/v1/accounts", `{"name":"too-late"}`), http.StatusForbidden, "missing_role")
	w.lists(temp, "/v1/accounts?role=admin", "name", "admin")
	w.has(w.admin.Do(http.MethodDelete, path, nil), "grants", "[]")

	w.refused(w.admin.Do(http.MethodPut, "/v1/accounts/temp/roles/Admin", nil), http.StatusBadRequest, "unknown_role",
		"contract_developer")
	for _, until := range []string{"2001-01-01", "0001-01-01T00:00:00Z", "01/02/2140", "2140-01-31 17:00", ""} {
		w.refused(w.admin.Do(http.MethodPut, path, object{"until": until}), http.StatusBadRequest, "invalid_until")
	}
}

func dataEntries(w *world) {
	const value = `{"n":9007199254740993,"text":"<é>\r\n"}`
	dana, names := w.admin.CreateAccount("dana"), []string{"100%", "Z", "a/b c?d#e", "a:b", "é"}
	for _, name := range names {
		path := "/v1/accounts/dana/data/" + url.PathEscape(name)
		w.has(dana.Do(http.MethodPut, path, value), "key", name, "value", value)
		w.has(w.admin.Get(path), "key", name, "value", value)
	}
	w.lists(dana, "/v1/accounts/dana/data?limit=2", "key", names...)
	w.lists(dana, "/v1/accounts/dana/data?limit=1&prefix=a", "key", names[2:4]...)

	const path = "/v1/accounts/dana/data/Z"
	w.refused(w.admin.Do(http.MethodPut, path, "1"), http.StatusForbidden, "not_owner")
	w.refused(w.admin.Do(http.MethodDelete, path, nil), http.StatusForbidden, "not_owner")
	w.has(dana.Do(http.MethodDelete, path, nil), "value", "null")
	w.refused(dana.Get(path), http.StatusNotFound, "unknown_data_entry")
	w.refused(dana.Do(http.MethodPut, path, nil), http.StatusBadRequest, "invalid_request", "value")
	w.refused(dana.Do(http.MethodPut, path, fmt.Sprintf("%q", strings.Repeat("v", 64<<10))),
		http.StatusRequestEntityTooLarge, "value_too_large")
}

func (w *world) adminKey() ed25519.PrivateKey {
	key, err := keyfile.ReadKey[ed25519.PrivateKey](filepath.Join(w.stack.Dir, "admin.pem"))
	w.must(err)
	return key
}

func prepared(response *stacktest.Response) ledger.Claims {
	var change struct {
		Claims ledger.Claims `json:"claims"`
	}
	response.Want(http.StatusOK).Decode(&change)
	return change.Claims
}

func preparedChanges(w *world) {
	response := w.admin.Post("/v1/accounts?prepare=true", `{"name":"pat"}`)
	pat := w.as(response.Field("api_key"))
	pat.Get("/v1/whoami").Want(http.StatusUnauthorized)
	w.has(w.submit(prepared(response), w.adminKey()), "status", "executed", "auth", "signature")
	w.has(pat.Get("/v1/whoami"), "account", "pat")
}

func governance(w *world) {
	_, public := w.newKey()
	first := w.admin.Post("/v1/accounts",
		object{"name": "v1", "public_key": public, "roles": []string{ledger.RoleValidator}}).Want(http.StatusCreated)
	w.has(first, "warnings.0", "a set of 1 can lose no validator; 4 is the smallest that can")
	for _, name := range []string{"token", "exchange"} {
		w.has(w.admin.Get("/v1/contracts/"+name), "policy", "majority")
	}
	w.refused(w.admin.Post("/v1/contracts", absent("plain", `{"abi":1}`)), http.StatusForbidden, "signature_required")

	const path = "/v1/accounts/v1/roles/admin"
	w.refused(w.admin.Do(http.MethodPut, path, nil), http.StatusForbidden, "signature_required", "?prepare=true")
	signed := ledger.Sign(prepared(w.admin.Do(http.MethodPut, path+"?prepare=true", nil)), w.adminKey())
	w.admin.Post("/v1/transactions?wait=0s", signed.Body).Want(http.StatusAccepted)
	stacktest.Eventually(w, "the grant waits for the validator", func() bool {
		return w.admin.Get("/v1/transactions/"+signed.ID.String()).Field("reason") == "awaiting_quorum"
	})
	w.has(w.admin.Get("/v1/accounts/v1"), "roles", `["contract_validator"]`)
	w.admin.CreateAccount("from-curl").Do(http.MethodPut, "/v1/accounts/from-curl/data/k", "1").Want(http.StatusOK)
}
