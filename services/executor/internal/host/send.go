package host

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/indenture/indenture/internal/httpx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/problem"
)

const (
	maxSendBytes   = 4 * ledger.MaxEffectBytes
	maxAnswerBytes = 2 * ledger.MaxReadBytes
	// A request whose body or answer is larger than smallBytes needs one of its endpoint's few
	// large slots, which bounds the executor's memory that a contract can hold.
	smallBytes = 128 << 10
	largeSlots = 2
	// slowRead is how long a read may take before the time is the database's and not the contract's.
	slowRead = 50 * time.Millisecond

	codeVoidToken = "invalid_token"
	voidTokenText = "the token names no call that this container has under way"
)

// sending is one request to /v1/send.
type sending struct {
	endpoint *endpoint
	instance *instance
	large    bool
	body     bytes.Buffer
	answer   []byte
	message  message
}

var sendings = sync.Pool{New: func() any { return new(sending) }}

func (e *endpoint) send(w http.ResponseWriter, r *http.Request, in *instance) {
	s := sendings.Get().(*sending)
	s.endpoint, s.instance = e, in
	defer s.recycle()
	if err := s.receive(r.Body); err != nil {
		httpx.Error(w, r, err)
		return
	}
	for line := range bytes.Lines(s.body.Bytes()) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			s.handle(line)
		}
		if len(s.answer) > maxAnswerBytes {
			in.violate("%s asked for more than %d bytes in one request", in.pool.name, maxAnswerBytes)
		}
		if len(s.answer) > smallBytes {
			s.growLarge()
		}
		if in.ctx.Err() != nil && len(s.answer) > smallBytes {
			httpx.Error(w, r, problem.New(http.StatusGone, "stopped", "the executor is stopping this container"))
			return
		}
	}
	if len(s.answer) == 0 {
		in.countVoid()
	}
	header := w.Header()
	header["Content-Type"], header["Date"] = linesType, nil
	header["Content-Length"] = []string{strconv.Itoa(len(s.answer))}
	_, _ = w.Write(s.answer) // a contract that has gone is noticed on its stream
}

func (s *sending) receive(body io.Reader) error {
	_, err := s.body.ReadFrom(io.LimitReader(body, smallBytes))
	if err == nil && s.body.Len() == smallBytes && s.growLarge() {
		_, err = s.body.ReadFrom(io.LimitReader(body, maxSendBytes-smallBytes+1))
	}
	if err != nil {
		s.instance.countVoid()
		return problem.Invalid("the body was cut short: %v", err)
	}
	if s.body.Len() > maxSendBytes {
		s.instance.violate("%s sent a request of more than %d bytes", s.instance.pool.name, maxSendBytes)
		return problem.New(http.StatusRequestEntityTooLarge, "body_too_large", "the body may have at most %d bytes", maxSendBytes)
	}
	return nil
}

// growLarge waits for a large slot, unless the instance is stopped first.
func (s *sending) growLarge() bool {
	if !s.large {
		select {
		case s.endpoint.large <- struct{}{}:
			s.large = true
		case <-s.instance.ctx.Done():
		}
	}
	return s.large
}

func (s *sending) recycle() {
	if s.large {
		<-s.endpoint.large
		return
	}
	s.body.Reset()
	s.endpoint, s.instance, s.answer, s.message = nil, nil, s.answer[:0], message{}
	sendings.Put(s)
}

func (s *sending) handle(line []byte) {
	in, m := s.instance, &s.message
	*m = message{}
	malformed := m.decode(line)
	var x *exchange
	index, err := strconv.Atoi(m.Token[min(idLength, len(m.Token)):])
	if err == nil {
		x = in.pool.find(in, m.Token[:idLength])
	}
	switch {
	case x != nil && index < len(x.calls):
		if found := s.deliver(x, index, malformed); found.append != nil {
			if found.bytes <= smallBytes || s.growLarge() {
				s.answer = found.append(s.answer)
			} else {
				s.answer = appendError(s.answer, codeVoidToken, voidTokenText)
			}
		}
	case m.Token == "":
		if malformed == nil {
			malformed = errors.New("it has no token")
		}
		in.violate("%s sent a malformed message: %v", in.pool.name, malformed)
		s.answer = appendError(s.answer, codeViolation, malformed.Error())
	default:
		in.countVoid()
		s.answer = appendError(s.answer, codeVoidToken, voidTokenText)
	}
}

// deliver acts on the message. It answers it too, unless it returns what a read found.
func (s *sending) deliver(x *exchange, index int, malformed error) reading {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case index < x.next || s.instance.isLost():
		s.instance.countVoid()
		s.answer = appendError(s.answer, codeVoidToken, voidTokenText)
	case x.session == nil:
		x.next = index
		x.finish(nil)
		s.answer = appendError(s.answer, codeVoidToken, voidTokenText)
	case index > x.next:
		s.breach(x, "%s went on to a later call of its run without ending this one", x.calls[0].Receiver)
	case malformed != nil:
		s.breach(x, "%s sent a malformed message: %v", x.calls[0].Receiver, malformed)
	default:
		outcome := s.message.outcome()
		if outcome == nil {
			return s.read(x)
		}
		outcome.UsedAny = outcome.Used == nil && (s.instance.prefetch || s.instance.runs)
		x.finish(outcome)
		s.answer = append(s.answer, "{}\n"...)
	}
	return reading{}
}

// breach ends an exchange whose first unfinished call has broken the protocol.
func (s *sending) breach(x *exchange, format string, args ...any) {
	failed := failure(codeViolation, format, args...)
	s.answer = appendError(s.answer, failed.Code, failed.Message)
	x.abandon(s.instance.report(failed))
}

func (s *sending) read(x *exchange) reading {
	began := time.Now()
	found, err := read(x.ctx, x.session.Reader(), x.calls[x.next].Receiver, &s.message)
	if took := time.Since(began); took > slowRead {
		x.deadline = x.deadline.Add(took)
	}
	if refusal, refused := errors.AsType[*ledger.Error](err); refused {
		x.refuse(refusal)
		s.answer = appendError(s.answer, refusal.Code, refusal.Message)
	} else if err != nil {
		x.abandon(err)
		x.finish(nil)
		s.answer = appendError(s.answer, "unavailable", "the executor has given this attempt up")
	}
	return found
}
