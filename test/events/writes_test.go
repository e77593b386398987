package events_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func writesAndHeaders(t *testing.T, d dev) {
	const path, secret = "/v1/subscriptions/guarded", "Bearer 5ecre7-70ken"
	type delivery struct{ path, authorization, body string }
	delivered := make(chan delivery, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		delivered <- delivery{r.URL.Path, r.Header.Get("Authorization"), string(body)}
	}))
	defer receiver.Close()
	next := func(wantPath, wantAuthorization string) {
		t.Helper()
		id, _ := transfer(d.alice, "bob")
		write := fmt.Sprintf(`{"contract":"token","key":"balance:EUR:bob","value":%q}`,
			d.alice.State("token", "balance:EUR:bob"))
		for got := (delivery{}); !strings.Contains(got.body, id); {
			select {
			case got = <-delivered:
			case <-time.After(stacktest.Patience):
				t.Fatal("nothing was delivered")
			}
			if strings.Contains(got.body, id) &&
				(got.path != wantPath || got.authorization != wantAuthorization || !strings.Contains(got.body, write)) {
				t.Errorf("got %+v, want %s with %q and %s", got, wantPath, wantAuthorization, write)
			}
		}
	}
	edit := func(sink string, status int) *stacktest.Response {
		t.Helper()
		return d.alice.Do(http.MethodPatch, path, fmt.Sprintf(`{"sink":{"type":"webhook",`+sink+`}}`, receiver.URL)).
			Want(status)
	}

	// Nobody has asked for writes yet, so these come from the executor.
	_, block := transfer(d.alice, "bob")
	page := fmt.Sprint("/v1/events/messages?type=ApplyTrx&from_block=", block)
	plain, full := d.bob.Get(page), d.bob.Get(page+"&writes=true").Want(http.StatusOK)
	stored := d.bob.Get(fmt.Sprint("/v1/blocks/", block)).Field("transactions.0.receipt.writes")
	if plain.Field("items.0.writes") != "" || full.Field("items.0.writes") != stored || len(stored) < 10 ||
		plain.Field("cursor") != full.Field("cursor") {
		t.Errorf("without writes: %s\nwith them: %s", plain.Body, full.Body)
	}

	created := d.alice.Post("/v1/subscriptions", map[string]any{
		"name": "guarded", "filter": map[string]any{"writes": true, "type": []string{"ApplyTrx"}},
		"sink": map[string]any{
			"type": "webhook", "url": receiver.URL + "/a", "headers": map[string]string{"authorization": secret},
		},
	}).Want(http.StatusCreated)
	next("/a", secret)
	for _, shown := range []*stacktest.Response{created, d.admin.Get(path), edit(`"url":"%s/a","batch_size":5`, 200)} {
		if strings.Contains(string(shown.Body), secret) || shown.Field("sink.header_names") != `["Authorization"]` {
			t.Errorf("it is shown as %s", shown.Body)
		}
	}
	next("/a", secret)
	for _, bad := range []string{
		`{"Host":"x"}`, `{"A":"x\r\nB: y"}`, `{"a":"x","A":"y"}`, `{"A: ` + secret + `":"x"}`,
	} {
		if refused := edit(`"url":"%s/a","headers":`+bad, 400); strings.Contains(string(refused.Body), secret) {
			t.Errorf("the refusal quotes it: %s", refused.Body)
		}
	}
	edit(`"url":"%s/b","header_names":["Authorization"]`, 400)
	edit(`"url":"%s/b"`, 200)
	next("/b", "")
	d.alice.Do(http.MethodDelete, path, nil).Want(http.StatusNoContent)
}

func statements(t *testing.T, d dev) {
	payee := d.admin.CreateAccount("payee")
	first, block := transfer(d.alice, "payee")
	balance := payee.State("token", "balance:EUR:payee")
	second, later := transfer(d.alice, "payee")
	refused := payee.Call("token", "transfer", `{"to":"bob","amount":"999999","symbol":"EUR"}`).Field("id")
	timeOf := func(block int64) string {
		return url.QueryEscape(payee.Get(fmt.Sprint("/v1/blocks/", block)).Field("block_time"))
	}
	for query, want := range map[string][]string{
		"party=payee&contract=token&action=transfer": {refused, second, first},
		"account=payee": {refused},
		"party=payee&status=failed&since=2001-01-01":         {refused},
		"party=payee&status=executed&since=" + timeOf(later): {second},
		"party=payee&contract=token&before=" + timeOf(later): {first},
		"party=payee&contract=sys.accounts&action=transfer":  nil,
		"party=payee&since=2999-01-01T00:00:00+02:00":        nil,
	} {
		var got []string
		for cursor := ""; cursor != "null"; {
			page := payee.Get("/v1/transactions?limit=1&" + query + "&cursor=" + cursor).Want(http.StatusOK)
			got, cursor = append(got, strings.Fields(page.Field("items.0.id"))...), page.Field("next")
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s gives %v, want %v", query, got, want)
		}
	}
	const key = "/v1/state/token/balance:EUR:payee?at_time="
	if got := payee.Get(key + timeOf(block)); got.Field("value") != balance {
		t.Errorf("after the first payment: %s", got.Body)
	}
	payee.Get(key + timeOf(block-1)).Want(http.StatusNotFound)
	payee.Get(key + "2001-01-01T00:00:00Z").Want(http.StatusNotFound)
	payee.Get(key + "2026-01-31").Want(http.StatusBadRequest)
	if printed := d.MustRun("statement", "payee", "--status", "executed"); !strings.Contains(printed, second) ||
		strings.Contains(printed, refused) {
		t.Errorf("the command prints %s", printed)
	}
}
