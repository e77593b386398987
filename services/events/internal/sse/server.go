// Package sse writes the feed to readers as server-sent events. A stream that is behind reads and
// writes for itself, at its reader's pace. One that has caught up is parked with a relay, which writes
// each new block to hundreds of sockets in a row, and hands back any stream that would hold it up.
package sse

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"
	"unique"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// An account with more streams than one relay serves gives way to a ledger that takes busyRate transactions a
// second: its deliveries then keep only crowdPart of the cores busy. Its streams fall behind, and lose nothing.
const (
	busyRate  = 50
	crowdPart = 1.0 / 16
)

// Server serves the streams of one feed.
type Server struct {
	feed          *feed.Feed
	stallTimeout  time.Duration
	sent, dropped prometheus.Counter
	// turns shares out the cores among the accounts whose streams have something to send.
	turns *fair.Gate[string]

	mutex  sync.Mutex
	relays []*relay
	// open counts each account's streams, and inCommon those in the relays of commonOwner.
	open, inCommon map[string]int
}

// NewServer returns a server that drops a reader who takes longer than stallTimeout over one write.
func NewServer(source *feed.Feed, stallTimeout time.Duration, registerer prometheus.Registerer) *Server {
	factory := promauto.With(registerer)
	s := &Server{
		feed: source, stallTimeout: stallTimeout, open: map[string]int{}, inCommon: map[string]int{},
		sent: factory.NewCounter(prometheus.CounterOpts{
			Name: "indenture_events_streamed_messages_total", Help: "Messages written to SSE streams.",
		}),
		dropped: factory.NewCounter(prometheus.CounterOpts{
			Name: "indenture_events_dropped_streams_total", Help: "SSE streams closed because their reader stalled.",
		}),
	}
	cores := runtime.GOMAXPROCS(0)
	s.turns = fair.NewPacedGate(max(2, cores), math.MaxInt, fair.Pace[string]{
		Part:    crowdPart * float64(cores),
		Applies: func(account string) bool { return s.mustGiveWay(account, time.Now()) },
	})
	return s
}

func (s *Server) mustGiveWay(account string, now time.Time) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.open[account] > relaySize && s.feed.View().HasSince(now.Add(-time.Second), busyRate)
}

// Selection is what a reader asks for.
type Selection struct {
	// Account is whose turns the stream takes.
	Account string
	From    message.Cursor
	Filter  *message.Filter
	// Announce sends From as the first frame's id.
	Announce bool
}

// Serve answers with a stream, until ctx ends or the reader can be served no longer. No block that
// the feed publishes after the end of ctx is sent.
func (s *Server) Serve(ctx context.Context, w http.ResponseWriter, r *http.Request, selection Selection) {
	out := &stream{
		server: s, writer: newWriter(s, w, r, selection.Account), ctx: ctx, handedBack: make(chan struct{}, 1),
		filter: selection.Filter, filterKey: unique.Make(fmt.Sprintf("%#v", selection.Filter.Criteria)),
		at: selection.From, told: selection.From, account: selection.Account,
	}
	httpx.BeginEventStream(w)
	opening := []byte(retryLine + "\n")
	if selection.Announce {
		opening = appendCursor([]byte(retryLine), out.at)
	}
	if out.write(ctx, opening) != nil {
		return
	}
	defer out.interruptWrites(ctx)()
	s.join(out)
	defer s.leave(out)
	out.run()
}

func (s *Server) join(joining *stream) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	owner := joining.account
	s.open[owner]++
	if s.inCommon[joining.account] < commonStreams {
		owner = commonOwner
		s.inCommon[joining.account]++
	}
	i := slices.IndexFunc(s.relays, func(r *relay) bool { return r.members < relaySize && r.owner == owner })
	if i < 0 {
		i, s.relays = len(s.relays), append(s.relays, startRelay(s, owner))
	}
	joining.relay = s.relays[i]
	joining.relay.members++
}

func (s *Server) leave(leaving *stream) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.open[leaving.account]--
	if s.open[leaving.account] == 0 {
		delete(s.open, leaving.account)
	}
	if leaving.relay.owner == commonOwner {
		s.inCommon[leaving.account]--
		if s.inCommon[leaving.account] == 0 {
			delete(s.inCommon, leaving.account)
		}
	}
	leaving.relay.members--
	if leaving.relay.members == 0 {
		s.relays = slices.DeleteFunc(s.relays, func(r *relay) bool { return r == leaving.relay })
		close(leaving.relay.stop)
	}
}
