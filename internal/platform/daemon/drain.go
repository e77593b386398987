package daemon

import (
	"io"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/platform/httpx"
)

const (
	// drainedByServer is how much of an unread body net/http discards by itself.
	drainedByServer = 256 << 10
	maxDrainBytes   = 128 << 20
	drainTimeout    = 5 * time.Second
	// unreadTimeout is longer than a service's own, so that behind a gateway it is the service that answers.
	unreadTimeout = httpx.BodyTimeout + 15*time.Second
)

// draining discards a large body after it has been refused. Closing the connection at once would give
// a client or a proxy that is still writing a reset in place of the refusal.
func draining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			// net/http would wait for ever for a body that no handler reads. It lifts this when the body ends.
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(unreadTimeout))
		}
		if r.ContentLength >= 0 && r.ContentLength < drainedByServer {
			next.ServeHTTP(w, r)
			return
		}
		kept := *r
		kept.Body = io.NopCloser(r.Body) // a proxy closes what it forwards
		next.ServeHTTP(w, &kept)
		if controller := http.NewResponseController(w); controller.Flush() == nil &&
			controller.SetReadDeadline(time.Now().Add(drainTimeout)) == nil {
			_, _ = io.CopyN(io.Discard, r.Body, maxDrainBytes)
		}
	})
}
