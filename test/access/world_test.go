package access_test

import (
	"cmp"
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

var names = map[callers]string{
	stranger: "a stranger", revoked: "a revoked key", contractToken: "a contract's token", ticket: "a ticket",
	plain: "a plain account",
	rival: "another owner", member: "a member", readOnly: "a read-only key", accessToken: "an access token",
	owner: "the owner", admin: "admin",
	validator: "a validator", service: "a service",
	scoped: "a key with a scope", expiring: "a key that will expire", expired: "an expired key",
	orgAdmin: "an organisation's admin", controller: "a controller",
}

type route struct {
	method, path string
	*openapi3.Operation
}

func specifiedRoutes(t *testing.T) map[string]route {
	specification, err := stacktest.Specification()
	if err != nil {
		t.Fatal(err)
	}
	routes := map[string]route{}
	for path, item := range specification.Paths.Map() {
		for method, operation := range item.Operations() {
			routes[operation.OperationID] = route{method, path, operation}
		}
	}
	return routes
}

// world is a ledger on which olga owns the contract shop and the group deal.
type world struct {
	stack              *stacktest.Stack
	ledgerID, receiver string
	routes             map[string]route
	bearers            map[callers]string
	ownersKey          ed25519.PrivateKey
	uses               int
}

// settings name no engine, so that no request can have an image pulled.
func settings(t *testing.T) stacktest.Option {
	return stacktest.WithEnv("DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none"),
		"INDENTURE_WEBHOOK_ALLOW=localhost")
}

func newWorld(t *testing.T, stack *stacktest.Stack) *world {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	root := stack.Admin
	public, private, _ := ed25519.GenerateKey(nil)
	w := &world{stack: stack, ledgerID: root.Get("/v1/ledger").Field("id"), receiver: receiver.URL,
		routes: specifiedRoutes(t), ownersKey: private}

	olga, rita, pat, mia := root.CreateAccount("olga"), root.CreateAccount("rita"), root.CreateAccount("pat"),
		root.CreateAccount("mia")
	root.CreateToken("USD", "100000", "olga", "rita", "pat", "mia", "admin")
	root.CreateToken("GOLD", "1")
	root.Call("exchange", "create_market", `{"base":"GOLD","quote":"USD","lot":"0.01","tick":"0.01"}`).
		Want(http.StatusOK)
	olga.Call("exchange", "grant", `{"agent":"copier"}`).Want(http.StatusOK)
	for developer, contract := range map[*stacktest.Client]string{olga: "shop", rita: "stall"} {
		root.Do(http.MethodPut, "/v1/accounts/"+developer.Name+"/roles/contract_developer", nil).Want(http.StatusOK)
		standin.Create(developer, contract, `{"abi":1}`)
	}
	olga.Post("/v1/groups", `{"name":"deal","members":["mia"]}`).Want(http.StatusCreated)
	rita.Post("/v1/groups", `{"name":"club"}`).Want(http.StatusCreated)

	addKey := func(body string) string {
		return olga.Post("/v1/accounts/olga/keys", body).Want(http.StatusCreated).Field("api_key")
	}
	addKey(`{"public_key":"` + hex.EncodeToString(public) + `"}`)
	w.bearers = map[callers]string{
		stranger: "", revoked: addKey(`{"id":"lost"}`), plain: pat.Key, rival: rita.Key, member: mia.Key,
		owner: olga.Key, admin: root.Key,
		readOnly:    addKey(`{"read_only":true}`),
		accessToken: auth.AccessTokens(w.ledgerID, "olga", private, time.Now)(),
		ticket:      olga.Post("/v1/events/tickets", nil).Want(http.StatusCreated).Field("ticket"),
	}
	w.addLimitedKeys(t, olga)
	w.addSharedControl(olga)
	// A service that remembered keys would have its chance here.
	for _, path := range []string{"/v1/whoami", "/v1/accounts", "/v1/subscriptions", "/v1/follows"} {
		stacktest.NewClient(t, w.stack.URL, w.bearers[revoked]).Get(path).Want(http.StatusOK)
	}
	olga.Do(http.MethodDelete, "/v1/accounts/olga/keys/lost", nil).Want(http.StatusOK)
	return w
}

type request struct {
	method, path, body string
	query              url.Values
	header             http.Header
}

func (r request) String() string {
	return fmt.Sprintf("%s %.200s?%.200s %.200q %.300q", r.method, r.path, r.query.Encode(), r.header, r.body)
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// request makes what a rule needs, and returns its request.
func (w *world) request(t *testing.T, rule rule) request {
	t.Helper()
	w.uses++
	signed := ledger.Sign(ledger.Claims{
		Ledger: w.ledgerID, Sender: "olga", Nonce: ledger.NewNonce(),
		Exp:     float64(time.Now().Add(ledger.DefaultLifetime).Unix()),
		Actions: []ledger.Action{{Contract: "token", Action: "transfer", Args: jsonx.Raw(payment)}},
	}, w.ownersKey)
	id := ""
	fill := func(text string) string {
		return strings.NewReplacer("$N", strconv.Itoa(w.uses), "$ID", id, "$RECEIVER", w.receiver, "$SIGNED",
			signed.Body).Replace(text)
	}
	for _, step := range rule.after {
		who := owner
		if rest, found := strings.CutPrefix(step, "admin "); found {
			who, step = admin, rest
		} else if rest, found := strings.CutPrefix(step, "ann "); found {
			who, step = orgAdmin, rest
		}
		parts := strings.SplitN(fill(step), " ", 3)
		needed := request{method: parts[0], path: parts[1], body: parts[2], query: url.Values{"wait": {"60s"}}}
		if needed.path == "/v1/subscriptions" || needed.path == "/v1/follows" {
			needed.query = nil // these make no transaction to wait for
		}
		status, body := w.send(t, who, needed)
		if status > http.StatusCreated {
			t.Fatalf("for %s, %s: %d %.300s", rule.operation, parts, status, body)
		}
		id = cmp.Or(stacktest.Field([]byte(body), "id"), stacktest.Field([]byte(body), "hash"))
	}

	route := w.routes[rule.operation]
	at, query, _ := strings.Cut(fill(rule.at), "?")
	words := strings.Fields(at)
	made := request{method: route.method, body: fill(rule.body), header: http.Header{}}
	made.query, _ = url.ParseQuery(query)
	made.path = pathParameter.ReplaceAllStringFunc(route.path, func(string) (word string) {
		word, words = words[0], words[1:]
		return word
	})
	if route.method != http.MethodGet && route.Parameters.GetByInAndName("query", "wait") != nil {
		made.query.Set("wait", "60s") // a 202 would hide a refusal
	}
	return made
}

var transport = &http.Transport{ResponseHeaderTimeout: stacktest.Patience}

// send checks the answer against the specification. Of a stream it reads the headers alone.
func (w *world) send(t *testing.T, who callers, r request) (status int, body string) {
	t.Helper()
	sent, err := http.NewRequestWithContext(t.Context(), r.method, w.stack.URL+r.path+"?"+r.query.Encode(),
		strings.NewReader(r.body))
	if err != nil {
		t.Fatal(err)
	}
	if r.header != nil {
		sent.Header = r.header.Clone()
	}
	if bearer := w.bearers[who]; bearer != "" {
		sent.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := transport.RoundTrip(sent)
	if err != nil {
		t.Fatalf("%s: %v", r, err)
	}
	defer func() { _ = response.Body.Close() }()
	var answer []byte
	if endless := response.Header.Get("Content-Type") == "text/event-stream" || r.path == "/v1/stream" ||
		r.query.Has("follow"); !endless || response.StatusCode != http.StatusOK {
		answer, err = io.ReadAll(response.Body)
		if err != nil {
			t.Fatalf("%s: %v", r, err)
		}
	}
	if err := stacktest.Conforms(response, answer); err != nil {
		t.Errorf("%s departs from api/openapi.yaml: %.300v\n%.300s", r, err, answer)
	}
	return response.StatusCode, string(answer)
}
