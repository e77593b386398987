package host

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"time"
)

const (
	heartbeatInterval = 15 * time.Second
	// probeInterval is that of heartbeats once a contract has closed its sending half, which looks
	// the same as hanging up until something is written.
	probeInterval = 200 * time.Millisecond
	// directWait is how long a run's own goroutine may be held up by a contract that is slow to read.
	directWait = 2 * time.Millisecond
	// keptBufferBytes is the size past which a buffer is not used again.
	keptBufferBytes = 1 << 20
)

// stream writes the answer to /v1/connect. A run that finds it free writes its own line, with no
// hand-off; the lines of those who come meanwhile go out in one write. It holds no more than the
// lines of the exchanges that are seated.
type stream struct {
	conn net.Conn
	// patience is how long a write may take. Zero is for ever.
	patience  time.Duration
	broken    chan struct{}
	breakOnce sync.Once

	mu            sync.Mutex
	queued, spare []byte
	writing       bool
}

func (s *stream) send(x *exchange) {
	s.mu.Lock()
	s.queued = appendLine(s.queued, x)
	s.flush(x.crowded)
}

// flush sees that what is queued gets written, and unlocks mu.
func (s *stream) flush(crowded bool) {
	if s.writing {
		s.mu.Unlock()
		return
	}
	s.writing = true
	if crowded {
		// The contract is busy anyway, so let the runs that are about to send join this write.
		s.mu.Unlock()
		runtime.Gosched()
		s.mu.Lock()
	}
	batch := s.queued
	s.queued, s.spare = s.spare, nil
	s.mu.Unlock()

	_ = s.conn.SetWriteDeadline(time.Now().Add(directWait)) // Write reports a closed connection
	written, err := s.conn.Write(batch)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		go s.drain(batch[written:])
	case err != nil:
		s.hangUp()
	default:
		if batch = s.next(batch); batch != nil {
			go s.drain(batch)
		}
	}
}

func (s *stream) drain(batch []byte) {
	for ; batch != nil; batch = s.next(batch) {
		var deadline time.Time
		if s.patience > 0 {
			deadline = time.Now().Add(s.patience)
		}
		_ = s.conn.SetWriteDeadline(deadline)
		if _, err := s.conn.Write(batch); err != nil {
			s.hangUp()
			return
		}
	}
}

// next trades a written batch for the following one. If there is none, the stream is free again.
func (s *stream) next(written []byte) (batch []byte) {
	if cap(written) > keptBufferBytes {
		written = nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queued) == 0 {
		s.spare, s.writing = written[:0], false
		return nil
	}
	batch, s.queued = s.queued, written[:0]
	return batch
}

// keep sends heartbeats until the stream breaks or done is closed, and then closes the connection.
func (s *stream) keep(done <-chan struct{}) {
	defer s.hangUp()
	quiet := make(chan struct{})
	go func() {
		defer close(quiet)
		_, _ = io.CopyN(io.Discard, s.conn, 1<<10) // a contract has nothing to say here
	}()
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for closing := quiet; ; {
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

func (s *stream) isBroken() bool { return isClosed(s.broken) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
