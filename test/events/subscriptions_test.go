package events_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func webhookLife(t *testing.T, d dev) {
	const path = "/v1/subscriptions/audit"
	first, second := feedtest.NewReceiver(t), feedtest.NewReceiver(t)
	first.Refusing.Store(true)
	_, from := transfer(d.alice, "bob")
	feedtest.SubscribeWebhook(d.alice, "audit", first, 0, from)

	var shown *stacktest.Response
	stacktest.Eventually(t, "it has failed twice", func() bool {
		shown = d.alice.Get(path)
		return number(shown.Field("failures")) >= 2
	})
	if shown.Field("state") != "failing" || shown.Field("lag_blocks") != "1" ||
		!strings.Contains(shown.Field("last_error"), "418") || shown.Field("secret") != "" {
		t.Errorf("while it is refused: %s", shown.Body)
	}
	first.Refusing.Store(false)
	first.Want(t, "the webhook", feedtest.FromBlocks(d.alice, from, from))
	awaitDelivered(t, d.alice, "audit", from)
	shown = d.alice.Get(path)
	if shown.Field("state") != "active" || shown.Field("lag_blocks") != "0" {
		t.Errorf("once it is delivered: %s", shown.Body)
	}

	cursor := d.alice.Post(path+"/pause", nil).Want(http.StatusOK).Field("cursor")
	_, last := transfer(d.alice, "bob")
	d.alice.Get("/v1/events/status")
	second.Secret.Store(d.alice.Post(path+"/secret", nil).Want(http.StatusOK).Field("secret"))
	edited := d.alice.Do(http.MethodPatch, path,
		fmt.Sprintf(`{"sink":{"type":"webhook","url":%q},"filter":{"contract":["token"]}}`, second.URL))
	if edited.Want(http.StatusOK).Field("cursor") != cursor || edited.Field("state") != "paused" ||
		edited.Field("lag_blocks") != "1" {
		t.Errorf("edited while paused at %s: %s", cursor, edited.Body)
	}
	d.alice.Post(path+"/rewind", map[string]any{"from_block": from}).Want(http.StatusOK)
	if second.Reached(from) {
		t.Error("it was delivered while paused")
	}
	d.alice.Post(path+"/resume", nil).Want(http.StatusOK)
	second.Want(t, "the rewound webhook", feedtest.FromBlocks(d.alice, from, last))

	d.alice.Do(http.MethodDelete, path, nil).Want(http.StatusNoContent)
	d.alice.Get(path).Want(http.StatusNotFound)
}

// retryAfter takes the tries of a subscription that is not asked to wait as its clock.
func retryAfter(t *testing.T, d dev) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/patient" {
			w.Header().Set("Retry-After", "3600")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer receiver.Close()
	failures := func(name string) int64 { return number(d.alice.Get("/v1/subscriptions/" + name).Field("failures")) }
	subscribe := func(name string, until int64) {
		sink := map[string]any{"type": "webhook", "url": receiver.URL + "/" + name}
		d.alice.Post("/v1/subscriptions", map[string]any{"name": name, "sink": sink, "from_block": 1}).
			Want(http.StatusCreated)
		stacktest.Eventually(t, fmt.Sprint(name, " has failed ", until, " times"), func() bool {
			return failures(name) >= until
		})
	}
	subscribe("patient", 1)
	subscribe("eager", 3)
	if count := failures("patient"); count != 1 {
		t.Errorf("it was tried %d times", count)
	}
	for _, name := range []string{"patient", "eager"} {
		d.alice.Do(http.MethodDelete, "/v1/subscriptions/"+name, nil).Want(http.StatusNoContent)
	}
}

func subscriptionAccess(t *testing.T, d dev) {
	// All are paused, so nothing is ever sent or looked up.
	const paused = `{"name":"mine","paused":true,"sink":{"type":"webhook","url":"https://hook.example/"}}`
	d.alice.Post("/v1/subscriptions", paused, "Idempotency-Key", "once").Want(http.StatusCreated)
	if again := d.alice.Post("/v1/subscriptions", paused, "Idempotency-Key", "once").
		Want(http.StatusCreated); again.Field("secret") != "" {
		t.Errorf("a repeat shows the secret: %s", again.Body)
	}
	for body, code := range map[string]string{
		`"name":"mine","sink":{"type":"webhook","url":"https://hook.example/"}`:           "subscription_exists",
		`"name":"A.b","sink":{"type":"webhook","url":"https://hook.example/"}`:            "invalid_request",
		`"name":"a","sink":{"type":"webhook","url":"https://hook.example/"},"cursor":"7"`: "invalid_cursor",
		`"name":"a","sink":{"type":"webhook","url":"https://hook.example/"},"filters":{}`: "invalid_request",
		`"name":"a","sink":{"type":"file"}`:                                               "operator_only",
		`"name":"a","sink":{"type":"nats"}`:                                               "missing_role",
		`"name":"a"`:                                                                      "invalid_request",
	} {
		if got := d.bob.Post("/v1/subscriptions", `{"paused":true,`+body+`}`); got.Field("code") != code {
			t.Errorf("%s: got %s, want %s", body, got.Body, code)
		}
	}
	for _, request := range []string{"GET ", "PATCH ", "DELETE ", "POST /pause", "POST /secret", "POST /rewind"} {
		method, suffix, _ := strings.Cut(request, " ")
		d.bob.Do(method, "/v1/subscriptions/mine"+suffix, nil).Want(http.StatusNotFound)
	}
	if bobs, admins := d.bob.Get("/v1/subscriptions"), d.admin.Get("/v1/subscriptions"); bobs.Field("items") != "[]" ||
		admins.Field("items.0.owner") != "alice" {
		t.Errorf("bob sees %s, and admin %s", bobs.Body, admins.Body)
	}
	readOnly := d.alice.Post("/v1/accounts/alice/keys", `{"read_only":true}`).Want(http.StatusCreated).Field("api_key")
	stacktest.NewClient(t, d.URL, readOnly).Do(http.MethodDelete, "/v1/subscriptions/mine", nil).
		Want(http.StatusForbidden)
	d.admin.Do(http.MethodDelete, "/v1/subscriptions/mine", nil).Want(http.StatusNoContent)
}

func embeddedNATS(t *testing.T, d dev) {
	created := d.admin.Post("/v1/subscriptions", `{"name":"bus","sink":{"type":"nats"}}`).Want(http.StatusCreated)
	_, from := transfer(d.alice, "bob")
	deposit, last := transfer(d.alice, "exchange")
	awaitDelivered(t, d.admin, "bus", last)
	url := "nats://" + must(keyfile.ReadToken(filepath.Join(d.Dir, "nats", "token"))) + "@" + d.natsAddress
	fromNATS(t, url, created.Field("stream"), "indenture.bus.all.>").Want(t, "NATS",
		feedtest.FromBlocks(d.admin, from, last))
	picked := fromNATS(t, url, created.Field("stream"), "indenture.bus.contract.exchange").Got
	if want := feedtest.FromBlocks(d.admin, last, last).Ordered[1:2]; !slices.Equal(picked.Ordered, want) {
		t.Errorf("the exchange's subject holds %v, want only %s", picked, deposit)
	}
}
