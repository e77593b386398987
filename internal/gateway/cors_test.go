package gateway_test

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/gateway"
	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/settings"
)

func listen(t *testing.T, handler http.Handler, flags ...string) string {
	endpoint, err := settings.Load[daemon.Endpoint](append(flags, "--listen=0")...)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := endpoint.Bind()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(listener.Serve(handler, slog.New(slog.DiscardHandler), func(err error) { t.Error(err) }).Stop)
	return listener.URL()
}

func TestTheFirstProgramWithAListOfOriginsDecides(t *testing.T) {
	const app, other = "https://app.example.com", "https://other.example.com"
	service := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		httpx.Error(w, r, problem.Unavailable("still starting"))
	}), "--cors-origins="+app+","+other)
	config := gateway.Config{ExecutorURL: service, RegistryURL: service, EventsURL: service}
	silent := listen(t, open(t, config))
	listing := listen(t, open(t, config), "--cors-origins= HTTPS://App.Example.com:443/ ")
	anyOne := listen(t, open(t, config), "--cors-origins=*")
	for _, c := range []struct {
		method, url, origin string
		status              int
		allowed             bool
	}{
		{"GET", listing + "/v1/ledger", app, 503, true},
		{"POST", listing + "/v1/accounts", app, 503, true},
		{"GET", listing + "/v1/follows", app, 404, true}, // the gateway's own answer
		{"GET", listing + "/v1/events?ticket=t", app, 200, true},
		{"GET", listing + "/openapi.yaml", app, 200, true},
		{"OPTIONS", listing + "/v1/accounts/a/keys/k", app, 204, true},
		{"GET", listing + "/", app, 200, false},
		{"GET", listing + "/v1/ledger", other, 503, false},
		{"GET", listing + "/v1/ledger", "null", 503, false},
		{"OPTIONS", listing + "/v1/ledger", other, 403, false},
		{"GET", silent + "/v1/ledger", other, 503, true},
		{"OPTIONS", silent + "/v1/events/tickets", other, 204, true},
		{"GET", silent + "/v1/ledger", "https://app.example.com.evil.example", 503, false},
		{"GET", anyOne + "/v1/ledger", "http://localhost:3000", 503, true},
	} {
		request, _ := http.NewRequest(c.method, c.url, nil)
		request.Header = http.Header{"Origin": {c.origin}, "Accept": {"text/event-stream"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		var want []string
		if c.allowed {
			want = []string{c.origin}
		}
		if got := response.Header["Access-Control-Allow-Origin"]; response.StatusCode != c.status ||
			!slices.Equal(got, want) {
			t.Errorf("%+v: got %d, allowing %q", c, response.StatusCode, got)
		}
	}
}

func TestAnEmptyVariableListsNoOrigin(t *testing.T) {
	t.Setenv("INDENTURE_CORS_ORIGINS", "") // as Compose passes on one that is not set
	if endpoint, err := settings.Load[daemon.Endpoint](); err != nil || len(endpoint.CORSOrigins) > 0 {
		t.Errorf("got %q, %v", endpoint.CORSOrigins, err)
	}
}

func TestAnOriginThatNoBrowserSendsIsRefused(t *testing.T) {
	for origin, want := range map[string]string{
		"app.example.com": "must look like", "https://app.example.com/shop": "must look like", "null": "must look like",
		"https://*.example.com": "list each host", "https://bücher.example": "ASCII",
	} {
		_, err := settings.Load[daemon.Endpoint]("--cors-origins=" + origin)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a mention of %q", origin, err, want)
		}
	}
}
