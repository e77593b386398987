package oidc

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/service"
)

const issuer = "https://login.example.com/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fake is a provider within the process, on the test's clock. test/dashboard uses a real one.
type fake struct {
	mutex    sync.Mutex
	keys     map[string]crypto.Signer
	metadata metadata
	down     bool
	fetches  int
}

func (f *fake) RoundTrip(r *http.Request) (*http.Response, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var document any = f.metadata
	if r.URL.Path == discoveryPath {
		f.fetches++
	} else {
		keys := []any{map[string]string{"kty": "AKP", "kid": "of a newer kind"}}
		for id, key := range f.keys {
			keys = append(keys, jose.JSONWebKey{Key: key.Public(), KeyID: id})
		}
		document = map[string]any{"keys": keys}
	}
	if f.down {
		return nil, errors.New("connection refused")
	}
	answer := httptest.NewRecorder()
	_, _ = answer.Write(must(json.Marshal(document)))
	return answer.Result(), nil
}

func (f *fake) change(edit func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	edit()
}

func load(t testing.TB, text string) (Providers, error) {
	path := filepath.Join(t.TempDir(), "providers.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now})
}

func open(t testing.TB, keys map[string]crypto.Signer) (Providers, *fake) {
	f := &fake{keys: keys, metadata: metadata{issuer, issuer + "keys", issuer + "auth", issuer + "token"}}
	providers := must(load(t, "\ufeff"+`[{"name":"acme","issuer":"`+issuer+`","client_id":"web","audiences":["api"]}]`))
	providers.all[0].client.Transport = f
	return providers, f
}

func newKey() crypto.Signer { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

// sign takes changes to a good token's claims, and under "header" to its header. Nil removes one.
func sign(method jwt.SigningMethod, id string, key any, changes map[string]any) string {
	said := jwt.MapClaims{"iss": issuer, "sub": "ada", "aud": "api", "exp": time.Now().Add(100 * time.Hour).Unix()}
	maps.Copy(said, changes)
	header, _ := said["header"].(map[string]any)
	maps.DeleteFunc(said, func(name string, value any) bool { return value == nil || name == "header" })
	token := jwt.NewWithClaims(method, said)
	token.Header["kid"] = id
	maps.Copy(token.Header, header)
	return must(token.SignedString(key))
}

func want(t *testing.T, providers Providers, token string, status int, text string) {
	t.Helper()
	got, err := providers.Verify(t.Context(), token)
	if status == http.StatusOK && (err != nil || got.Issuer != issuer || got.Subject != "ada") ||
		status != http.StatusOK && (problem.StatusOf(err) != status || !strings.Contains(err.Error(), text)) {
		t.Errorf("got %+v, %v; want %d %s", got, err, status, text)
	}
}

func TestATokenMustBeRightInEveryPart(t *testing.T) {
	ec, strong, weak := newKey(), must(rsa.GenerateKey(rand.Reader, 2048)), must(rsa.GenerateKey(rand.Reader, 1024))
	ed := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	providers, _ := open(t, map[string]crypto.Signer{"ec": ec, "rsa": strong, "weak": weak, "ed": ed})
	with := func(name string, value any) string {
		return sign(jwt.SigningMethodES256, "ec", ec, map[string]any{name: value})
	}
	for _, token := range []string{
		with("aud", []string{"other", "web"}), with("nbf", time.Now().Add(clockSkew/2).Unix()),
		with("header", map[string]any{"typ": "application/at+JWT"}), sign(jwt.SigningMethodES256, "", ec, nil),
		sign(jwt.SigningMethodRS256, "rsa", strong, nil), sign(jwt.SigningMethodPS384, "rsa", strong, nil),
		sign(jwt.SigningMethodEdDSA, "ed", ed, nil),
	} {
		want(t, providers, token, http.StatusOK, "")
	}
	public := must(x509.MarshalPKIXPublicKey(strong.Public()))
	good, other := strings.Split(with("sub", "ada"), "."), strings.Split(with("sub", "admin"), ".")
	for _, c := range [][2]string{
		{with("iss", strings.TrimSuffix(issuer, "/")), "not listed"},
		{with("aud", "shop"), "audience"},
		{with("aud", nil), "audience"},
		{with("aud", ""), "audience"},
		{with("sub", nil), "no subject"},
		{with("exp", nil), "no expiry"},
		{with("exp", time.Now().Unix()-1), "expired"},
		{with("exp", time.Now().UnixMilli()), "milliseconds"},
		{with("nbf", time.Now().Add(2*clockSkew).Unix()), "not good before"},
		{with("cnf", map[string]any{"jkt": "x"}), "bound to a key"},
		{with("events", map[string]any{}), "reports an event"},
		{with("header", map[string]any{"typ": "logout+jwt"}), "its type"},
		{with("header", map[string]any{"crit": []string{"b64"}}), "critical"},
		{with("header", map[string]any{"alg": "ES256K"}), "alg"},
		{with("groups", strings.Repeat("g", maxTokenBytes)), "more than"},
		{sign(jwt.SigningMethodNone, "rsa", jwt.UnsafeAllowNoneSignatureType, nil), "algorithm is none"},
		{sign(jwt.SigningMethodHS256, "rsa", public, nil), "algorithm is HS256"},
		{sign(jwt.SigningMethodRS256, "weak", weak, nil), "no such key"},
		{sign(jwt.SigningMethodES256, "ec", newKey(), nil), "signature is wrong"},
		{sign(jwt.SigningMethodES256, "rsa", ec, nil), "signature is wrong"},
		{good[0] + "." + other[1] + "." + good[2], "signature is wrong"},
		{good[0] + "." + good[1] + ".", "signature is wrong"},
	} {
		want(t, providers, c[0], http.StatusUnauthorized, c[1])
	}
	for _, token := range []string{"a.b.c", with("iss", nil),
		sign(jwt.SigningMethodEdDSA, "", ed, map[string]any{"iss": "my-backend", "ledger": "1f"})} {
		if _, err := providers.Verify(t.Context(), token); !errors.Is(err, ErrOwnToken) {
			t.Errorf("%s: got %v", token, err)
		}
	}
}

func following(t *testing.T, providers Providers) {
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(stop)
	go func() { _ = providers.Run(ctx) }()
	synctest.Wait()
}

func pass(duration time.Duration) {
	time.Sleep(duration) // on the bubble's clock
	synctest.Wait()
}

func TestKeysAreFollowedThroughRotationsAndOutages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, second := newKey(), newKey()
		old, fresh := sign(jwt.SigningMethodES256, "1", first, nil), sign(jwt.SigningMethodES256, "2", second, nil)
		providers, f := open(t, map[string]crypto.Signer{"1": first})
		f.down = true
		following(t, providers)
		want(t, providers, old, http.StatusServiceUnavailable, "provider acme")
		f.change(func() { f.down = false })
		pass(retryInterval)
		if got := providers.Logins()[0].TokenEndpoint; got != issuer+"token" {
			t.Errorf("once the provider is up, its token endpoint is %q", got)
		}
		want(t, providers, old, http.StatusOK, "")

		f.change(func() { f.keys["2"] = second })
		want(t, providers, fresh, http.StatusOK, "")
		f.change(func() { delete(f.keys, "1") })
		pass(refreshInterval + retryInterval)
		want(t, providers, old, http.StatusUnauthorized, "no such key")

		f.change(func() { f.down = true })
		pass(maxKeyAge - time.Minute)
		want(t, providers, fresh, http.StatusOK, "")
		pass(2 * time.Minute)
		want(t, providers, fresh, http.StatusServiceUnavailable, "provider acme")

		f.change(func() { f.down, f.keys["2"] = false, first }) // a new key under the old id
		want(t, providers, sign(jwt.SigningMethodES256, "2", first, nil), http.StatusOK, "")
	})
}

func TestAFloodOfBadTokensCostsTheProviderLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		key, stranger := newKey(), newKey()
		providers, f := open(t, map[string]crypto.Signer{"1": key})
		following(t, providers)
		const seconds = 60
		for second := range seconds {
			var flood sync.WaitGroup
			for i := range 20 {
				flood.Go(func() {
					want(t, providers, sign(jwt.SigningMethodES256, fmt.Sprint(second, i), stranger, nil),
						http.StatusUnauthorized, "no such key")
				})
			}
			want(t, providers, sign(jwt.SigningMethodES256, "1", key, nil), http.StatusOK, "")
			flood.Wait()
			pass(time.Second)
		}
		if most := 1 + demandBurst + int(seconds*time.Second/demandInterval); f.fetches > most {
			t.Errorf("the provider was asked %d times, want at most %d", f.fetches, most)
		}
	})
}

func TestAProviderCannotSendBrowsersOrKeysAstray(t *testing.T) {
	key := newKey()
	for _, spoil := range []func(*metadata){
		func(m *metadata) { m.Issuer = "https://rival.example.com/" },
		func(m *metadata) { m.KeysURL = "http://127.0.0.1/keys" },
		func(m *metadata) { m.AuthorizationEndpoint = "javascript:alert(1)" },
		func(m *metadata) { m.TokenEndpoint = "https://a.example.com;script-src/token" },
	} {
		providers, f := open(t, map[string]crypto.Signer{"1": key})
		spoil(&f.metadata)
		want(t, providers, sign(jwt.SigningMethodES256, "1", key, nil), http.StatusServiceUnavailable, "provider acme")
		if login := providers.Logins()[0]; login.AuthorizationEndpoint+login.TokenEndpoint != "" {
			t.Errorf("%+v is offered", login)
		}
	}
}

func TestABadFileOfProvidersIsNamed(t *testing.T) {
	const a = `"name":"a","client_id":"c","issuer":`
	for entries, text := range map[string]string{
		`{` + a + `"http://login.example.com"}`:                    "https://",
		`{` + a + `"login.example.com"}`:                           "https://",
		`{` + a + `"https://a.example` + discoveryPath + `"}`:      "address before",
		`{` + a + `"https://a.example","client_secret":"s"}`:       "client_secret",
		`{` + a + `"https://a.example","scope":"email"}`:           "openid",
		`{` + a + `"https://a.example"},{` + a + `"https://b.io"}`: "earlier one",
		`{"name":"a","issuer":"https://a.example"}`:                "client_id or audiences",
		`{"name":"A Corp","issuer":"https://a.example"}`:           "lower-case",
	} {
		if _, err := load(t, "["+entries+"]"); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v, want a mention of %s", entries, err, text)
		}
	}
}

func FuzzVerify(f *testing.F) {
	providers, _ := open(f, map[string]crypto.Signer{"1": newKey()})
	f.Add(sign(jwt.SigningMethodES256, "1", newKey(), nil))
	f.Add("..")
	f.Fuzz(func(t *testing.T, token string) {
		if got, err := providers.Verify(t.Context(), token); err == nil {
			t.Errorf("a token that the provider never signed gives %+v", got)
		}
	})
}
