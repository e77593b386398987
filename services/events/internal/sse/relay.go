package sse

import (
	"context"
	"slices"
	"sync"
	"time"
)

// relaySize keeps a pass to a few milliseconds, and lets a large audience use every core.
const relaySize = 256

// An account's first commonStreams are served with other accounts', so that thousands of accounts with a
// stream each need few relays. Its further streams have relays of their own, which take its own turns.
const (
	commonStreams = 4
	commonOwner   = "(common)" // no account has this name
)

// relay serves parked streams from one goroutine. Waking each stream's own goroutine for a block
// would cost as much again as the write to its socket.
type relay struct {
	server *Server
	owner  string
	stop   chan struct{}
	// members counts the streams that may park here, under the server's mutex.
	members int

	mutex  sync.Mutex
	parked []*stream
}

func startRelay(server *Server, owner string) *relay {
	r := &relay{server: server, owner: owner, stop: make(chan struct{})}
	go r.run()
	return r
}

// park returns when the stream has to act for itself. wait is from the read that found it caught up.
func (r *relay) park(s *stream, wait <-chan struct{}) {
	r.mutex.Lock()
	// The pass for a newer view may have gone by.
	current := r.server.feed.View().Changed == wait
	if current {
		r.parked = append(r.parked, s)
	}
	r.mutex.Unlock()
	if !current {
		return
	}
	select {
	case <-s.handedBack:
	case <-s.ctx.Done():
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.parked = slices.DeleteFunc(r.parked, func(other *stream) bool { return other == s })
	}
}

func (r *relay) run() {
	fillersDue := time.NewTimer(cursorDelay)
	defer fillersDue.Stop()
	for {
		leave, _ := r.server.turns.Enter(context.Background(), r.owner) // it has room for any number
		// Blocks that came during the wait go out in the same write.
		changed := r.server.feed.View().Changed
		r.pass()
		leave()
		fillersDue.Reset(cursorDelay)
		select {
		case <-changed:
		case <-fillersDue.C:
		case <-r.stop:
			return
		}
	}
}

func (r *relay) pass() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.parked) == 0 {
		return
	}
	shared := borrowFrameCache(r.server.feed.View())
	defer shared.release()
	now, sent := time.Now(), 0
	r.parked = slices.DeleteFunc(r.parked, func(s *stream) bool {
		// Checked after the view was taken: a key is revoked before the block that revokes it is in one.
		if s.ctx.Err() != nil {
			return true
		}
		messages, stays := serve(s, shared, now)
		sent += messages
		if !stays {
			s.handedBack <- struct{}{}
		}
		return !stays
	})
	r.server.sent.Add(float64(sent))
}

// serve gives a parked stream what is due to it, unless that could mean waiting.
func serve(s *stream, shared *frameCache, now time.Time) (messages int, stays bool) {
	next := shared.after(s)
	if !next.ready || !shared.view.IsOutsider(s.account, next.sealed) {
		return 0, false
	}
	text, told := next.text, next.told
	if next.messages == 0 {
		text, told = shared.filler(next.at, s.told, now.Sub(s.wroteAt)), next.at
		if len(text.plain) == 0 {
			s.at = next.at
			return 0, next.caughtUp
		}
	}
	if s.socket == nil {
		return 0, false
	}
	s.at, s.told, s.wroteAt = next.at, told, now
	wire := text.plain
	if s.chunked {
		wire = text.chunk
	}
	return next.messages, s.socket.Offer(wire) && next.caughtUp
}
