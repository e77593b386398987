package image

import (
	"net/http"
	"net/url"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/indenture/indenture/internal/platform/netguard"
)

// Guarded keeps a look-up to the addresses that guard allows: the image's registry, and wherever that
// redirects or sends for a token. proxy is as in http.Transport.
func Guarded(guard *netguard.Guard, proxy func(*http.Request) (*url.URL, error)) remote.Option {
	direct, proxied := remote.DefaultTransport.(*http.Transport).Clone(),
		remote.DefaultTransport.(*http.Transport).Clone()
	direct.Proxy, direct.DialContext = nil, guard.DialContext
	proxied.Proxy, proxied.DialContext = proxy, guard.Dial // the operator chose the proxy, wherever it is
	return remote.WithTransport(guarded{guard, direct, proxied})
}

type guarded struct {
	guard           *netguard.Guard
	direct, proxied *http.Transport
}

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	via, err := g.proxied.Proxy(request)
	if err != nil {
		return nil, err
	}
	if via == nil {
		return g.direct.RoundTrip(request)
	}
	if err := g.guard.CheckHost(request.Context(), request.URL.Hostname()); err != nil {
		return nil, err
	}
	return g.proxied.RoundTrip(request)
}
