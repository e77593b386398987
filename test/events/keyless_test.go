package events_test

import (
	"net/http"
	"testing"

	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func keylessOwner(t *testing.T, d dev) {
	const path, keys = "/v1/subscriptions/leaver", "/v1/accounts/lea/keys"
	lea, receiver := d.admin.CreateAccount("lea"), feedtest.NewReceiver(t)
	_, from := transfer(d.alice, "bob")
	feedtest.SubscribeWebhook(lea, "leaver", receiver, 0, from)

	lea.Do(http.MethodPatch, path, `{"filter":{"contract":[""]}}`).Want(http.StatusBadRequest)

	first := lea.Get("/v1/whoami").Field("key_id")
	d.admin.Post(keys, map[string]string{"id": "second", "replaces": first}).Want(http.StatusCreated)
	_, last := transfer(d.alice, "bob")
	receiver.Want(t, "after a rotation", feedtest.FromBlocks(d.alice, from, last))

	d.admin.Do(http.MethodDelete, keys+"/second", nil).Want(http.StatusOK)
	transfer(d.alice, "bob")
	stacktest.Eventually(t, "it is paused", func() bool { return d.admin.Get(path).Field("state") == "paused" })
	if refusal := d.admin.Post(path+"/resume", nil); refusal.Field("code") != "owner_has_no_keys" {
		t.Errorf("a resume got %d %s", refusal.Status, refusal.Body)
	}
	d.admin.Post(keys, `{}`).Want(http.StatusCreated)
	_, newest := transfer(d.alice, "bob")
	if shown := d.admin.Get(path); receiver.Reached(last+1) || shown.Field("state") != "paused" ||
		shown.Field("last_error") == "" {
		t.Errorf("it went on: %s", shown.Body)
	}

	d.admin.Post(path+"/resume", nil).Want(http.StatusOK)
	receiver.Want(t, "once it is resumed", feedtest.FromBlocks(d.alice, from, newest))
	d.admin.Do(http.MethodDelete, path, nil).Want(http.StatusNoContent)
}
