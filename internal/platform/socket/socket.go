// Package socket writes to a streamed answer past net/http. It needs Unix, so it stands apart from
// httpx, which the client libraries bring into applications on any system.
package socket

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"syscall"
)

type connKey struct{}

// WithConn is the ConnContext of a server whose handlers may use Of.
func WithConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// Socket adds to a streamed answer without ever waiting for its reader, which a ResponseWriter cannot
// do. So one goroutine can serve many answers. It may be used only while the handler is running, has
// flushed, and leaves its ResponseWriter alone.
type Socket struct {
	// Chunked says whether what is offered must have been through AppendChunk.
	Chunked bool

	conn net.Conn
	raw  syscall.RawConn
	// writeUnsent is made once, since a closure for each write would be garbage.
	writeUnsent func(fd uintptr)
	unsent      []byte
}

// Of returns nil unless the request came over plain TCP and HTTP/1.
func Of(r *http.Request) *Socket {
	conn, plain := r.Context().Value(connKey{}).(*net.TCPConn)
	if !plain || r.ProtoMajor != 1 {
		return nil
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil
	}
	s := &Socket{Chunked: r.ProtoAtLeast(1, 1), conn: conn, raw: raw}
	s.writeUnsent = func(fd uintptr) { s.unsent = s.unsent[send(fd, s.unsent):] }
	return s
}

// AppendChunk adds text, which must not be empty, as one chunk of an HTTP/1.1 body.
func AppendChunk(b, text []byte) []byte {
	b = append(strconv.AppendInt(b, int64(len(text)), 16), "\r\n"...)
	return append(append(b, text...), "\r\n"...)
}

// Offer writes what the socket takes at once, and keeps a copy of the rest. Unless it reports that all
// was taken, Finish must come before anything else is written.
func (s *Socket) Offer(wire []byte) (taken bool) {
	s.unsent = wire
	_ = s.raw.Control(s.writeUnsent) // after any error all stays unsent, and Finish meets it again
	s.unsent = append([]byte(nil), s.unsent...)
	return !s.Unfinished()
}

// Unfinished reports whether a part of the last offer is still to be written.
func (s *Socket) Unfinished() bool { return len(s.unsent) > 0 }

// Finish writes the rest of the last offer, within the answer's write deadline.
func (s *Socket) Finish() error {
	_, err := s.conn.Write(s.unsent)
	s.unsent = nil
	if err != nil {
		// The reader would take the end of the answer, which net/http writes, for the rest of the chunk.
		_ = s.conn.Close()
	}
	return err
}
