package events_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/consumer"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/feedtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func page(c *stacktest.Client, query string) []consumer.Message {
	var page struct {
		Items []consumer.Message `json:"items"`
	}
	c.Get("/v1/events/messages?limit=1000&" + query).Want(http.StatusOK).Decode(&page)
	return page.Items
}

func outline(m stacktest.Message) string {
	var lines []string
	for _, action := range feedtest.Decode(m.Data).Actions {
		line := fmt.Sprintf("%d %s:%s/%s by %s", action.Depth, action.Receiver, action.Code, action.Action,
			action.Auth[0])
		for _, event := range action.Events {
			line += " " + event.Code + "/" + event.Event
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func implicitActions(t *testing.T, d dev) {
	applied := d.alice.Events("type=ApplyTrx")
	transfer(d.alice, "exchange")
	want := "0 token:token/transfer by alice token/balance token/balance; 1 exchange:token/transfer by alice " +
		"exchange/deposit"
	if got := outline(applied.Next()); got != want {
		t.Errorf("a deposit: %s", got)
	}
	d.alice.Call("exchange", "withdraw", `{"amount":"0.01","symbol":"EUR"}`).Want(http.StatusOK)
	want = "0 exchange:exchange/withdraw by alice exchange/withdrawal; 1 token:token/transfer by exchange " +
		"token/balance token/balance"
	if got := outline(applied.Next()); got != want {
		t.Errorf("a withdrawal: %s", got)
	}
	d.alice.Call("token", "transfer", `{"to":"bob","amount":"99999","symbol":"EUR"}`).
		Want(http.StatusUnprocessableEntity)
	if m := applied.Next(); m.Field("except.code") != "insufficient_funds" ||
		outline(m) != "0 token:token/transfer by alice" {
		t.Errorf("a refusal: %s", m.Data)
	}

	accepted := d.alice.Events("type=AcceptTrx")
	d.alice.Call(ledger.LocksContract, "set", `{"key":"seat","value":"taken","lease":"1s"}`).Want(http.StatusOK)
	if set, expiry := feedtest.Decode(accepted.Next().Data), feedtest.Decode(accepted.Next().Data); set.Implicit ||
		set.Scheduled || !expiry.Scheduled {
		t.Errorf("a lock and the end of its lease: %+v, %+v", set, expiry)
	}
	if genesis := page(d.alice, "type=AcceptTrx")[0]; !genesis.Implicit || genesis.Scheduled {
		t.Errorf("the first transaction: %+v", genesis)
	}
	all := feedtest.FromBlocks(d.alice, 1, head(d.alice))
	feedtest.OverSSE(t, d.alice).Want(t, "SSE", all)
	feedtest.OverPages(t, d.alice).Want(t, "pages", all)
}

func resumeAnywhere(t *testing.T, d dev) {
	all := page(d.alice, fmt.Sprint("from_block=", head(d.alice)-2))
	for i, m := range all[:len(all)-1] {
		if got := d.alice.Events("from_block=1", "Last-Event-ID", m.Cursor).Next(); got.Cursor != all[i+1].Cursor ||
			got.Type != all[i+1].Type {
			t.Errorf("after %s came %s %s", m.Cursor, got.Type, got.Cursor)
		}
	}
	resumed, fresh := d.alice.Events("cursor="+all[len(all)-1].Cursor), d.alice.Events("")
	future := d.alice.Events(fmt.Sprint("from_block=", head(d.alice)+2))
	next, _ := transfer(d.alice, "bob")
	later, _ := transfer(d.alice, "bob")
	if got := []string{
		resumed.Next().Field("id"), fresh.Next().Field("id"), future.Next().Field("id"),
	}; !slices.Equal(got, []string{next, next, later}) {
		t.Errorf("got %v", got)
	}
}

func filters(t *testing.T, d dev) {
	toBob, from := transfer(d.alice, "bob")
	toExchange, _ := transfer(d.bob, "exchange")
	lock := d.admin.Call(ledger.LocksContract, "set", `{"key":"café;1","value":9007199254740993}`).Want(http.StatusOK).
		Field("id")
	for query, want := range map[string][]string{
		"cursor=&irreversible=true":                        {toBob, toExchange, lock},
		"contract=token":                                   {toBob, toExchange},
		"contract=exchange,sys.locks":                      {toExchange, lock},
		"action=set&action=burn":                           {lock},
		"event=deposit":                                    {toExchange},
		"account=alice":                                    {toBob},
		"event=balance&arg=account:bob":                    {toBob, toExchange},
		"arg=key:caf%C3%A9%3B1&arg=value=9007199254740993": {lock},
		"contract=token&event=deposit":                     nil,
	} {
		var got []string
		for _, m := range page(d.alice, fmt.Sprint("type=applytrx&from_block=", from, "&", query)) {
			got = append(got, m.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}

// openStream sends no key, and returns the stream's raw text.
func openStream(t *testing.T, url string, headers ...string) *http.Response {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: stacktest.Patience}).Do(request)
	check(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func awaitLine(t *testing.T, lines *bufio.Scanner, want string) {
	t.Helper()
	for lines.Scan() {
		if lines.Text() == want {
			return
		} else if strings.HasPrefix(lines.Text(), "data:") {
			t.Fatalf("got %s", lines.Text())
		}
	}
	t.Fatalf("the stream ended without %q: %v", want, lines.Err())
}

func newTicket(c *stacktest.Client) string {
	return c.Post("/v1/events/tickets", nil).Want(http.StatusCreated).Field("ticket")
}

func quietStream(t *testing.T, d dev) {
	lines := bufio.NewScanner(openStream(t, d.URL+"/v1/events?contract=nobody&ticket="+newTicket(d.alice)).Body)
	awaitLine(t, lines, "retry: 1000")
	transfer(d.alice, "bob")
	cursor := d.alice.Get("/v1/events/status").Want(http.StatusOK).Field("cursor")
	awaitLine(t, lines, "id: "+cursor)
	resumed := bufio.NewReader(openStream(t, d.URL+"/v1/events?ticket="+newTicket(d.alice), "Last-Event-ID", cursor).
		Body)
	if want := "retry: 1000\nid: " + cursor + "\n\n"; string(must(resumed.Peek(len(want)))) != want {
		t.Errorf("a resumed stream does not begin with %q", want)
	}
	polled := d.alice.Get("/v1/events/messages?contract=nobody&wait=0.1").Want(http.StatusOK)
	for polled.Field("items") == "[]" && polled.Field("next") != "null" { // a long history takes several pages
		polled = d.alice.Get("/v1/events/messages?contract=nobody&wait=0.1&cursor=" + polled.Field("next")).
			Want(http.StatusOK)
	}
	if polled.Field("items") != "[]" || polled.Field("cursor") != cursor {
		t.Errorf("got %s", polled.Body)
	}
}

func badRequests(t *testing.T, d dev) {
	tag := d.alice.Get("/v1/ledger").Field("id")[:8]
	for query, code := range map[string]string{
		"cursor=7": "invalid_cursor", "cursor=v1-00000000-1-0-0": "invalid_cursor",
		"cursor=v1-" + tag + "-1-999-0": "invalid_cursor",
		"from_block=x":                  "invalid_request", "from_block=-1": "invalid_request",
		"from_block=9223372036854775807": "invalid_request",
		"type=Block":                     "invalid_request", "contract=Token": "invalid_request",
		"arg=x":              "invalid_request",
		"account=%00":        "invalid_request",
		"irreversible=maybe": "invalid_request",
	} {
		for _, path := range []string{"/v1/events?", "/v1/events/messages?"} {
			if got := d.alice.Get(path + query).Want(http.StatusBadRequest).Field("code"); got != code {
				t.Errorf("%s%s: got %s", path, query, got)
			}
		}
	}
	d.alice.Get("/v1/events/messages?wait=soon").Want(http.StatusBadRequest)
	d.alice.Post("/v1/events/rebuild", nil).Want(http.StatusForbidden)
	d.admin.Post("/v1/events/rebuild", `{"from_block":99999}`).Want(http.StatusBadRequest)
	for _, path := range []string{
		"/v1/events", "/v1/events?ticket=guess", "/v1/events/messages", "/v1/events/status", "/v1/subscriptions",
	} {
		stacktest.NewClient(t, d.URL, "").Get(path).Want(http.StatusUnauthorized)
	}
}

func ticketsAndOrigins(t *testing.T, d dev) {
	ticket := newTicket(d.alice)
	for origin, want := range map[string]string{allowedOrigin: allowedOrigin, "https://other.example.com": ""} {
		response := openStream(t, d.URL+"/v1/events?ticket="+ticket, "Origin", origin)
		if got := response.Header.Get("Access-Control-Allow-Origin"); response.StatusCode != http.StatusOK ||
			got != want {
			t.Errorf("from %s: %s, allowing %q", origin, response.Status, got)
		}
		request := must(http.NewRequest(http.MethodOptions, d.URL+"/v1/events/tickets", nil))
		request.Header.Set("Origin", origin)
		preflight := must(http.DefaultClient.Do(request))
		check(t, preflight.Body.Close())
		if got := preflight.Header.Get("Access-Control-Allow-Origin"); got != want ||
			(preflight.StatusCode == http.StatusNoContent) != (want != "") {
			t.Errorf("a preflight from %s: %s, allowing %q", origin, preflight.Status, got)
		}
	}
	// A ticket opens the stream and nothing else.
	stacktest.NewClient(t, d.URL, "").Get("/v1/events/messages?ticket=" + ticket).Want(http.StatusBadRequest)
	stacktest.NewClient(t, d.URL, ticket).Call("token", "transfer", transferArgs("bob")).Want(http.StatusUnauthorized)
}

func revocation(t *testing.T, d dev) {
	const keys = "/v1/accounts/alice/keys"
	t.Run("revoked", func(t *testing.T) {
		endsStreams(t, d, func(id string) { d.alice.Do(http.MethodDelete, keys+"/"+id, nil).Want(http.StatusOK) })
	})
	t.Run("replaced under its id", func(t *testing.T) {
		endsStreams(t, d, func(id string) {
			d.alice.Post(keys, map[string]string{"id": id, "replaces": id}).Want(http.StatusCreated)
		})
	})
}

func endsStreams(t *testing.T, d dev, revoke func(id string)) {
	added := d.alice.Post("/v1/accounts/alice/keys", `{"read_only":true}`).Want(http.StatusCreated)
	reader := stacktest.NewClient(t, d.URL, added.Field("api_key"))
	ticketURL := d.URL + "/v1/events?ticket=" + newTicket(reader)
	byKey, byTicket, byOtherKey := reader.Events(""), openStream(t, ticketURL), d.alice.Events("contract=token")

	revoke(added.Field("key_id"))
	after, _ := transfer(d.alice, "bob")
	select {
	case m, open := <-byKey.Messages:
		if open {
			t.Errorf("the revoked key got %s", m.Data)
		}
	case <-time.After(stacktest.Patience):
		t.Error("the revoked key's stream goes on")
	}
	if text, err := io.ReadAll(byTicket.Body); err != nil || strings.Contains(string(text), "data:") {
		t.Errorf("its ticket got %s, %v", text, err)
	}
	if again := openStream(t, ticketURL, "Accept", "text/event-stream"); again.StatusCode != http.StatusUnauthorized {
		t.Errorf("its ticket reconnected: %s", again.Status)
	}
	if got := byOtherKey.Next().Field("id"); got != after {
		t.Errorf("the other key got %s", got)
	}
}
