package image_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/platform/netguard"
)

// Both the resolver and the dialer are injected, and the only connections are to the test's own server.
func TestALookUpGoesOnlyWhereTheGuardAllows(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	engine := must(docker.New())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host == "realm.localhost:1":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://linklocal.localhost:1/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.Host == "redirect.localhost:1" && r.URL.Path != "/v2/":
			http.Redirect(w, r, "http://linklocal.localhost:1/", http.StatusFound)
		case r.URL.Path != "/v2/":
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	resolved := map[string]string{
		"private": "10.0.0.1", "realm": "10.0.0.1", "redirect": "10.0.0.1",
		"loopback": "127.0.0.1", "linklocal": "169.254.1.1", "linklocal6": "fe80::1",
	}
	guard := must(netguard.New("--allow", nil))
	guard.AllowPrivate = true
	guard.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(resolved[strings.TrimSuffix(host, ".localhost")])}, nil
	}
	guard.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		if address != "10.0.0.1:1" && address != "proxy.invalid:1" {
			t.Errorf("dialled %s", address)
			return nil, errors.New("not dialled")
		}
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	for _, proxy := range []*url.URL{nil, {Scheme: "http", Host: "proxy.invalid:1"}} {
		for host := range resolved {
			// A name below localhost is asked over plain HTTP too.
			_, err := image.Resolve(t.Context(), engine, host+".localhost:1/shop:1",
				image.Guarded(guard, http.ProxyURL(proxy)))
			want := "target_not_allowed"
			if host == "private" {
				want = "neither the engine nor its registry has"
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s by way of %v: got %v", host, proxy, err)
			}
		}
	}
}
