// Package oidc checks the tokens of OpenID Connect providers, and follows their keys.
package oidc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/textfile"
)

const maxProviders = 100

var (
	providerName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)
	// plainHost keeps out of a host all that would mean something in a Content-Security-Policy.
	plainHost = regexp.MustCompile(`^[A-Za-z0-9.-]+(:\d+)?$`)
)

// Config is one entry of the file of providers.
type Config struct {
	// Name ends the dashboard's redirect URI, so that one provider's answer cannot pass for another's.
	Name   string `json:"name"`
	Label  string `json:"label"`
	Issuer string `json:"issuer"`
	// ClientID is the dashboard's, and the audience of its ID tokens.
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
	// Audiences are those of other tokens that are meant for this ledger.
	Audiences []string `json:"audiences"`
}

// Providers are those whose tokens a ledger takes. The zero value has none.
type Providers struct {
	all []*provider
	now func() time.Time
}

// Load reads the file of providers, if path names one. It asks no provider, so none has to be up.
func Load(path string, env service.Env) (Providers, error) {
	configs, err := read(path)
	if err != nil {
		return Providers{}, fmt.Errorf("--oidc-providers: %w", err)
	}
	providers := Providers{now: env.Now}
	for _, config := range configs {
		providers.all = append(providers.all, newProvider(config, env))
	}
	promauto.With(env.Metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "indenture_oidc_providers_down", Help: "OpenID Connect providers whose keys could not be fetched.",
	}, providers.down)
	return providers, nil
}

func (p Providers) down() (count float64) {
	for _, one := range p.all {
		if one.known.Load().failed {
			count++
		}
	}
	return count
}

func read(path string) (configs []Config, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Read(path)
	if err == nil {
		err = jsonx.UnmarshalFile(text, &configs, jsonx.UnmarshalStrict)
	}
	if err != nil {
		return nil, err
	}
	return configs, check(configs)
}

func check(configs []Config) error {
	if len(configs) > maxProviders {
		return fmt.Errorf("it lists %d providers, and may list %d", len(configs), maxProviders)
	}
	for i, c := range configs {
		if err := c.check(); err != nil {
			return fmt.Errorf("provider %d: %w", i+1, err)
		}
		if slices.ContainsFunc(configs[:i], func(o Config) bool { return o.Name == c.Name || o.Issuer == c.Issuer }) {
			return fmt.Errorf("provider %d has the name or the issuer of an earlier one", i+1)
		}
	}
	return nil
}

func (c Config) check() error {
	switch {
	case !providerName.MatchString(c.Name):
		return fmt.Errorf("name takes up to 40 lower-case letters, digits and -, not %q", c.Name)
	case c.ClientID == "" && len(c.Audiences) == 0 || slices.Contains(c.Audiences, ""):
		return errors.New("give client_id or audiences, so that tokens for other applications are refused")
	case c.Scope != "" && !slices.Contains(strings.Fields(c.Scope), "openid"):
		return fmt.Errorf("scope must hold the word openid, and is %q", c.Scope)
	case strings.ContainsAny(c.Issuer, "?#"):
		return fmt.Errorf("an issuer has no query or fragment, unlike %q", c.Issuer)
	case strings.Contains(c.Issuer, discoveryPath):
		return fmt.Errorf("issuer is the address before %s", discoveryPath)
	}
	return checkURL("issuer", c.Issuer, true)
}

// checkURL allows plain HTTP only on loopback, and there only if plain is set.
func checkURL(what, text string, plain bool) error {
	address, err := url.Parse(text)
	if err == nil && address.User == nil && plainHost.MatchString(address.Host) {
		loopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
		if address.Scheme == "https" || address.Scheme == "http" && plain && loopback {
			return nil
		}
	}
	return fmt.Errorf("%s must look like https://login.example.com, not %.200q", what, text)
}

// Run keeps every provider's keys fresh until ctx ends. An outage is no error.
func (p Providers) Run(ctx context.Context) error {
	var group sync.WaitGroup
	for _, one := range p.all {
		group.Go(func() { one.follow(ctx) })
	}
	group.Wait()
	return nil
}

// LoginsPath is the route that answers with Providers.Logins.
const LoginsPath = "/v1/sign-on"

// Login is what a browser needs to sign in at a provider. The endpoints are empty until it has answered.
type Login struct {
	Name     string `json:"name"`
	Label    string `json:"label"`
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`

	AuthorizationEndpoint string `json:"authorization_endpoint,omitzero"`
	TokenEndpoint         string `json:"token_endpoint,omitzero"`
}

// Logins lists the providers at which the dashboard has a client. It asks none of them.
func (p Providers) Logins() []Login {
	logins := []Login{}
	for _, one := range p.all {
		if one.ClientID != "" {
			known := one.known.Load()
			logins = append(logins, Login{
				Name: one.Name, Label: cmp.Or(one.Label, one.Name), Issuer: one.Issuer, ClientID: one.ClientID,
				Scope:                 cmp.Or(one.Scope, "openid"),
				AuthorizationEndpoint: known.AuthorizationEndpoint, TokenEndpoint: known.TokenEndpoint,
			})
		}
	}
	return logins
}
