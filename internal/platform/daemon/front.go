package daemon

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
)

const readyTimeout = 3 * time.Second

// Backend is what stands behind a Front. Anyone may see the problem that Ready returns.
type Backend interface {
	http.Handler
	Ready(ctx context.Context) error
}

// Front answers /healthz and /readyz from a program's first moment, and passes all else on once
// there is a Backend.
type Front struct {
	backend  atomic.Pointer[Backend]
	draining atomic.Bool
}

// Drain has each caller dial again after its next answer. Closing a connection that is idle would cut off the
// request that may already be on its way.
func (f *Front) Drain() { f.draining.Store(true) }

// Open puts the backend in place.
func (f *Front) Open(backend Backend) { f.backend.Store(&backend) }

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if f.draining.Load() && r.Header.Get("Upgrade") == "" {
		w.Header().Set("Connection", "close")
	}
	switch backend := f.backend.Load(); {
	case r.URL.Path == "/healthz":
		httpx.JSON(w, http.StatusOK, map[string]string{"status": "alive"})
	case backend == nil:
		httpx.Error(w, r, problem.Unavailable("still starting"))
	case r.URL.Path == "/readyz":
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		httpx.Respond(w, r, http.StatusOK, map[string]string{"status": "ready"}, (*backend).Ready(ctx))
	default:
		(*backend).ServeHTTP(w, r)
	}
}
