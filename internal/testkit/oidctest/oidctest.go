// Package oidctest runs tools/oidcprovider, a real OpenID Connect provider, on loopback.
package oidctest

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

const (
	// Password signs in any name, which is then the subject.
	Password = "secret"
	// Backend is the subject of Provider.Token.
	Backend = "backend"
)

// Provider is a running one.
type Provider struct {
	Issuer string
	// File lists it for --oidc-providers, under the name acme.
	File string
	t    testing.TB
}

// Start returns once the provider has bound its port.
func Start(t testing.TB) *Provider {
	t.Helper()
	p := &Provider{t: t, File: filepath.Join(t.TempDir(), "providers.json")}
	build := exec.Command("go", "tool", "-n", "oidcprovider")
	build.Dir, build.Stderr = filepath.Join(needs.Root(t), "tools", "oidcprovider"), os.Stderr
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	program, err := build.Output()
	p.check(err)
	command := exec.Command(strings.TrimSpace(string(program)))
	command.Stderr = os.Stderr
	input, err := command.StdinPipe()
	p.check(err)
	output, err := command.StdoutPipe()
	p.check(err)
	p.check(command.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = command.Wait()
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	p.check(err)
	p.Issuer = strings.TrimSpace(line)
	p.check(os.WriteFile(p.File, fmt.Appendf(nil, `[{"name": "acme", "label": "Acme", "issuer": %q,
		"client_id": "dashboard", "scope": "openid offline_access", "audiences": ["ledger"]}]`, p.Issuer), 0o600))
	return p
}

// Control takes a query of rotate, down=true or false, lifetime=DURATION and redirect=URI.
func (p *Provider) Control(query string) {
	p.t.Helper()
	p.post("/control?"+query, nil)
}

// Token returns an access token, by the grant of client credentials.
func (p *Provider) Token() string {
	p.t.Helper()
	return stacktest.Field(p.post("/oauth/token", url.Values{
		"grant_type": {"client_credentials"}, "client_id": {Backend}, "client_secret": {Password},
	}), "access_token")
}

func (p *Provider) post(path string, form url.Values) []byte {
	p.t.Helper()
	response, err := http.PostForm(p.Issuer+path, form)
	p.check(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	p.check(err)
	if response.StatusCode != http.StatusOK {
		p.t.Fatalf("the provider answered %s with %s: %s", path, response.Status, body)
	}
	return body
}

func (p *Provider) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
