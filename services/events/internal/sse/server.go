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

// Server serves the streams of one feed.
type Server struct {
	feed          *feed.Feed
	stallTimeout  time.Duration
	sent, dropped prometheus.Counter
	// turns shares out the cores among the accounts whose streams have something to send.
	turns *fair.Gate[string]

	mutex  sync.Mutex
	relays []*relay
	// inCommon counts each account's streams in the relays of commonOwner.
	inCommon map[string]int
}

// NewServer returns a server that drops a reader who takes longer than stallTimeout over one write.
func NewServer(source *feed.Feed, stallTimeout time.Duration, registerer prometheus.Registerer) *Server {
	factory := promauto.With(registerer)
	return &Server{
		feed: source, stallTimeout: stallTimeout, inCommon: map[string]int{},
		turns: fair.NewGate[string](max(2, runtime.GOMAXPROCS(0)), math.MaxInt),
		sent: factory.NewCounter(prometheus.CounterOpts{
			Name: "indenture_events_streamed_messages_total", Help: "Messages written to SSE streams.",
		}),
		dropped: factory.NewCounter(prometheus.CounterOpts{
			Name: "indenture_events_dropped_streams_total", Help: "SSE streams closed because their reader stalled.",
		}),
	}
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
