package oidc

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/platform/sleep"
)

const (
	discoveryPath = "/.well-known/openid-configuration"

	// refreshInterval bounds how long a key that its provider has withdrawn is still taken.
	refreshInterval = 5 * time.Minute
	retryInterval   = 5 * time.Second
	// maxKeyAge bounds that while the provider cannot be reached.
	maxKeyAge = 24 * time.Hour
	// Tokens with unknown keys cause demandBurst fetches at once, and then one each demandInterval.
	demandInterval = 10 * time.Second
	demandBurst    = 3

	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 1 << 20
	maxKeys          = 100
	minRSABits       = 2048
	maxRSABits       = 8192
)

// metadata is the part of a discovery document that is used.
type metadata struct {
	Issuer                string `json:"issuer"`
	KeysURL               string `json:"jwks_uri"`
	AuthorizationEndpoint string `json:"authorization_endpoint"`
	TokenEndpoint         string `json:"token_endpoint"`
}

// knowledge is what a provider last said. It is never changed.
type knowledge struct {
	metadata
	keys    []jose.JSONWebKey
	fetched time.Time
	// current is set if the last fetch succeeded, and failed if it did not. Before the first, neither is.
	current, failed bool
}

type provider struct {
	Config
	audiences []string
	log       *slog.Logger
	now       func() time.Time
	client    *http.Client
	demands   *rate.Limiter
	known     atomic.Pointer[knowledge]

	mutex sync.Mutex
	// fetching is closed when the fetch under way ends, and nil if there is none.
	fetching chan struct{}
}

func newProvider(config Config, env service.Env) *provider {
	p := &provider{
		Config: config, audiences: config.Audiences, log: env.Log.With("provider", config.Name), now: env.Now,
		demands: rate.NewLimiter(rate.Every(demandInterval), demandBurst),
		// A redirect could lead from HTTPS to plain HTTP.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		}},
	}
	if config.ClientID != "" {
		p.audiences = slices.Concat(config.Audiences, []string{config.ClientID})
	}
	p.known.Store(&knowledge{})
	return p
}

func (p *provider) follow(ctx context.Context) {
	for {
		known := p.known.Load()
		if !known.current || p.now().Sub(known.fetched).Abs() >= refreshInterval {
			p.refresh(ctx, false)
		}
		if !sleep.For(ctx, retryInterval) {
			return
		}
	}
}

// refresh waits for a fetch, which all who ask meanwhile share. Anybody can cause a demand, with a
// made-up token, so those are rationed.
func (p *provider) refresh(ctx context.Context, demand bool) {
	p.mutex.Lock()
	if p.fetching == nil && (!demand || p.demands.AllowN(p.now(), 1)) {
		p.fetching = make(chan struct{})
		go p.update()
	}
	done := p.fetching
	p.mutex.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// update has a context of its own, since the request that caused it may leave before the others.
func (p *provider) update() {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	before := *p.known.Load()
	after, err := p.fetch(ctx)
	if err != nil {
		after = before
		after.current, after.failed = false, true
	}
	switch {
	case err != nil && !before.failed:
		p.log.Warn("cannot get the keys of an OpenID Connect provider", "error", err)
	case err == nil && !before.current:
		p.log.Info("got the keys of an OpenID Connect provider", "keys", len(after.keys))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.known.Store(&after)
	close(p.fetching)
	p.fetching = nil
}

func (p *provider) fetch(ctx context.Context) (knowledge, error) {
	learned := knowledge{current: true}
	if err := p.get(ctx, strings.TrimSuffix(p.Issuer, "/")+discoveryPath, &learned.metadata); err != nil {
		return learned, err
	}
	if err := p.checkMetadata(learned.metadata); err != nil {
		return learned, err
	}
	var set struct {
		Keys *[]jsonx.Raw `json:"keys"`
	}
	if err := p.get(ctx, learned.KeysURL, &set); err != nil {
		return learned, err
	}
	if set.Keys == nil || len(*set.Keys) > maxKeys {
		return learned, fmt.Errorf("%s must list keys, at most %d", learned.KeysURL, maxKeys)
	}
	for _, encoded := range *set.Keys {
		// A set may also hold keys for encryption, and of kinds that are newer than this program.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && (key.Use == "" || key.Use == "sig") && isStrong(key) {
			learned.keys = append(learned.keys, key)
		}
	}
	learned.fetched = p.now()
	return learned, nil
}

func (p *provider) checkMetadata(m metadata) error {
	if m.Issuer != p.Issuer {
		return fmt.Errorf("it calls itself %.200q, and is listed as %q; the two must be equal", m.Issuer, p.Issuer)
	}
	plain := strings.HasPrefix(p.Issuer, "http:")
	err := checkURL("its jwks_uri", m.KeysURL, plain)
	if p.ClientID == "" {
		return err
	}
	return errors.Join(err, checkURL("its authorization_endpoint", m.AuthorizationEndpoint, plain),
		checkURL("its token_endpoint", m.TokenEndpoint, plain))
}

func isStrong(key jose.JSONWebKey) bool {
	switch public := key.Key.(type) {
	case *rsa.PublicKey:
		return public.N.BitLen() >= minRSABits && public.N.BitLen() <= maxRSABits
	case *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}

func (p *provider) get(ctx context.Context, url string, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", url, response.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDocumentBytes))
	if err == nil {
		err = jsonx.Unmarshal(body, document)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return nil
}
