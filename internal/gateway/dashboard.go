package gateway

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/oidc"
	"github.com/indenture/indenture/web"
)

// loginsTimeout is how long the page waits for an executor that is frozen or starting.
const loginsTimeout = time.Second

// dashboard serves the page, and lets it reach the token endpoints of the executor's providers.
type dashboard struct {
	executor http.Handler
	// origins are those that the executor last gave.
	origins atomic.Pointer[[]string]
}

func (d *dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.refresh()
	var origins []string
	if known := d.origins.Load(); known != nil {
		origins = *known
	}
	web.ServePage(w, r, origins)
}

func (d *dashboard) refresh() {
	// The caller's context would bring its place in this router into the executor's.
	ctx, cancel := context.WithTimeout(context.Background(), loginsTimeout)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, oidc.LoginsPath, http.NoBody) // a constant URL
	answer := &recorder{header: http.Header{}}
	d.executor.ServeHTTP(answer, request)
	var logins struct {
		Items []oidc.Login `json:"items"`
	}
	if jsonx.Unmarshal(answer.Bytes(), &logins) != nil || logins.Items == nil {
		return
	}
	var origins []string
	for _, login := range logins.Items {
		if endpoint, err := url.Parse(login.TokenEndpoint); err == nil && endpoint.Host != "" {
			origins = append(origins, endpoint.Scheme+"://"+endpoint.Host)
		}
	}
	d.origins.Store(&origins)
}

// recorder keeps the body of an answer.
type recorder struct {
	bytes.Buffer
	header http.Header
}

func (r *recorder) Header() http.Header { return r.header }
func (*recorder) WriteHeader(int)       {}
