package indenture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
)

// carefulEndings is how many endings a new process sees delivered before it begins the next call of
// their run. A crash loses the endings that are still queued, and so is blamed on an earlier call
// than the guilty one. The process that follows meets that call soon, and the blame is then exact.
const carefulEndings = 512

// errDropped halts a call whose fate the executor has decided.
var errDropped = &Error{KindFatal, "dropped", "the executor has ended this call"}

// run executes the calls of one line in order, and reads for the current one.
type run struct {
	server *server
	token  []byte
	// hasRead is set once a call has read through the executor. The next is then likely to.
	hasRead bool
	// The outbox guards these.
	queuedBytes int
	sending     bool
}

func (s *server) executeLine(line []byte) {
	calls, known := decodeLine(line)
	r, used := &run{server: s}, map[string]struct{}{}
	defer s.outbox.flush()
	for object := range elements(calls) {
		if r.token != nil && s.awaited.Load() < carefulEndings {
			s.awaited.Add(1)
			s.outbox.await(r)
		}
		clear(used)
		c := &Call{Receiver: s.config.Name, reader: r, known: known, used: used}
		var err error
		r.token, err = c.decode(object)
		if err != nil {
			s.fail(err)
			return
		}
		failure := s.contract.execute(c)
		if failure == errDropped {
			continue
		}
		ending, succeeded := c.encodeEnding(r.token, failure)
		s.outbox.add(r, ending, r.hasRead)
		if succeeded {
			maps.Copy(known, c.writes)
		}
	}
}

type answer struct {
	Page
	Values      []json.RawMessage `json:"values"`
	Transaction *Transaction      `json:"transaction"`
	Error       *Error            `json:"error"`
}

func (r *run) get(keys []Key) ([]json.RawMessage, error) {
	answer, err := r.read("get", keys)
	if err == nil && len(answer.Values) != len(keys) {
		err = fmt.Errorf("the executor sent %d values for %d keys", len(answer.Values), len(keys))
	}
	return answer.Values, err
}

func (r *run) page(keys Range) (Page, error) {
	answer, err := r.read("range", keys)
	return answer.Page, err
}

func (r *run) find(wanted search) (Page, error) {
	answer, err := r.read("find", wanted)
	return answer.Page, err
}

func (r *run) transaction(id string) (*Transaction, error) {
	answer, err := r.read("transaction", id)
	return answer.Transaction, err
}

// read has a request of its own, so that it waits for no other line's reads. The run's queued
// endings travel ahead of it.
func (r *run) read(kind string, query any) (answer answer, err error) {
	encoded, err := marshal(query)
	if err != nil {
		return answer, err
	}
	r.hasRead = true
	body := fmt.Appendf(r.server.outbox.reclaim(r), "{\"token\":%s,%q:%s}\n", r.token, kind, encoded)
	lines, err := r.server.sender.send(r.server.ctx, body)
	if err == nil {
		lines = bytes.TrimSpace(lines)
		err = json.Unmarshal(lines[bytes.LastIndexByte(lines, '\n')+1:], &answer)
	}
	if err != nil {
		r.server.fail(err)
	}
	if err != nil || answer.Error != nil {
		return answer, errDropped
	}
	return answer, nil
}

// sendEndings sends whatever has gathered while its last request was under way. It ignores the
// answers: an error there leaves nothing to do.
func (s *server) sendEndings() {
	for body := s.outbox.next(); body != nil; body = s.outbox.next() {
		if _, err := s.sender.send(s.ctx, body); err != nil {
			s.fail(err)
		}
	}
}
