package copier_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// post is one request to a receiver, which waits for the test to give it a status.
type post struct {
	header http.Header
	body   []byte
	status chan int
}

func newReceiver(t *testing.T) (url string, next func() post) {
	posts := make(chan post)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p := post{r.Header, body, make(chan int, 1)}
		select {
		case posts <- p:
		case <-t.Context().Done():
			return
		}
		select {
		case status := <-p.status:
			w.WriteHeader(status)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, func() post {
		t.Helper()
		select {
		case p := <-posts:
			return p
		case <-time.After(stacktest.Patience):
			t.Fatal("nothing was posted")
			return post{}
		}
	}
}

func TestAlertsGoToASignedWebhook(t *testing.T) {
	t.Parallel()
	url, next := newReceiver(t)
	database := pgtest.URL(t)
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", database),
		stacktest.WithEnv("INDENTURE_COPIER_POLL_INTERVAL=100ms", "INDENTURE_WEBHOOK_ALLOW=localhost"))
	m := openMarket(t, stack, "hook")
	f := m.holder("bob")
	secret := stacktest.Field([]byte(stack.MustRun("follow", "webhook", f.id, url+"/hidden-token", "--api-key",
		f.owner.Key, "--json")), "secret")
	verifier, err := webhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want string, status int) (id string) {
		t.Helper()
		p := next()
		if err := verifier.Verify(p.body, p.header); err != nil {
			t.Error(err)
		}
		field := func(name string) string { return stacktest.Field(p.body, name) }
		equal(t, field("follow")+" "+field("type")+" "+field("code"), f.id+" "+want)
		p.status <- status
		return p.header.Get("Webhook-Id")
	}

	t.Log("a post that fails is repeated under its id")
	m.place(m.maker, "buy", "20", "100")
	m.place(m.leader, "sell", "20", "100")
	first := expect("alert.raised drift", http.StatusInternalServerError)
	stacktest.Eventually(t, "the failure is shown", func() bool {
		return strings.Contains(f.field("webhook.last_error"), "500")
	})
	equal(t, expect("alert.raised drift", http.StatusOK), first)

	t.Log("a refusal that ends the copier's right to trade is an alert of its own")
	f.owner.Call("exchange", "revoke", object{"agent": "copier"}).Want(http.StatusOK)
	m.place(m.maker, "buy", "20", "100")
	expect("alert.raised key_invalid", http.StatusOK)
	f.owner.Call("exchange", "grant", object{"agent": "copier"}).Want(http.StatusOK)
	if expect("alert.cleared drift", http.StatusOK) == first {
		t.Error("two messages have one id")
	}
	expect("alert.cleared key_invalid", http.StatusOK)

	stored := query(t, database, `SELECT string_agg(encode(sealed, 'escape') || w::text, '') FROM copier.webhooks w`)
	if seen := stored + stack.Dev.Log() + string(f.owner.Get(f.path).Body); strings.Contains(seen, "hidden-token") ||
		strings.Contains(seen, secret) {
		t.Error("the URL's path or the secret is stored, logged or shown")
	}
	stack.MustRun("follow", "webhook", f.id, "--remove", "--api-key", f.owner.Key)
	equal(t, f.field("webhook"), "null")

	t.Log("the webhook goes with its owner's last key")
	f.owner.Do(http.MethodPut, f.path+"/webhook", object{"url": url}).Want(http.StatusOK)
	m.maker.Do(http.MethodDelete, "/v1/accounts/bob/keys/"+f.owner.Get("/v1/whoami").Field("key_id"),
		nil).Want(http.StatusOK)
	stacktest.Eventually(t, "it is removed", func() bool {
		return query(t, database, "SELECT count(*)::text FROM copier.webhooks") == "0"
	})
}

func refusesAPrivateWebhook(t *testing.T, m *market) {
	f := m.follow("mallory")
	url, _ := newReceiver(t)
	equal(t, f.owner.Do(http.MethodPut, f.path+"/webhook",
		object{"url": url}).Want(http.StatusForbidden).Field("code"), "target_not_allowed")
	f.owner.Do(http.MethodPut, f.path+"/webhook", object{"url": "alerts"}).Want(http.StatusBadRequest)
	equal(t, f.field("webhook"), "null")
}
