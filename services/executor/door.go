package executor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/problem"
)

const (
	// doorPatience outlasts a change of executor, so that most callers never notice one.
	doorPatience = 5 * time.Second
	// forwardedHeader keeps two standbys from passing a request back and forth.
	forwardedHeader = "Indenture-Forwarded"
)

// door leads each request to the current term or, on a standby, to the active executor. It does
// neither once its knowledge of the lease is too old: a frozen executor that wakes may be deposed.
type door struct {
	mu      sync.Mutex
	way     way
	until   time.Time
	reason  error
	changed chan struct{}
}

// way is where requests go for as long as its context lasts.
type way struct {
	ctx     context.Context
	handler http.Handler
	// holder and leave are set on a standby.
	holder *url.URL
	leave  context.CancelFunc
}

var forwarding = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.Proxy = 256, 256, nil
	return transport
}()

func (d *door) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if change(); d.changed != nil {
		close(d.changed)
		d.changed = nil
	}
}

func (d *door) take(next way) {
	if d.way.leave != nil {
		d.way.leave()
	}
	d.way = next
}

func (d *door) shut()                  { d.update(func() { d.take(way{}) }) }
func (d *door) explain(reason error)   { d.update(func() { d.reason = reason }) }
func (d *door) extend(until time.Time) { d.update(func() { d.until = until }) }

func (d *door) serve(term context.Context, handler http.Handler) {
	d.update(func() {
		if term.Err() == nil {
			d.take(way{ctx: term, handler: handler})
			d.reason = nil
		}
	})
}

func (d *door) forwardTo(holder string, until time.Time) {
	d.update(func() {
		d.until = until
		target, err := url.Parse(holder)
		if err != nil || target.Host == "" {
			d.reason = errors.New("the active executor gave no usable --advertise-url, so this standby cannot forward")
			d.take(way{})
		} else if d.way.holder == nil || d.way.holder.String() != target.String() {
			ctx, leave := context.WithCancel(context.Background())
			d.take(way{ctx: ctx, holder: target, leave: leave})
		}
	})
}

// look returns the way, or why there is none, and a channel that is closed when that may change.
func (d *door) look() (way, <-chan struct{}, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	if d.way.ctx == nil || d.way.ctx.Err() != nil || time.Now().After(d.until) {
		return way{}, d.changed, cmp.Or(d.reason, errStarting)
	}
	return d.way, d.changed, nil
}

var errStarting = errors.New("it is taking up the ledger")

func (d *door) ready() error {
	_, _, err := d.look()
	return err
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var patience <-chan time.Time
	for {
		way, changed, _ := d.look()
		if way.handler != nil {
			way.handler.ServeHTTP(w, r)
			return
		}
		if way.holder != nil && r.Header.Get(forwardedHeader) == "" && way.forward(w, r) {
			return
		}
		if patience == nil {
			patience = time.After(doorPatience)
		}
		select {
		case <-changed:
			continue
		case <-patience:
		case <-r.Context().Done():
		}
		httpx.Error(w, r, problem.Unavailable("no executor is active right now; try again"))
		return
	}
}

// forward reports false if the active executor could not be reached, so that nothing was sent.
func (via way) forward(w http.ResponseWriter, r *http.Request) (answered bool) {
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
			httpx.Error(w, r, problem.Unavailable("the active executor was lost before it answered; repeat a write under its Idempotency-Key"))
		},
	}
	sent := r.WithContext(ctx)
	sent.Body = io.NopCloser(r.Body) // it is needed again if nothing was sent
	proxy.ServeHTTP(w, sent)
	return answered
}
