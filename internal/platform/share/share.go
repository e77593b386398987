// Package share gives each account a fair share of one service: of its requests under way, the
// memory for their bodies, and its database connections for readers. It also records who uses what.
// The arithmetic is in package fair.
//
// Everything is shared by holder, which is what auth.Identity.Holder returns.
package share

import (
	"context"
	"net/http"
	"runtime"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/postgres"
	"github.com/indenture/indenture/internal/platform/problem"
)

const (
	// A lone account can fill five sixths of each of these.
	maxRequests  = 19_200
	maxBodyBytes = 192 << 20
	// freeBodyBytes of each body are not counted, so that a small request never lacks room.
	freeBodyBytes = 8 << 10

	// maxWaitingReaders is above the requests and streams that a service holds by default.
	maxWaitingReaders = 1 << 15
	// readPart is the part of the machine's cores that one account's statements may keep busy while
	// others send transactions. Answering takes about as much again.
	readPart = 1.0 / 8
)

// Shares is safe for concurrent use.
type Shares struct {
	Usage    *Usage
	Activity *Activity

	bodies *Bodies
	reads  *Gate

	mu       sync.Mutex
	requests *fair.Room[string]
}

// New returns the shares of a service that has a number of connections for readers.
func New(readConnections int, metrics prometheus.Registerer) *Shares {
	s := &Shares{Usage: NewUsage(metrics), Activity: &Activity{}, requests: fair.NewRoom[string](maxRequests)}
	s.bodies = NewBodies(s.Usage, maxBodyBytes, freeBodyBytes)
	s.reads = NewGate(s.Usage, "database reads", readConnections, maxWaitingReaders, s.Pace(readPart))
	s.Usage.Watch(func(add AddFunc) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for holder, count := range s.requests.All() {
			add(Account(holder), UnderWay, float64(count))
		}
	})
	return s
}

// Pace keeps each account to a part of the machine's cores while others send transactions.
func (s *Shares) Pace(part float64) fair.Pace[string] {
	return fair.Pace[string]{Part: part * float64(runtime.GOMAXPROCS(0)), Applies: s.Activity.MustGiveWay}
}

// Serve is middleware for requests that auth.Require has let in, except for streams. A GET is a reader.
func (s *Shares) Serve(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := auth.From(r.Context())
		if caller.Contended {
			s.Activity.Note("")
		}
		holder := caller.Holder()
		if err := s.Enter(holder); err != nil {
			httpx.Error(w, r, err)
			return
		}
		defer s.Leave(holder)
		if r.Method == http.MethodGet {
			r = r.WithContext(s.Reading(r.Context(), holder))
		}
		r, refund := s.bodies.Meter(r, holder)
		defer refund()
		next.ServeHTTP(w, r)
	})
}

// Enter counts a request as under way until Leave, or returns the 429 problem.
func (s *Shares) Enter(holder string) error {
	s.Usage.Add(Account(holder), Requests, 1)
	s.mu.Lock()
	fits, held := s.requests.Take(holder, 1), s.requests.Held(holder)
	s.mu.Unlock()
	if fits {
		return nil
	}
	return s.Usage.Refuse(holder, "requests", problem.New(http.StatusTooManyRequests, "overloaded",
		"this account has %d requests under way, which is its share; send fewer at once", held))
}

// Leave ends what Enter began.
func (s *Shares) Leave(holder string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests.Add(holder, -1)
}

// Reading returns a context whose statements take turns at the connections for readers.
func (s *Shares) Reading(ctx context.Context, holder string) context.Context {
	return postgres.WithReader(ctx, &reader{gate: s.reads, holder: holder})
}

// Streaming is Reading for a stream, which waits for its turn however long that takes.
func (s *Shares) Streaming(ctx context.Context, holder string) context.Context {
	return postgres.WithReader(ctx, &reader{gate: s.reads, holder: holder, patient: true})
}

// HolderOf names the holder of a context from Reading or Streaming.
func HolderOf(ctx context.Context) string {
	if r, ok := postgres.ReaderOf(ctx).(*reader); ok {
		return r.holder
	}
	return auth.Services
}

type reader struct {
	gate    *Gate
	holder  string
	patient bool
}

func (r *reader) AwaitTurn(ctx context.Context) (leave func(), err error) {
	leave, err = r.gate.enter(ctx, r.holder, r.patient)
	if err != nil {
		return nil, err
	}
	return r.gate.usage.Timed(Account(r.holder), ReadSeconds, leave), nil
}
