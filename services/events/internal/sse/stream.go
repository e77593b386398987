package sse

import (
	"context"
	"net/http"
	"runtime"
	"sync"
	"time"
	"unique"

	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/sleep"
	"github.com/indenture/indenture/services/events/internal/feed"
	"github.com/indenture/indenture/services/events/internal/message"
)

// retryDelay is the pause after the store could not be read.
const retryDelay = time.Second

// stream belongs to its relay while it is parked, and otherwise to its request's goroutine.
type stream struct {
	writer
	server  *Server
	relay   *relay
	ctx     context.Context
	account string
	filter  *message.Filter
	// filterKey is the same for equal filters.
	filterKey unique.Handle[string]
	// at is how far the feed has been read, and told how far the reader knows that to be.
	at, told   message.Cursor
	handedBack chan struct{}
}

// A stream borrows its buffers only while it has something to write.
type buffers struct {
	batch  feed.Batch
	frames []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// takeTurn lets the streams that a block wakes go on a few at a time, account by account. All
// runnable at once, they would keep the next block and every other request waiting behind them, and
// each that was interrupted would hold its buffers as long. No turn is held over I/O.
func (s *stream) takeTurn() {
	if leave, err := s.server.turns.Enter(s.ctx, s.account); err == nil {
		runtime.Gosched()
		leave()
	}
}

func (s *stream) run() {
	var (
		wait <-chan struct{}
		err  error
	)
	for {
		s.liftShortDeadline()
		if wait != nil {
			s.relay.park(s, wait)
			if s.finishOffer(s.ctx) != nil {
				return
			}
		}
		s.takeTurn()
		wait, err = s.pump()
		if err != nil {
			return // reconnecting gets the reason as a status
		}
	}
}

// pump writes one batch. If that was all there is, it returns the batch's Wait.
func (s *stream) pump() (<-chan struct{}, error) {
	borrowed := bufferPool.Get().(*buffers)
	defer bufferPool.Put(borrowed)
	batch := &borrowed.batch
	err := s.server.feed.Read(s.ctx, s.account, s.at, s.filter, batchLimit, batch)
	// Checked after the read: a key is revoked before the block that revokes it can be read.
	if s.ctx.Err() != nil {
		return nil, s.ctx.Err()
	}
	if status := problem.StatusOf(err); status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		return nil, err
	} else if err != nil {
		sleep.For(s.ctx, retryDelay) // the batch is empty, and a heartbeat may be due
	}

	frames := borrowed.frames[:0]
	for i := range batch.Items {
		item := &batch.Items[i]
		frames = appendFields(frames, item)
		if !isLarge(*item) {
			frames = append(frames, item.Data...)
		} else {
			if err := s.write(s.ctx, frames, item.Data); err != nil {
				return nil, err
			}
			frames = frames[:0]
		}
		frames, s.told = append(frames, frameEnd...), item.Cursor
	}
	s.at = batch.Next
	if len(frames) == 0 {
		frames = appendFiller(frames, s.at, s.told, time.Since(s.wroteAt))
		if len(frames) == 0 {
			return batch.Wait, nil
		}
		s.told = s.at
	}
	borrowed.frames = frames
	s.server.sent.Add(float64(len(batch.Items)))
	return batch.Wait, s.write(s.ctx, frames)
}
