package gateway_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/gateway"
	"github.com/indenture/indenture/internal/platform/daemon"
)

func upstream(t *testing.T, name string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, name, " ", r.RequestURI)
	}))
	t.Cleanup(server.Close)
	return server
}

func open(t *testing.T, config gateway.Config) http.Handler {
	program, err := config.Start(t.Context(), slog.New(slog.DiscardHandler), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Stop)
	var front daemon.Front
	front.Open(program)
	return &front
}

func start(t *testing.T, config gateway.Config) (get func(path string) (int, string)) {
	server := httptest.NewServer(open(t, config))
	t.Cleanup(server.Close)
	return func(path string) (int, string) {
		response, err := http.Get(server.URL + path)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
}

func TestRequestsReachTheirServiceUnchanged(t *testing.T) {
	get := start(t, gateway.Config{
		ExecutorURL: upstream(t, "executor").URL, RegistryURL: upstream(t, "registry").URL,
		EventsURL: upstream(t, "events").URL, CopierURL: upstream(t, "copier").URL,
	})
	for path, service := range map[string]string{
		"/v1/accounts/alice":         "registry",
		"/v1/contracts":              "registry",
		"/v1/groups?limit=1":         "registry",
		"/v1/events?type=%zz;x":      "events",
		"/v1/subscriptions/s":        "events",
		"/v1/follows":                "copier",
		"/v1/venues":                 "copier",
		"/v1/state/token/a%2Fb%25":   "executor",
		"/v1/state/token/a//b/../c":  "executor",
		"/v1/calls/accounts/create":  "executor",
		"/v1/state/events/%E2%82%AC": "executor",
	} {
		if _, body := get(path); body != service+" "+path {
			t.Errorf("%s: got %q, want it at the %s", path, body, service)
		}
	}
}

func TestAServiceThatIsDownIsNamed(t *testing.T) {
	events := upstream(t, "events")
	get := start(t, gateway.Config{
		ExecutorURL: upstream(t, "executor").URL, RegistryURL: upstream(t, "registry").URL, EventsURL: events.URL,
	})
	expect := func(path string, status int, text string) {
		t.Helper()
		if got, body := get(path); got != status || !strings.Contains(body, text) {
			t.Errorf("%s: got %d %.200s, want %d with %q", path, got, body, status, text)
		}
	}
	expect("/readyz", 200, "ready")
	expect("/v1/follows", 404, "no copier service")
	events.Close()
	expect("/readyz", 503, "the events service did not answer")
	expect("/v1/events", 503, "the events service did not answer")
	expect("/healthz", 200, "alive")
	expect("/v1/ledger", 200, "executor")
	expect("/openapi.yaml", 200, "openapi: 3.0.3")
	expect("/docs", 200, "swagger-ui-bundle.js")
	expect("/docs/swagger-ui-bundle.js", 200, "SwaggerUIBundle")
	expect("/nothing", 404, "unknown_route")
}

func TestThePageMayReachTheProvidersTokenEndpoints(t *testing.T) {
	executor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"items":[{"name":"down"},{"token_endpoint":"https://login.example.com:8443/a;b?c"}]}`)
	}))
	front := open(t, gateway.Config{ExecutorURL: executor.URL, RegistryURL: executor.URL, EventsURL: executor.URL})
	for _, path := range []string{"/", "/sign-on/acme?code=c"} {
		answer := httptest.NewRecorder()
		front.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		policy := answer.Header().Get("Content-Security-Policy")
		if !strings.Contains(answer.Body.String(), "main.js") ||
			!strings.HasSuffix(policy, "; connect-src 'self' https://login.example.com:8443") {
			t.Errorf("%s: got %d with the policy %s", path, answer.Code, policy)
		}
		executor.Close() // what it last said still holds
	}
}

// closedAtEnd is a body as the server leaves it once the answer has begun.
type closedAtEnd struct {
	*strings.Reader
	overrun atomic.Bool
}

func (b *closedAtEnd) Read(p []byte) (int, error) {
	if b.Len() == 0 {
		b.overrun.Store(true)
		return 0, http.ErrBodyReadAfterClose
	}
	return b.Reader.Read(p)
}

func TestAForwardedBodyIsNotReadPastItsLength(t *testing.T) {
	url := upstream(t, "executor").URL
	front := open(t, gateway.Config{ExecutorURL: url, RegistryURL: url, EventsURL: url})
	body := &closedAtEnd{Reader: strings.NewReader("{}")}
	request, answer := httptest.NewRequest(http.MethodPost, "/v1/replays", struct{ io.Reader }{body}),
		httptest.NewRecorder()
	request.ContentLength = 2
	front.ServeHTTP(answer, request)
	if body.overrun.Load() || answer.Body.String() != "executor /v1/replays" {
		t.Errorf("read past the end: %v; answer: %s", body.overrun.Load(), answer.Body)
	}
}
