package link

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/platform/socket"
)

// forwarded is a stream at the gateway. While it is parked, the client's writers serve its reader.
// Otherwise its request's goroutine does, which may wait for that reader.
type forwarded struct {
	link   *clientLink
	number uint32
	// wake tells the request's goroutine that there is something for it.
	wake chan struct{}
	// interrupt gives the request's goroutine endGrace to finish.
	interrupt context.CancelFunc

	mutex   sync.Mutex
	head    *http.Response
	account string
	parts   [][]byte
	// outcome is errComplete once the body is complete, or why it never will be.
	outcome error
	// queued is set while the stream waits for a writer, and gone once its request is over.
	parked, queued, gone bool

	// These belong to whoever serves the reader. socket is nil where no write can be made without waiting.
	socket      *socket.Socket
	unconfirmed int
}

// Forward answers a GET with what the service answers, and tells begun of its status first. It fails
// only while nothing has been written. Like httputil.ReverseProxy, it aborts the handler where the body
// is cut short.
func (c *Client) Forward(w http.ResponseWriter, r *http.Request, begun func(*http.Response)) error {
	request := &http.Request{Method: http.MethodGet, URL: r.URL, Host: r.Host, Header: r.Header.Clone()}
	request.Header.Del("Upgrade")
	var encoded bytes.Buffer
	if err := request.Write(&encoded); err != nil {
		return err
	}
	if encoded.Len() > maxPayloadBytes {
		return ErrRefused
	}
	ctx, interrupt := context.WithCancel(r.Context())
	defer interrupt()
	s := &forwarded{wake: make(chan struct{}, 1), interrupt: interrupt}
	c.place(s)
	defer s.leave()
	s.link.out.add(kindOpen, s.number, encoded.Bytes())
	context.AfterFunc(ctx, func() { s.link.out.add(kindCancel, s.number, nil) })

	head, err := s.awaitHead(ctx)
	if err != nil {
		return err
	}
	head.Request = r
	begun(head)
	maps.Copy(w.Header(), head.Header)
	w.WriteHeader(head.StatusCode)
	if head.StatusCode == http.StatusOK && head.ContentLength < 0 {
		s.socket = socket.Of(r)
	}
	if err := s.copyBody(ctx, w); !errors.Is(err, errComplete) {
		panic(http.ErrAbortHandler)
	}
	return nil
}

func (s *forwarded) awaitHead(ctx context.Context) (head *http.Response, err error) {
	select {
	case <-s.wake:
	case <-ctx.Done():
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.head != nil:
		head, s.head = s.head, nil
		return head, nil
	case s.outcome != nil:
		return nil, s.outcome
	default:
		return nil, context.Canceled
	}
}

// copyBody returns errComplete if the reader has been given all. Until ctx ends it waits for a slow
// reader, since it is the service that decides when to drop one.
func (s *forwarded) copyBody(ctx context.Context, w http.ResponseWriter) error {
	controller, interrupted := http.NewResponseController(w), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = controller.SetWriteDeadline(time.Now().Add(endGrace)) // it fails only where the write does
	})
	defer func() {
		if !stop() {
			<-interrupted
		}
	}()
	var late <-chan time.Time
	for ending := ctx.Done(); ; {
		parts, outcome := s.unpark()
		if err := s.write(w, parts); err != nil {
			return err
		}
		if err := controller.Flush(); err != nil {
			return err
		}
		if outcome != nil {
			return outcome
		}
		if !s.park() {
			continue
		}
		select {
		case <-s.wake:
		case <-ending:
			ending, late = nil, time.After(endGrace)
		case <-late:
			return ctx.Err()
		}
	}
}

func (s *forwarded) write(w io.Writer, parts [][]byte) error {
	if s.socket != nil && s.socket.Unfinished() {
		if err := s.socket.Finish(); err != nil {
			return err
		}
	}
	for _, part := range parts {
		if _, err := w.Write(part); err != nil {
			return err
		}
		s.unconfirmed += len(part)
	}
	s.confirm()
	return nil
}

// confirm lets the service send more. It waits for half a window, since a frame for each write would
// cost what the link saves.
func (s *forwarded) confirm() {
	if s.unconfirmed >= windowBytes/2 {
		s.link.out.add(kindCredit, s.number, binary.BigEndian.AppendUint32(nil, uint32(s.unconfirmed)))
		s.unconfirmed = 0
	}
}

func (s *forwarded) unpark() (parts [][]byte, outcome error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	parts, s.parts, s.parked = s.parts, nil, false
	return parts, s.outcome
}

// park reports false if more has come meanwhile.
func (s *forwarded) park() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	idle := len(s.parts) == 0 && s.outcome == nil
	s.parked = idle && s.socket != nil
	return idle
}

func (s *forwarded) leave() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.parts, s.parked, s.gone = nil, false, true
}

func (s *forwarded) begin(payload []byte) error {
	account, text, _ := bytes.Cut(payload, []byte("\n"))
	head, err := http.ReadResponse(bufio.NewReaderSize(bytes.NewReader(text), len(text)), nil)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.head, s.account = head, string(account)
	signal(s.wake)
	return nil
}

// add takes a part of the body, which other streams may share.
func (s *forwarded) add(part []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.gone || len(part) == 0 {
		return
	}
	s.parts = append(s.parts, part)
	switch {
	case !s.parked:
		signal(s.wake)
	case !s.queued:
		s.queued = true
		s.link.client.writers.add(s.account, s)
	}
}

func (s *forwarded) end(outcome error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.outcome = outcome
	signal(s.wake)
	s.interrupt()
}

// offer gives a parked stream's reader all that has come, in one write that does not wait.
func (s *forwarded) offer(scratch *scratch) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.queued = false
	if !s.parked || len(s.parts) == 0 {
		return
	}
	scratch.plain = scratch.plain[:0]
	for _, part := range s.parts {
		scratch.plain = append(scratch.plain, part...)
	}
	clear(s.parts)
	s.parts, s.unconfirmed = s.parts[:0], s.unconfirmed+len(scratch.plain)
	wire := scratch.plain
	if s.socket.Chunked {
		scratch.chunk = socket.AppendChunk(scratch.chunk[:0], scratch.plain)
		wire = scratch.chunk
	}
	if s.socket.Offer(wire) {
		s.confirm()
		return
	}
	s.parked = false
	signal(s.wake)
}
