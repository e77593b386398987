package fabric

// Submissions that want the same keys cannot be recalled, and one after another each would wait for several round
// trips. This file has the chaincode run those of a delivery side by side instead, on guesses: a read waits only for
// the last earlier call that wrote its key when it was endorsed. Such a rehearsal gives a new transcript. That is
// recalled in the call's turn like any other, so a wrong guess costs time and changes no result.

import (
	"bytes"
	"context"
	"errors"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// rehearsalsAhead is how far down its delivery a rehearsal may be from the call whose turn it is.
const rehearsalsAhead = 32

var errUnforeseen = errors.New("the call has strayed from its endorsed run, and will be made again")

// guess is the value that a key is expected to have after some call.
type guess struct {
	// ready is closed once the rest is set. It is nil if that was so from the start.
	ready chan struct{}
	value jsonx.Raw
	// If the call has not written the key after all, the guess is the one before. Nil means that there is none.
	written bool
	before  *guess
}

// rehearsal is the view of a call that runs on guesses.
type rehearsal struct {
	// Only Get is called, since no other request is repeatable.
	contract.Reader
	call *call
	// reads and writes are by stored key. A write leaves once it is ready.
	reads, writes map[string]*guess
	// eager is set if a write is passed on before the call has ended. A call whose response depends on what it reads
	// is likely to be refused for that.
	eager bool
}

// planRehearsals gives one to each call whose endorsed reads are unlikely to hold, if all of them can be guessed.
func planRehearsals(calls []*call, values []contract.Item) {
	guesses := make(map[string]*guess, len(values))
	for _, item := range values {
		guesses[item.Key] = &guess{value: item.Value, written: true}
	}
	for _, c := range calls {
		if c.recalled == nil || c.recalled.readsMetadata {
			continue
		}
		holds, guessable := true, true
		for _, read := range c.recalled.reads {
			g := guesses[read.Key]
			guessable = guessable && g != nil
			holds = holds && g != nil && g.ready == nil && bytes.Equal(g.value, read.Value)
		}
		if guessable && !holds {
			c.rehearsed = c.newRehearsal(guesses)
			continue
		}
		for key, value := range c.recalled.writes {
			if holds {
				guesses[key] = &guess{value: value, written: true}
			} else {
				delete(guesses, key)
			}
		}
	}
}

func (c *call) newRehearsal(guesses map[string]*guess) *call {
	copied := &call{Call: c.Call, target: c.target, conn: c.conn, id: c.id, opening: c.opening}
	r := &rehearsal{
		call: copied, reads: map[string]*guess{}, writes: map[string]*guess{},
		eager: len(c.recalled.ending.Response.Payload) == 0,
	}
	for _, read := range c.recalled.reads {
		r.reads[read.Key] = guesses[read.Key]
	}
	for key := range c.recalled.writes {
		guesses[key] = &guess{ready: make(chan struct{}), before: guesses[key]}
		r.writes[key] = guesses[key]
	}
	copied.rehearsal, copied.transcript, copied.ended = r, &transcript{}, make(chan struct{})
	return copied
}

// Get implements contract.Reader. It waits for earlier rehearsals.
func (r *rehearsal) Get(ctx context.Context, keys ...ledger.Key) ([]jsonx.Raw, error) {
	values := make([]jsonx.Raw, len(keys))
	for i, key := range keys {
		for g := r.reads[key.Key]; ; g = g.before {
			if g == nil || key.Contract != r.call.Receiver {
				return nil, errUnforeseen
			}
			if g.ready != nil {
				select {
				case <-g.ready:
				case <-ctx.Done():
					return nil, ctx.Err()
				}
			}
			if g.written {
				values[i] = g.value
				break
			}
		}
	}
	return values, nil
}

// answer returns nil once the rehearsal is given up.
func (r *rehearsal) answer(request *peer.ChaincodeMessage) *peer.ChaincodeMessage {
	c := r.call
	// A large request must not wait for others, because it holds up the stream.
	if c.rejection == nil && c.transcript != nil && requests[request.GetType()].repeatable && !isLarge(request) {
		if answer, err := (view{c, c.conn.in.Context(), r}).answer(request); err == nil {
			if c.note(request, answer); r.eager {
				r.passOn()
			}
			return answer
		}
	}
	c.rejection, c.transcript = &protocol.Rejection{Code: "unavailable", Message: errUnforeseen.Error()}, nil
	r.end(nil)
	return nil
}

// passOn shows the writes so far to later rehearsals.
func (r *rehearsal) passOn() {
	for key, g := range r.writes {
		if g.value, g.written = r.call.effects.Writes[key]; g.written {
			close(g.ready)
			delete(r.writes, key)
		}
	}
}

// end is given nil if the chaincode has not responded.
func (r *rehearsal) end(ending *rules.Ending) {
	c := r.call
	if ending == nil || c.transcript == nil || sizeOf(ending) > maxTranscriptBytes {
		for _, g := range r.writes {
			g.before = nil
		}
	} else {
		c.result, c.transcript.ending = c.transcript, ending
		if ending.Refusal() == nil && ending.Response.Digest() == *c.Fabric.Endorsed {
			r.passOn()
		}
	}
	for _, g := range r.writes {
		close(g.ready)
	}
	clear(r.writes)
	c.end()
}

// takeTurns gives each call of a delivery to the host, in order.
func (conn *connection) takeTurns(calls []*call, values []contract.Item) {
	planRehearsals(calls, values)
	started := 0
	for i, c := range calls {
		for ; started < min(i+rehearsalsAhead, len(calls)); started++ {
			if rehearsed := calls[started].rehearsed; rehearsed != nil {
				conn.enqueue(rehearsed)
			}
		}
		calls[i] = nil // what a call has buffered may be far past the ledger's limits, and must not outlast its turn
		if c.rehearsed != nil {
			if !conn.await(c.rehearsed) {
				return
			}
			c.recalled = c.rehearsed.result
		}
		if needsChaincode := c.begin(); needsChaincode {
			c.ended = make(chan struct{})
			if conn.enqueue(c); !conn.await(c) {
				return
			}
		}
	}
}

// await reports false if the connection has ended first.
func (conn *connection) await(c *call) bool {
	select {
	case <-c.ended:
		return true
	case <-conn.broken:
		return false
	}
}
