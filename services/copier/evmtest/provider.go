package evmtest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Secret is the key in a provider's URL.
const Secret = "provider-key-5f2c9e"

// Provider passes requests on to the node.
type Provider struct {
	URL       string
	Requests  atomic.Int64
	intercept atomic.Pointer[Interceptor]
}

// Interceptor returns a reply's member in place of the node's, such as `"result":null`, or nothing.
type Interceptor func(method string, params []jsonx.Raw) string

// Intercept replaces the interceptor. Nil passes everything on.
func (p *Provider) Intercept(intercept Interceptor) { p.intercept.Store(&intercept) }

func newProvider(t testing.TB, node string) *Provider {
	target, err := url.Parse(node)
	check(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = target, target.Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	p := &Provider{}
	p.Intercept(nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Requests.Add(1)
		var request struct {
			Method string      `json:"method"`
			Params []jsonx.Raw `json:"params"`
		}
		body, err := io.ReadAll(r.Body)
		if err != nil || r.URL.Path != "/v3/"+Secret || jsonx.Unmarshal(body, &request) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if intercept := *p.intercept.Load(); intercept != nil {
			if member := intercept(request.Method, request.Params); member != "" {
				_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,`+member+`}`)
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL + "/v3/" + Secret
	return p
}
