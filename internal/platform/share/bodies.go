package share

import (
	"io"
	"net/http"
	"sync"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
)

// Bodies shares out the memory for requests' bodies.
type Bodies struct {
	usage *Usage
	free  int64

	mu   sync.Mutex
	room *fair.Room[string]
}

// NewBodies returns room for capacity bytes, beyond the first free of each body.
func NewBodies(usage *Usage, capacity, free int64) *Bodies {
	return &Bodies{usage: usage, free: free, room: fair.NewRoom[string](capacity)}
}

// Meter returns a request whose body is charged to a holder as it arrives, until refund. A read that
// does not fit fails with the 429 problem.
func (b *Bodies) Meter(r *http.Request, holder string) (metered *http.Request, refund func()) {
	if r.ContentLength >= 0 && r.ContentLength <= b.free {
		return r, func() {}
	}
	body := &meteredBody{ReadCloser: r.Body, bodies: b, holder: holder}
	metered = new(*r) // a copy, because net/http looks at r's own body afterwards
	metered.Body = body
	return metered, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.room.Add(holder, -body.charged)
	}
}

// Holds reports whether any body is charged to a holder.
func (b *Bodies) Holds(holder string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.room.Held(holder) > 0
}

type meteredBody struct {
	io.ReadCloser
	bodies        *Bodies
	holder        string
	read, charged int64
}

func (m *meteredBody) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.read += int64(n)
	due := m.read - m.bodies.free - m.charged
	if due <= 0 {
		return n, err
	}
	m.bodies.mu.Lock()
	fits, held := m.bodies.room.Take(m.holder, due), m.bodies.room.Held(m.holder)
	m.bodies.mu.Unlock()
	if !fits {
		return 0, m.bodies.usage.Refuse(m.holder, "bodies", problem.New(http.StatusTooManyRequests, "overloaded",
			"this caller's requests hold %d bytes, which is its share; send fewer at once, and try again", held))
	}
	m.charged += due
	return n, err
}
