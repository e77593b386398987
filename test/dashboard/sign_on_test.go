package dashboard_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/oidctest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// company is a ledger whose people sign in at a real provider.
type company struct {
	scene
	provider *oidctest.Provider
}

func newCompany(t *testing.T, provider *oidctest.Provider, flags ...string) company {
	c := company{provider: provider}
	c.Stack = stacktest.Dev(t, stacktest.WithArgs(append(flags, "--oidc-providers", provider.File)...))
	c.Admin.CreateToken("EUR", "100", "admin")
	return c
}

func TestAProvidersTokens(t *testing.T) {
	provider := oidctest.Start(t)
	provider.Control("down=true")
	c := newCompany(t, provider)
	t.Run("work in every service", c.everyService)
	t.Run("end their streams, as revoking their login does", c.streams)
}

func (c company) login(subject string) map[string]any {
	return map[string]any{"issuer": c.provider.Issuer, "subject": subject}
}

func (c company) backend(t *testing.T) *stacktest.Client {
	return stacktest.NewClient(t, c.URL, c.provider.Token())
}

func (c company) everyService(t *testing.T) {
	admin := c.admin(t)
	if got := stacktest.NewClient(t, c.URL, "").Get("/v1/sign-on").Want(http.StatusOK); got.Field("items.0.label") !=
		"Acme" || got.Field("items.0.token_endpoint") != "" {
		t.Errorf("while the provider has been down from the start: %s", got.Body)
	}
	c.provider.Control("down=false")
	backend := c.backend(t)
	if got := backend.Get("/v1/whoami").Want(http.StatusUnauthorized); !strings.Contains(got.Field("detail"),
		oidctest.Backend) {
		t.Errorf("a subject without an account is told %s", got.Body)
	}
	admin.Post("/v1/accounts", map[string]any{"name": "erp", "oidc": c.login(oidctest.Backend)}).
		Want(http.StatusCreated)
	admin.Call("token", "transfer", `{"to":"erp","amount":"10","symbol":"EUR"}`).Want(http.StatusOK)
	use := func(backend *stacktest.Client) {
		t.Helper()
		paid := backend.Call("token", "transfer", `{"to":"admin","amount":"1","symbol":"EUR"}`).Want(http.StatusOK)
		if paid.Field("sender") != "erp" {
			t.Errorf("the payment is %s", paid.Body)
		}
		backend.Do(http.MethodPut, "/v1/accounts/erp/data/seen", "true").Want(http.StatusOK)
		backend.Post("/v1/events/tickets", nil).Want(http.StatusCreated)
		backend.Get("/v1/follows").Want(http.StatusOK)
	}
	use(backend)
	backend.Post("/v1/accounts/erp/keys", "{}").Want(http.StatusForbidden) // it would outlast the token
	c.provider.Control("down=true")
	use(backend)
	c.provider.Control("down=false&rotate")
	use(c.backend(t))
	backend.Get("/v1/whoami").Want(http.StatusUnauthorized) // the provider has withdrawn its key
}

// follow opens a stream, and returns a function that waits for its end.
func (c company) follow(t *testing.T, path, token string) (ended func()) {
	t.Helper()
	request, _ := http.NewRequest(http.MethodGet, c.URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Timeout: stacktest.Patience}).Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %v, %v", path, response, err)
	}
	return func() {
		t.Helper()
		defer func() { _ = response.Body.Close() }()
		if _, err := io.Copy(io.Discard, response.Body); err != nil {
			t.Errorf("%s did not end: %v", path, err)
		}
	}
}

func (c company) streams(t *testing.T) {
	admin := c.admin(t)
	admin.Do(http.MethodPut, "/v1/accounts/erp/roles/admin", "{}").Want(http.StatusOK) // to read a log
	// Another key keeps the account alive.
	admin.Post("/v1/accounts/erp/keys", "{}").Want(http.StatusCreated)
	endWith := func(cause func(*stacktest.Client), paths ...string) {
		t.Helper()
		backend := c.backend(t)
		byTicket := "/v1/events?ticket=" + backend.Post("/v1/events/tickets", nil).Field("ticket")
		ends := []func(){c.follow(t, byTicket, "")}
		for _, path := range append(paths, "/v1/events", "/v1/logs/exchange?follow=true") {
			ends = append(ends, c.follow(t, path, backend.Key))
		}
		cause(backend)
		for _, ended := range ends {
			ended()
		}
		backend.Get("/v1/whoami").Want(http.StatusUnauthorized)
		stacktest.NewClient(t, c.URL, "").Get(byTicket).Want(http.StatusUnauthorized)
	}
	c.provider.Control("lifetime=4s")
	endWith(func(*stacktest.Client) {}, "/v1/stream")
	c.provider.Control("lifetime=1h")
	endWith(func(backend *stacktest.Client) {
		admin.Do(http.MethodDelete, "/v1/accounts/erp/keys/"+backend.Get("/v1/whoami").Field("key_id"), nil).
			Want(http.StatusOK)
	})
}
