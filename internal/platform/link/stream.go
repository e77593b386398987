package link

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// partBytes is the most that Write puts in one frame.
const partBytes = 32 << 10

type streamKey struct{}

// Stream is the http.ResponseWriter of a request that came over a link. Like a socket.Socket, it also
// takes offers, which never wait.
type Stream struct {
	// Account is whose turn the gateway's writes to the reader take. Set it before the answer begins.
	Account string

	link   *serverLink
	number uint32
	cancel context.CancelFunc
	// wake tells a waiting write that unconfirmed or deadline has changed.
	wake        chan struct{}
	unconfirmed atomic.Int64
	deadline    atomic.Pointer[time.Time]

	header  http.Header
	begun   bool
	unsent  []byte
	failure error
}

// Of returns nil unless the request came over a link.
func Of(r *http.Request) *Stream {
	s, _ := r.Context().Value(streamKey{}).(*Stream)
	return s
}

// Header implements http.ResponseWriter.
func (s *Stream) Header() http.Header { return s.header }

// WriteHeader implements http.ResponseWriter.
func (s *Stream) WriteHeader(status int) {
	if s.begun {
		return
	}
	s.begun = true
	var head bytes.Buffer
	fmt.Fprintf(&head, "%s\nHTTP/1.1 %d\r\n", s.Account, status)
	_ = s.header.Write(&head) // a buffer takes all
	s.link.out.add(kindHead, s.number, append(head.Bytes(), "\r\n"...))
}

// Write waits, until the deadline, for a reader who is behind.
func (s *Stream) Write(text []byte) (written int, _ error) {
	s.WriteHeader(http.StatusOK)
	for s.failure == nil && written < len(text) {
		part := text[written:min(written+partBytes, len(text))]
		if sent, emptied := s.send(part); sent {
			written += len(part)
		} else {
			s.failure = s.wait(emptied)
		}
	}
	return written, s.failure
}

// send reports false if the stream must wait: for emptied if that is set, and otherwise for its reader.
func (s *Stream) send(part []byte) (sent bool, emptied <-chan struct{}) {
	if s.unconfirmed.Load() >= windowBytes {
		return false, nil
	}
	emptied = s.link.out.whenFull()
	if emptied != nil {
		return false, emptied
	}
	s.unconfirmed.Add(int64(len(part)))
	s.link.out.add(kindData, s.number, part)
	return true, nil
}

func (s *Stream) wait(emptied <-chan struct{}) error {
	var due <-chan time.Time
	if deadline := s.deadline.Load(); deadline != nil && !deadline.IsZero() {
		due = time.After(time.Until(*deadline))
	}
	select {
	case <-s.wake:
	case <-emptied:
	case <-due:
		return os.ErrDeadlineExceeded
	case <-s.link.broken:
		return net.ErrClosed
	}
	return nil
}

// Flush implements http.Flusher. What was written is on its way already.
func (s *Stream) Flush() { s.WriteHeader(http.StatusOK) }

// SetWriteDeadline serves http.ResponseController. Any goroutine may call it.
func (s *Stream) SetWriteDeadline(deadline time.Time) error {
	s.deadline.Store(&deadline)
	signal(s.wake)
	return nil
}

// Offer sends text, which must not be empty, if that takes no waiting, and otherwise keeps a copy.
// Unless it reports that text was taken, Finish must come before anything else is written.
func (s *Stream) Offer(text []byte) (taken bool) {
	if len(text) <= maxPayloadBytes {
		taken, _ = s.send(text)
	}
	if !taken {
		s.unsent = bytes.Clone(text)
	}
	return taken
}

// Unfinished reports whether the last offer is still to be written.
func (s *Stream) Unfinished() bool { return len(s.unsent) > 0 }

// Finish writes the last offer, within the write deadline.
func (s *Stream) Finish() error {
	_, err := s.Write(s.unsent)
	s.unsent = nil
	return err
}
