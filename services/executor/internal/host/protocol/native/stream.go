package native

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	heartbeatInterval = 15 * time.Second
	// probeInterval replaces heartbeatInterval once a contract has closed its sending half. Only a write
	// shows whether it has closed the whole connection.
	probeInterval = 200 * time.Millisecond
	// directWait is how long Send may wait for a contract that is slow to read. Another goroutine then takes over.
	directWait = 2 * time.Millisecond
	// keptBufferBytes is the size past which a buffer is not used again.
	keptBufferBytes = 1 << 20
)

// stream is the answer to /v1/connect, with one line for each delivery. It implements protocol.Conn.
//
// A sender that finds the stream free writes its own line, which saves a goroutine switch. Lines that come
// meanwhile are queued, and go out in one write. The contract's concurrency bounds that queue.
type stream struct {
	conn         net.Conn
	writeTimeout time.Duration // zero means no limit
	broken       chan struct{}
	breakOnce    sync.Once

	mu            sync.Mutex
	queued, spare []byte
	writing       bool
}

func (s *stream) Send(d *protocol.Delivery) {
	s.mu.Lock()
	s.queued = appendLine(s.queued, d)
	s.flush(d.Concurrent)
}

// flush writes the queue, or leaves it to the goroutine that is writing. The caller holds mu; flush unlocks it.
func (s *stream) flush(concurrent bool) {
	if s.writing {
		s.mu.Unlock()
		return
	}
	s.writing = true
	if concurrent {
		// The contract is busy anyway, so let other senders add their lines to this write.
		s.mu.Unlock()
		runtime.Gosched()
		s.mu.Lock()
	}
	lines := s.queued
	s.queued, s.spare = s.spare, nil
	s.mu.Unlock()

	_ = s.conn.SetWriteDeadline(time.Now().Add(directWait)) // Write reports a closed connection
	written, err := s.conn.Write(lines)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		go s.drain(lines[written:])
	case err != nil:
		s.hangUp()
	default:
		lines = s.next(lines)
		if lines != nil {
			go s.drain(lines)
		}
	}
}

func (s *stream) drain(lines []byte) {
	for ; lines != nil; lines = s.next(lines) {
		var deadline time.Time
		if s.writeTimeout > 0 {
			deadline = time.Now().Add(s.writeTimeout)
		}
		_ = s.conn.SetWriteDeadline(deadline)
		if _, err := s.conn.Write(lines); err != nil {
			s.hangUp()
			return
		}
	}
}

// next takes back a written buffer, and returns the queued lines. If there are none, it frees the stream.
func (s *stream) next(written []byte) (lines []byte) {
	if cap(written) > keptBufferBytes {
		written = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queued) == 0 {
		s.spare, s.writing = written[:0], false
		return nil
	}
	lines, s.queued = s.queued, written[:0]
	return lines
}

// keepAlive sends heartbeats until the stream breaks or done is closed, and then closes the connection.
func (s *stream) keepAlive(done <-chan struct{}) {
	defer s.hangUp()
	halfClosed := make(chan struct{})
	go func() {
		defer close(halfClosed)
		_, _ = io.CopyN(io.Discard, s.conn, 1<<10) // a contract sends nothing on this connection
	}()
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for closing := halfClosed; ; {
		select {
		case <-done:
			return
		case <-s.broken:
			return
		case <-closing:
			closing = nil
			ticker.Reset(probeInterval)
		case <-ticker.C:
		}
		s.mu.Lock()
		if len(s.queued) == 0 {
			s.queued = append(s.queued, '\n')
		}
		s.flush(false)
	}
}

func (s *stream) hangUp() {
	s.breakOnce.Do(func() {
		close(s.broken)
		_ = s.conn.Close()
	})
}

func (s *stream) Broken() <-chan struct{} { return s.broken }
