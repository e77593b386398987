package native

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/httpx"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	maxSendBytes   = 4 * ledger.MaxEffectBytes
	maxAnswerBytes = 2 * ledger.MaxReadBytes
	// A request whose body or answer is larger than smallBytes needs one of its endpoint's few
	// large slots. That bounds how much of the executor's memory a contract can hold.
	smallBytes = 128 << 10
	largeSlots = 2
	// maxKeptBytes lets the buffer for a long run's endings be used again.
	maxKeptBytes = 2 << 20
)

// sendRequest is one request to /v1/send. Requests are reused, so that a call allocates little.
type sendRequest struct {
	endpoint     *endpoint
	instance     protocol.Instance
	hasLargeSlot bool
	// body is small, or with a large slot one of largeBodies.
	body   *bytes.Buffer
	small  bytes.Buffer
	answer []byte

	// message is the line being handled, and found is the result if that line is a read.
	message message
	found   readResult
	// read sets found. It is made once, because each new closure would be an allocation.
	read protocol.ReadFunc
}

var sendRequests = sync.Pool{New: func() any {
	s := new(sendRequest)
	s.body = &s.small
	s.read = func(ctx context.Context, reader contract.Reader, receiver string) (err error) {
		s.found, err = read(ctx, reader, receiver, &s.message)
		return err
	}
	return s
}}

// largeBodies are kept apart from requests, or each of a contract's stalled connections could hold one.
var largeBodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (e *endpoint) send(w http.ResponseWriter, r *http.Request, in protocol.Instance) {
	s := sendRequests.Get().(*sendRequest)
	s.endpoint, s.instance = e, in
	defer s.recycle()
	if err := s.receive(r.Body); err != nil {
		httpx.Error(w, r, err)
		return
	}
	for line := range bytes.Lines(s.body.Bytes()) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 {
			s.handle(line)
		}
		if len(s.answer) > maxAnswerBytes {
			in.Violate("%s asked for more than %d bytes in one request", e.Contract, maxAnswerBytes)
		}
		if len(s.answer) <= smallBytes {
			continue
		}
		s.awaitLargeSlot()
		if in.Context().Err() != nil {
			httpx.Error(w, r, problem.New(http.StatusGone, "stopped", "the executor is stopping this container"))
			return
		}
	}
	if len(s.answer) == 0 {
		in.CountStray()
	}
	header := w.Header()
	header["Content-Type"], header["Date"] = linesType, nil
	header["Content-Length"] = []string{strconv.Itoa(len(s.answer))}
	_, _ = w.Write(s.answer) // if the contract has gone, its stream breaks
}

func (s *sendRequest) receive(body io.Reader) error {
	_, err := s.body.ReadFrom(io.LimitReader(body, smallBytes))
	if err == nil && s.body.Len() == smallBytes {
		s.awaitLargeSlot()
	}
	if s.hasLargeSlot {
		s.body = largeBodies.Get().(*bytes.Buffer)
		s.body.Write(s.small.Bytes())
		_, err = s.body.ReadFrom(io.LimitReader(body, maxSendBytes-smallBytes+1))
	}
	if err != nil {
		s.instance.CountStray()
		return problem.Invalid("the body was cut short: %v", err)
	}
	if s.body.Len() > maxSendBytes {
		s.instance.Violate("%s sent a request of more than %d bytes", s.endpoint.Contract, maxSendBytes)
		return problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			"the body may have at most %d bytes", maxSendBytes)
	}
	return nil
}

// awaitLargeSlot sets hasLargeSlot, unless the instance is stopped first.
func (s *sendRequest) awaitLargeSlot() {
	if s.hasLargeSlot {
		return
	}
	select {
	case s.endpoint.largeSlots <- struct{}{}:
		s.hasLargeSlot = true
	case <-s.instance.Context().Done():
	}
}

func (s *sendRequest) recycle() {
	if s.hasLargeSlot {
		<-s.endpoint.largeSlots
		s.hasLargeSlot = false
	}
	s.small.Reset()
	s.body.Reset()
	if s.body != &s.small && s.body.Cap() <= maxKeptBytes {
		largeBodies.Put(s.body)
	}
	s.body = &s.small
	if cap(s.answer) > 2*smallBytes {
		s.answer = nil
	}
	s.endpoint, s.instance, s.answer = nil, nil, s.answer[:0]
	s.message, s.found = message{}, readResult{}
	sendRequests.Put(s)
}

// handle acts on one line of the body, and adds one line to the answer.
func (s *sendRequest) handle(line []byte) {
	s.message = message{}
	malformed := s.message.decode(line)
	var rejected *protocol.Rejection
	switch token := s.message.Token; {
	case token == "":
		malformed = cmp.Or(malformed, errNoToken)
		s.instance.Violate("%s sent a malformed message: %v", s.endpoint.Contract, malformed)
		rejected = &protocol.Rejection{Code: protocol.CodeViolation, Message: malformed.Error()}
	case malformed != nil:
		rejected = s.instance.Malformed(token, malformed)
	case s.message.isRead():
		rejected = s.handleRead()
	default:
		rejected = s.instance.Finish(token, s.message.outcome())
		if rejected == nil {
			s.answer = append(s.answer, "{}\n"...)
		}
	}
	if rejected != nil {
		s.answer = appendRejection(s.answer, rejected)
	}
}

var errNoToken = errors.New("it has no token")

func (s *sendRequest) handleRead() *protocol.Rejection {
	rejected := s.instance.Read(s.message.Token, s.read)
	if rejected != nil {
		return rejected
	}
	if s.found.bytes > smallBytes {
		s.awaitLargeSlot()
		if !s.hasLargeSlot {
			return protocol.InvalidToken // the instance has been stopped
		}
	}
	s.answer = s.found.append(s.answer)
	return nil
}
