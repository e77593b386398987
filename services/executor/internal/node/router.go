package node

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	// maxRouteWait outlasts a change of executor, so that most callers never notice one.
	maxRouteWait = 5 * time.Second
	// maxHandoverWait outlasts a planned change, in which the holder first answers the writes under way.
	maxHandoverWait = 30 * time.Second
	// forwardedHeader keeps two standbys from passing a request back and forth.
	forwardedHeader = "Indenture-Forwarded"
)

// router sends each request to the current term or, on a standby, to the active executor. It does
// neither once its knowledge of the lease is too old: a frozen executor that wakes may be deposed.
type router struct {
	mu      sync.Mutex
	route   route
	until   time.Time
	reason  error
	changed chan struct{}
	// handoverEnds is until when requests wait for the successor of a holder that has said that it leaves.
	handoverEnds time.Time
}

// route is where requests go for as long as its context lasts.
type route struct {
	ctx     context.Context
	handler http.Handler
	// holder, its ports and leave are set on a standby.
	holder *url.URL
	ports  []string
	leave  context.CancelFunc
	// paused is set while the holder is leaving. It answers what it has, and is sent nothing more.
	paused bool
}

var forwarding = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.Proxy = 256, 256, nil
	return transport
}()

func (rt *router) update(change func()) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	change()
	if rt.changed != nil {
		close(rt.changed)
		rt.changed = nil
	}
}

func (rt *router) setRoute(next route) {
	if rt.route.leave != nil {
		rt.route.leave()
	}
	rt.route = next
}

func (rt *router) stopRouting()           { rt.update(func() { rt.setRoute(route{}) }) }
func (rt *router) setReason(reason error) { rt.update(func() { rt.reason = reason }) }
func (rt *router) extend(until time.Time) { rt.update(func() { rt.until = until }) }

func (rt *router) serve(term context.Context, handler http.Handler) {
	rt.update(func() {
		if term.Err() == nil {
			rt.setRoute(route{ctx: term, handler: handler})
			rt.reason = nil
		}
	})
}

func (rt *router) forwardTo(holder string, until time.Time) {
	rt.update(func() {
		rt.until = until
		address, leaving := strings.CutSuffix(holder, leavingMark)
		address, ports, _ := strings.Cut(address, portsMark)
		target, err := url.Parse(address)
		if err != nil || target.Host == "" {
			rt.reason = errors.New("the active executor gave no usable --advertise-url, so this standby cannot forward")
			rt.setRoute(route{})
		} else if rt.route.holder == nil || rt.route.holder.String() != target.String() {
			ctx, leave := context.WithCancel(context.Background())
			rt.setRoute(route{ctx: ctx, holder: target, leave: leave})
		}
		rt.route.paused = leaving
		rt.route.ports = strings.FieldsFunc(ports, func(r rune) bool { return r == ',' })
		if leaving {
			rt.handoverEnds = time.Now().Add(maxHandoverWait)
		}
	})
}

// current returns the route, or why there is none, and a channel that is closed when that may change.
func (rt *router) current() (route, <-chan struct{}, error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.changed == nil {
		rt.changed = make(chan struct{})
	}
	if rt.route.ctx == nil || rt.route.ctx.Err() != nil || time.Now().After(rt.until) {
		return route{}, rt.changed, cmp.Or(rt.reason, errStarting)
	}
	return rt.route, rt.changed, nil
}

var errStarting = errors.New("it is taking up the ledger")

func (rt *router) ready() error {
	_, _, err := rt.current()
	return err
}

// patience is how long a request that comes now waits for a route.
func (rt *router) patience() time.Duration {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return max(maxRouteWait, time.Until(rt.handoverEnds))
}

func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var timeout <-chan time.Time
	for {
		via, changed, _ := rt.current()
		if via.handler != nil {
			via.handler.ServeHTTP(w, r)
			return
		}
		if via.holder != nil && !via.paused && r.Header.Get(forwardedHeader) == "" {
			answered := via.forward(w, r)
			if answered {
				return
			}
		}
		if timeout == nil {
			timeout = time.After(rt.patience())
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-r.Context().Done():
		}
		httpx.Error(w, r, problem.Unavailable("no executor is active right now; try again"))
		return
	}
}

// forward reports false if the active executor could not be reached, so that nothing was sent.
func (via route) forward(w http.ResponseWriter, r *http.Request) (answered bool) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(via.ctx, cancel)()
	answered = true
	proxy := &httputil.ReverseProxy{
		Transport: forwarding, FlushInterval: -1,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(via.holder)
			request.Out.Header.Set(forwardedHeader, "1")
			httpx.EndBodyAtLength(request.Out)
		},
		ModifyResponse: func(response *http.Response) error {
			for name := range response.Header {
				w.Header().Del(name) // the proxy adds to what the router has set
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
				answered = false
				return
			}
			httpx.Error(w, r, problem.Unavailable(
				"the active executor was lost before it answered; repeat a write under its Idempotency-Key"))
		},
	}
	sent := r.WithContext(ctx)
	sent.Body = io.NopCloser(r.Body) // it is needed again if nothing was sent
	proxy.ServeHTTP(w, sent)
	return answered
}
