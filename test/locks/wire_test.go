package locks

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/testkit/stacktest"
)

// wire carries the coordinator's messages to east.
type wire struct {
	*httptest.Server
	east string
	taps sync.Map // by global id
}

// moment is a point in the life of one step's messages.
type moment struct {
	action string
	// delivered is set once east has executed the message, and its answer is on the way back.
	delivered bool
}

// tap holds a coordination's messages at one moment, until it is opened.
type tap struct {
	moment
	caught chan struct{}
	opened chan struct{}
	// cut loses what was held.
	cut bool
}

func newWire(t *testing.T, east string) *wire {
	w := &wire{east: east}
	w.Server = httptest.NewServer(w)
	t.Cleanup(w.Close)
	return w
}

func (w *wire) tap(t *testing.T, id string, at moment) *tap {
	held := &tap{moment: at, caught: make(chan struct{}, 64), opened: make(chan struct{})}
	w.taps.Store(id, held)
	t.Cleanup(func() { held.open(true) })
	return held
}

func (h *tap) await(t *testing.T, messages int) {
	t.Helper()
	for range messages {
		select {
		case <-h.caught:
		case <-time.After(stacktest.Patience):
			t.Fatalf("no message came to %+v", h.moment)
		}
	}
}

func (h *tap) isOpen() bool {
	select {
	case <-h.opened:
		return true
	default:
		return false
	}
}

func (h *tap) open(cut bool) {
	if !h.isOpen() {
		h.cut = cut
		close(h.opened)
	}
}

func (w *wire) pass(id string, at moment) {
	found, _ := w.taps.Load(id)
	if held, tapped := found.(*tap); tapped && held.moment == at && !held.isOpen() {
		held.caught <- struct{}{}
		<-held.opened
		if held.cut {
			panic(http.ErrAbortHandler)
		}
	}
}

func (w *wire) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	id, action := stacktest.Field(body, "global_id"), path.Base(r.URL.Path)
	w.pass(id, moment{action, false})
	request, _ := http.NewRequest(r.Method, w.east+r.RequestURI, bytes.NewReader(body))
	request.Header = r.Header
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = response.Body.Close() }()
	w.pass(id, moment{action, true})
	maps.Copy(out.Header(), response.Header)
	out.WriteHeader(response.StatusCode)
	_, _ = io.Copy(out, response.Body)
}
