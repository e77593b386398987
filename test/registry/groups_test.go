package registry_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"

	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func groups(w *world) {
	const path = "/v1/groups/deal"
	owner, member, outsider := w.admin.CreateAccount("gina"), w.admin.CreateAccount("max"),
		w.admin.CreateAccount("otto")
	created := w.has(owner.Post("/v1/groups", `{"name":"deal","members":["max"]}`).Want(http.StatusCreated), "owners",
		`["gina"]`, "members", `["gina","max"]`)
	feed := outsider.Events("type=ApplyTrx&from_block=" + created.Field("block_num"))

	secret := rand.Text()
	payload := []byte("\xff\xfe\x00\r\n" + secret)
	added := w.has(member.Post(path+"/items", payload).Want(http.StatusCreated), "sender", "max")
	salt := added.Header.Get(system.SaltHeader)
	mac := hmac.New(sha256.New, []byte(salt))
	mac.Write(payload)
	w.has(added, "hash", fmt.Sprintf("%x", mac.Sum(nil)))
	item := added.Header.Get("Location")
	w.serves(owner.At(w.replica.URL), item, payload)
	for _, stranger := range []*stacktest.Client{outsider, w.admin} {
		w.refused(stranger.Get(item), http.StatusForbidden, "not_member")
		w.refused(stranger.Post(path+"/items", "mine"), http.StatusForbidden, "not_member")
		w.refused(stranger.Do(http.MethodPut, path+"/members/otto", nil), http.StatusForbidden, "not_owner")
	}
	w.lists(outsider, path+"/items?limit=1", "hash", added.Field("hash"))
	feed.Next()
	public := string(feed.Next().Data) + string(outsider.Get("/v1/blocks/"+added.Field("block_num")).Body)
	if strings.Count(public, added.Field("hash")) < 2 || strings.Contains(public, secret) ||
		strings.Contains(public, salt) {
		w.Errorf("the feed and the block must show the hash alone: %s", public)
	}

	w.has(owner.Do(http.MethodPut, path+"/members/otto", nil), "members", `["gina","max","otto"]`)
	w.serves(outsider, item, payload)
	w.has(owner.Do(http.MethodDelete, path+"/members/max", nil), "members", `["gina","otto"]`)
	w.refused(member.At(w.replica.URL).Get(item), http.StatusForbidden, "not_member")
	w.refused(owner.Do(http.MethodDelete, path+"/owners/gina", nil), http.StatusConflict, "last_owner")
	w.has(owner.Do(http.MethodPut, path+"/owners/max", nil), "owners", `["gina","max"]`)
	w.lists(member, "/v1/groups?owner=max", "name", "deal")
	w.lists(member, "/v1/groups?member=max", "name")

	largest := bytes.Repeat([]byte{7}, system.MaxPayloadBytes)
	w.serves(owner, owner.Post(path+"/items", largest).Want(http.StatusCreated).Header.Get("Location"), largest)
	w.refused(owner.Post(path+"/items", append(largest, 7), "Expect", "100-continue"), http.StatusRequestEntityTooLarge,
		"body_too_large")
	w.refused(owner.Post(path+"/items", nil), http.StatusBadRequest, "invalid_request", "empty")
}

func (w *world) serves(client *stacktest.Client, path string, payload []byte) {
	w.Helper()
	if response := client.Get(path).Want(http.StatusOK); !bytes.Equal(response.Body, payload) {
		w.Errorf("%s serves %.100q", path, response.Body)
	}
}

func salts(w *world) {
	const items, price = "/v1/groups/offer/items", "price: 4200"
	owner := w.admin.CreateAccount("sally")
	owner.Post("/v1/groups", `{"name":"offer"}`).Want(http.StatusCreated)
	first := owner.Post(items, price).Want(http.StatusCreated)
	hash, salt := first.Field("hash"), first.Header.Get(system.SaltHeader)
	if hash == fmt.Sprintf("%x", sha256.Sum256([]byte(price))) {
		w.Fatal("anybody can find the payload by guessing")
	}
	w.has(owner.Post(items, price), "hash", hash)

	// These bytes have the item's hash as their bare SHA-256.
	key := make([]byte, sha256.BlockSize)
	copy(key, salt)
	padded := func(pad byte) []byte {
		block := bytes.Repeat([]byte{pad}, sha256.BlockSize)
		subtle.XORBytes(block, block, key)
		return block
	}
	inner := sha256.Sum256(append(padded(0x36), price...))
	w.has(owner.Post(items, append(padded(0x5c), inner[:]...)), "hash", hash)
	w.serves(owner, items+"/"+hash, []byte(price))

	w.execute(`DELETE FROM registry.payloads WHERE group_name = 'offer'`)
	w.refused(owner.Post(items, price, system.SaltHeader, "pepper"), http.StatusBadRequest, "invalid_request", "32 hex")
	w.has(owner.Post(items, price, system.SaltHeader, strings.ToUpper(salt)), "hash", hash)
	w.serves(owner, items+"/"+hash, []byte(price))

	// After erasure not even a member can test a guess.
	owner.Do(http.MethodDelete, items+"/"+hash, nil).Want(http.StatusOK)
	if again := owner.Post(items, price).Want(http.StatusCreated); again.Field("hash") == hash {
		w.Error("the erased item's hash came back")
	}

	// An item as release 1 made it.
	bare := fmt.Sprintf("%x", sha256.Sum256([]byte("old")))
	owner.Call("sys.groups", "add_item", object{"group": "offer", "hash": bare}).Want(http.StatusOK)
	w.has(owner.Post(items, "old"), "hash", bare)
	if got := owner.Get(items + "/" + bare); string(got.Body) != "old" || got.Header.Get(system.SaltHeader) != "none" {
		w.Errorf("got %s with %v", got.Body, got.Header)
	}
}

func erasure(w *world) {
	const items = "/v1/groups/files/items"
	owner, database := w.admin.CreateAccount("erin"), w.database()
	owner.Post("/v1/groups", `{"name":"files"}`).Want(http.StatusCreated)
	stored := func(payload string) (found bool) {
		w.must(database.QueryRow(w.Context(), `SELECT EXISTS (SELECT FROM registry.payloads WHERE payload = $1)`,
			[]byte(payload)).Scan(&found))
		return found
	}
	add := func(payload string) string {
		hash := owner.Post(items, payload).Want(http.StatusCreated).Field("hash")
		if !stored(payload) {
			w.Fatalf("%q is not stored", payload)
		}
		return hash
	}

	hash := add("a passport")
	salt := owner.Get(items + "/" + hash).Header.Get(system.SaltHeader)
	w.refused(w.admin.Do(http.MethodDelete, items+"/"+hash, nil), http.StatusForbidden, "not_owner")
	w.has(owner.Do(http.MethodDelete, items+"/"+hash, nil), "erased", "true")
	w.refused(owner.Get(items+"/"+hash), http.StatusGone, "item_erased")
	w.refused(owner.Post(items, "a passport", system.SaltHeader, salt), http.StatusGone, "item_erased")
	w.has(owner.Get(items), "items.0.hash", hash, "items.0.erased", "true")
	if stored("a passport") {
		w.Error("the erased payload is still stored")
	}

	owner.Call("sys.groups", "erase_item", object{"group": "files", "hash": add("a photo")}).Want(http.StatusOK)
	stacktest.Eventually(w, "a payload that was erased past the registry is gone", func() bool {
		return !stored("a photo")
	})

	// A backup from before the erasure brings the payload back, and with it the catalogue's progress.
	w.execute(`INSERT INTO registry.payloads VALUES ($1, 'files', decode($2, 'hex'), 'a passport')`,
		owner.Get("/v1/ledger").Field("id"), hash)
	w.refused(owner.Get(items+"/"+hash), http.StatusGone, "item_erased")
	w.execute(`DELETE FROM registry.progress`)
	stacktest.Eventually(w, "a restored payload is gone again", func() bool { return !stored("a passport") })

	owner.Post(items+"?prepare=true", "never signed").Want(http.StatusOK)
	late := owner.Post(items+"?prepare=true", "signed")
	owner.Post("/v1/transactions", object{"actions": prepared(late).Actions}).Want(http.StatusOK)
	w.execute(`UPDATE registry.payloads SET unsettled_since = unsettled_since - interval '61 minutes'`)
	owner.Post(items+"?prepare=true", "not signed yet").Want(http.StatusOK)
	w.stack.Serve("registry") // which sweeps when it starts
	stacktest.Eventually(w, "the sweep is done", func() bool {
		var unsettled int
		w.must(database.QueryRow(w.Context(), `SELECT count(unsettled_since) FROM registry.payloads`).Scan(&unsettled))
		return unsettled <= 1
	})
	if stored("never signed") || !stored("signed") || !stored("not signed yet") {
		w.Error("the sweep must take only the payload that has waited in vain")
	}

	hash = add("a deed")
	w.execute(`UPDATE registry.payloads SET payload = 'a forgery' WHERE payload = 'a deed'`)
	w.refused(owner.Get(items+"/"+hash), http.StatusNotFound, "payload_missing")
	w.serves(owner, items+"/"+add("a deed"), []byte("a deed"))
}
