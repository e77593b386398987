package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/daemon"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	dialTimeout     = 3 * time.Second
	idleConnections = 512
	// answerTimeout frees the callers of a frozen service. It is above the longest wait of a call,
	// and leaves time to pull an image.
	answerTimeout = 5 * time.Minute
	// streamPath is the route whose answers come over links.
	streamPath = "/v1/events"
)

// Config says where the services are, for a gateway that runs alone.
type Config struct {
	ExecutorURL string `env:"INDENTURE_EXECUTOR_URL" default:"http://127.0.0.1:8422" help:"Where the executor is."`
	RegistryURL string `env:"INDENTURE_REGISTRY_URL" default:"http://127.0.0.1:8421" help:"Where the registry is."`
	EventsURL   string `env:"INDENTURE_EVENTS_URL" default:"http://127.0.0.1:8423" help:"Where the events service is."`
	CopierURL   string `env:"INDENTURE_COPIER_URL" default:"http://127.0.0.1:8424" help:"Where the copier is. Empty if there is none."`
}

// Start makes a gateway that forwards over HTTP.
func (c Config) Start(_ context.Context, log *slog.Logger, _ func(error)) (*daemon.Program, error) {
	metrics := prometheus.NewRegistry()
	failures := promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name:        "indenture_gateway_upstream_failures_total",
		Help:        "Requests that a service did not answer.",
		ConstLabels: prometheus.Labels{"service": "gateway"},
	}, []string{"upstream"})
	transport := &http.Transport{
		DialContext:           (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout:   dialTimeout,
		ResponseHeaderTimeout: answerTimeout,
		ExpectContinueTimeout: time.Second, // so that a body that will be refused is never sent
		MaxIdleConnsPerHost:   idleConnections,
		IdleConnTimeout:       daemon.IdleTimeout / 2, // so that it is never the service that closes first
		DisableCompression:    true,
	}
	var services Services
	for _, upstream := range []struct {
		name, url string
		backend   *daemon.Backend
	}{
		{"executor", c.ExecutorURL, &services.Executor},
		{"registry", c.RegistryURL, &services.Registry},
		{"events", c.EventsURL, &services.Events},
		{"copier", c.CopierURL, &services.Copier},
	} {
		if upstream.url == "" {
			*upstream.backend = Absent(upstream.name)
			continue
		}
		target, err := url.Parse(upstream.url)
		if err != nil || target.Host == "" || (target.Scheme != "http" && target.Scheme != "https") {
			return nil, fmt.Errorf("--%s-url must look like http://host:port, not %q", upstream.name, upstream.url)
		}
		*upstream.backend = newProxy(upstream.name, target, transport, log, failures.WithLabelValues(upstream.name))
	}
	return &daemon.Program{
		Backend: New(services, log, metrics), Metrics: metrics, Stop: transport.CloseIdleConnections,
	}, nil
}

type proxy struct {
	httputil.ReverseProxy
	name     string
	target   *url.URL
	log      *slog.Logger
	failures prometheus.Counter
	links    *link.Client
}

func newProxy(
	name string, target *url.URL, transport http.RoundTripper, log *slog.Logger, failures prometheus.Counter,
) *proxy {
	p := &proxy{name: name, target: target, log: log.With("service", "gateway", "upstream", name), failures: failures}
	p.ReverseProxy = httputil.ReverseProxy{
		Transport:      transport,
		Rewrite:        p.rewrite,
		ModifyResponse: p.logAnswer,
		ErrorHandler:   p.noAnswer,
		ErrorLog:       slog.NewLogLogger(p.log.Handler(), slog.LevelDebug), // a stream that breaks is routine
	}
	p.links = link.NewClient(target.JoinPath(streamPath).String(), transport)
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if link.Asked(r) {
		httpx.Error(w, r, problem.Invalid("a gateway takes no link; ask the events service itself"))
		return
	}
	if r.URL.Path != streamPath || r.Method != http.MethodGet || r.ContentLength != 0 {
		p.ReverseProxy.ServeHTTP(w, r)
		return
	}
	err := p.links.Forward(w, r, func(head *http.Response) { _ = p.logAnswer(head) })
	if errors.Is(err, link.ErrRefused) {
		// The service is starting or of an older release, or a proxy before it passes on no upgrade.
		p.ReverseProxy.ServeHTTP(w, r)
	} else if err != nil {
		p.noAnswer(w, r, err)
	}
}

func (p *proxy) rewrite(r *httputil.ProxyRequest) {
	// The proxy would drop a malformed parameter, such as a filter, which the service must refuse.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.SetURL(p.target)
	r.SetXForwarded()
	r.Out.Host = r.In.Host
	httpx.EndBodyAtLength(r.Out)
}

// logAnswer logs under the id that the service took or made, and at the same level.
func (p *proxy) logAnswer(response *http.Response) error {
	r, id, level := response.Request, response.Header.Get(httpx.RequestIDHeader), slog.LevelDebug
	if httpx.IsTraced(r) {
		level = slog.LevelInfo
	}
	p.log.LogAttrs(r.Context(), level, "request", slog.String("request_id", id), slog.String("method", r.Method),
		slog.String("path", httpx.LoggedPath(r)), slog.Int("status", response.StatusCode))
	return nil
}

func (p *proxy) noAnswer(w http.ResponseWriter, r *http.Request, err error) {
	if r.Context().Err() == nil {
		p.failures.Inc()
		p.log.Warn("no answer", "request_id", r.Header.Get(httpx.RequestIDHeader), "method", r.Method, "path",
			httpx.LoggedPath(r), "error", err)
	}
	httpx.Error(w, r, p.unavailable("did not answer"))
}

func (p *proxy) Ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.target.JoinPath("readyz").String(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: p.Transport}).Do(request)
	if err != nil {
		return p.unavailable("did not answer")
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return p.unavailable("is not ready; its log says why")
	}
	return nil
}

func (p *proxy) unavailable(state string) error {
	return problem.Unavailable("the %s service %s", p.name, state)
}

// Absent stands for a service, by name, that this installation does without.
type Absent string

func (a Absent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	httpx.Error(w, r, problem.New(http.StatusNotFound, "service_absent", "this installation has no %s service",
		string(a)))
}

// Ready implements daemon.Backend.
func (Absent) Ready(context.Context) error { return nil }
