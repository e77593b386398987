package sse

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/platform/link"
	"github.com/indenture/indenture/internal/platform/socket"
)

// offerer writes without waiting: to the reader's socket, or to a gateway's link.
type offerer interface {
	Offer(wire []byte) (taken bool)
	Unfinished() bool
	Finish() error
}

// writer writes to one reader, and gives up on one that stalls.
type writer struct {
	w          http.ResponseWriter
	controller *http.ResponseController
	// socket is nil under TLS, where no write can be made without waiting.
	socket            offerer
	chunked           bool
	stallTimeout      time.Duration
	dropped           prometheus.Counter
	wroteAt, deadline time.Time
}

func newWriter(s *Server, w http.ResponseWriter, r *http.Request, account string) writer {
	made := writer{w: w, controller: http.NewResponseController(w), stallTimeout: s.stallTimeout, dropped: s.dropped}
	if linked := link.Of(r); linked != nil {
		made.socket, linked.Account = linked, account
	} else if direct := socket.Of(r); direct != nil {
		made.socket, made.chunked = direct, direct.Chunked
	}
	return made
}

func (w *writer) write(ctx context.Context, parts ...[]byte) error {
	defer w.countStall()
	for _, part := range parts {
		for len(part) > 0 {
			w.beginWrite(ctx)
			size := min(len(part), 2*writeBytes)
			if _, err := w.w.Write(part[:size]); err != nil {
				return err
			}
			part = part[size:]
		}
	}
	return w.controller.Flush()
}

// finishOffer writes what a relay has left over.
func (w *writer) finishOffer(ctx context.Context) error {
	if w.socket == nil || !w.socket.Unfinished() {
		return nil
	}
	defer w.countStall()
	w.beginWrite(ctx)
	return w.socket.Finish()
}

func (w *writer) beginWrite(ctx context.Context) {
	// Moving a deadline costs as much as a small write, so it is moved only now and then.
	w.wroteAt = time.Now()
	if w.deadline.Sub(w.wroteAt) < w.stallTimeout*9/10 && ctx.Err() == nil {
		w.deadline = w.wroteAt.Add(w.stallTimeout)
		_ = w.controller.SetWriteDeadline(w.deadline) // it fails only where the write does
	}
}

// liftShortDeadline keeps a deadline from passing between two heartbeats, at which HTTP/2 resets a stream
// although nothing is being written. The context must be checked again before the next write.
func (w *writer) liftShortDeadline() {
	if w.socket == nil && w.stallTimeout < 3*heartbeat {
		w.deadline = time.Time{}
		_ = w.controller.SetWriteDeadline(w.deadline)
	}
}

// countStall goes by the clock. A flush may hide its error, and any failed write ends the request's context.
func (w *writer) countStall() {
	if w.wroteAt.Before(w.deadline) && time.Now().After(w.deadline) {
		w.dropped.Inc()
	}
}

// interruptWrites keeps a stalled reader from outstaying ctx. The function it returns ends that.
func (w *writer) interruptWrites(ctx context.Context) func() {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = w.controller.SetWriteDeadline(time.Now().Add(time.Second))
	})
	return func() {
		if !stop() {
			<-interrupted
		}
		// The end of the response is still to be written, and the last deadline may have passed.
		_ = w.controller.SetWriteDeadline(time.Now().Add(time.Second))
	}
}
