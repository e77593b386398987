package fabric

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	rules "github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/fabric/mango"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// These bound one call. The ledger's own limits count a key once, however often it is read or written.
const (
	maxRequests = 5 * ledger.MaxReads
	// maxTrafficBytes holds for each direction.
	maxTrafficBytes = ledger.MaxReadBytes
)

// call is one that the host has delivered, until its chaincode has completed it.
type call struct {
	contract.Call
	target *ledger.Contract
	conn   *connection
	token  string
	id     callID
	// opening starts the call in the chaincode.
	opening *peer.ChaincodeMessage

	// asking is set while a request awaits its answer, and completing once the chaincode has sent its response.
	asking, completing atomic.Bool

	// mu is held while a message is dealt with.
	mu sync.Mutex
	progress
	// rejection is set once the host has ended the call.
	rejection *protocol.Rejection
	lingers   bool
	overdue   *time.Timer
	// firstRun is set during the second, if the call is run twice.
	firstRun *transcript
	// recalled is an earlier run that may spare this one.
	recalled *transcript
	// ended, if anybody waits for it, is closed when the host or the rehearsal has done with the call.
	ended  chan struct{}
	isOver bool

	// rehearsed is a copy of the call that runs ahead of its turn. The copy has a rehearsal, and then perhaps a result.
	rehearsed *call
	rehearsal *rehearsal
	result    *transcript
}

// progress is all that a call's requests change. The zero value is that of a call that has made none.
type progress struct {
	// effects holds the writes. No read sees them.
	effects   contract.Effects
	private   privateState
	usage     usage
	cursors   map[string]*cursor
	cursorIDs int
	queryWork mango.Budget

	requests, sentBytes, answerBytes int
	// transcript is nil unless the run may be remembered.
	transcript *transcript
}

// view is a call's access to the ledger during one request.
type view struct {
	*call
	ctx    context.Context
	reader contract.Reader
}

// peerError is an error that the chaincode is told, and may handle. Any other ends the call.
type peerError string

func (e peerError) Error() string { return string(e) }

func tell(format string, args ...any) error { return peerError(fmt.Sprintf(format, args...)) }

func (conn *connection) newCall(delivery *protocol.Delivery, index int) *call {
	c := &call{
		Call: delivery.Calls[index], target: delivery.Target, conn: conn,
		token: string(delivery.AppendToken(nil, index)),
	}
	if c.Fabric != nil {
		c.id, c.opening = callID{c.Fabric.Channel, c.Fabric.TxID}, openingOf(c.Fabric)
		c.consultMemory()
	}
	return c
}

func (c *call) end() {
	if c.ended != nil && !c.isOver {
		c.isOver = true
		close(c.ended)
	}
}

// read runs do on the call's view, and reports whether the call goes on.
func (c *call) read(do func(view) error) bool {
	if c.rejection == nil {
		c.rejection = c.conn.in.Read(c.token, func(ctx context.Context, reader contract.Reader, _ string) error {
			return do(view{call: c, ctx: ctx, reader: reader})
		})
	}
	return c.rejection == nil
}

// begin prepares the call, and reports false if it has ended without the chaincode.
func (c *call) begin() (needsChaincode bool) {
	var outcome *contract.Outcome
	open := c.read(func(v view) (err error) {
		if c.Fabric == nil {
			return fmt.Errorf("the call of %s to %s was not prepared for chaincode", c.Action, c.Receiver)
		}
		outcome, err = v.recall()
		return err
	})
	if open && outcome != nil {
		c.conn.in.Finish(c.token, outcome)
	}
	return open && outcome == nil
}

func openingOf(invocation *rules.Invocation) *peer.ChaincodeMessage {
	input, _ := proto.Marshal(&peer.ChaincodeInput{Args: invocation.Args, IsInit: invocation.Init}) // bytes never fail
	opening := &peer.ChaincodeMessage{
		Type: peer.ChaincodeMessage_TRANSACTION, Payload: input, Txid: invocation.TxID, ChannelId: invocation.Channel,
		Proposal: &peer.SignedProposal{ProposalBytes: invocation.Proposal, Signature: invocation.Signature},
	}
	if invocation.Init {
		opening.Type = peer.ChaincodeMessage_INIT
	}
	return opening
}

func (c *call) start() { c.conn.send(c.opening, nil) }

// serve returns the answer to a request.
func (c *call) serve(request *peer.ChaincodeMessage) *peer.ChaincodeMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	var answer *peer.ChaincodeMessage
	if c.rehearsal != nil {
		if answer = c.rehearsal.answer(request); answer != nil {
			return answer
		}
	}
	open := c.read(func(v view) (err error) {
		answer, err = v.answer(request)
		return err
	})
	if open {
		c.note(request, answer)
		return answer
	}
	c.end()
	if !c.lingers && !c.completing.Load() {
		c.progress = progress{}
		c.conn.linger(c)
	}
	if c.requests++; c.requests > maxExcusedRequests {
		c.conn.in.CountStray()
	}
	return reply(request, nil, tell("%s: %s", c.rejection.Code, c.rejection.Message))
}

// answer fails only if the call cannot go on.
func (v view) answer(request *peer.ChaincodeMessage) (*peer.ChaincodeMessage, error) {
	if err := v.count(1, len(request.GetPayload()), 0); err != nil {
		return nil, err
	}
	payload, err := requests[request.GetType()].answer(v, request.GetPayload())
	if _, told := errors.AsType[peerError](err); err != nil && !told {
		return nil, err
	}
	answer := reply(request, payload, err)
	return answer, v.count(0, 0, len(answer.GetPayload()))
}

func reply(request *peer.ChaincodeMessage, payload []byte, err error) *peer.ChaincodeMessage {
	kind, id := peer.ChaincodeMessage_RESPONSE, request.GetTxid()
	if err != nil {
		kind = peer.ChaincodeMessage_ERROR
		payload = fmt.Appendf(nil, "%s failed: transaction ID: %s: %v", request.GetType(), id, err)
	}
	return &peer.ChaincodeMessage{Type: kind, Payload: payload, Txid: id, ChannelId: request.GetChannelId()}
}

func (c *call) count(requests, sentBytes, answerBytes int) error {
	c.requests, c.sentBytes, c.answerBytes = c.requests+requests, c.sentBytes+sentBytes, c.answerBytes+answerBytes
	switch {
	case c.requests > maxRequests:
		return ledger.Refuse("limit_exceeded/shim_requests", maxRequests)
	case c.sentBytes > maxTrafficBytes:
		return ledger.Refuse("limit_exceeded/shim_sent", maxTrafficBytes)
	case c.answerBytes > maxTrafficBytes:
		return ledger.Refuse("limit_exceeded/shim_answers", maxTrafficBytes)
	}
	return nil
}

// complete takes the chaincode's last message of the call.
func (c *call) complete(last *peer.ChaincodeMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ending, err := endingOf(last)
	if c.rehearsal != nil {
		c.conn.forget(c)
		c.rehearsal.end(ending)
		c.rejection = protocol.InvalidToken
		return
	}
	if err == nil && c.rejection == nil && c.runAgain(ending) {
		c.completing.Store(false)
		c.start()
		return
	}
	c.conn.forget(c)
	defer c.end()
	if err != nil && c.rejection == nil {
		c.rejection = c.conn.in.Malformed(c.token, err)
	}
	var outcome *contract.Outcome
	open := c.read(func(v view) (err error) {
		outcome, err = v.conclude(ending)
		return err
	})
	if open {
		c.remember(ending) // first, because the client may submit as soon as it has its answer
		c.conn.in.Finish(c.token, outcome)
		c.rejection = protocol.InvalidToken
	}
}

func endingOf(last *peer.ChaincodeMessage) (*rules.Ending, error) {
	if last.GetType() == peer.ChaincodeMessage_ERROR {
		failure := rules.Response{Status: rules.StatusError, Message: string(last.GetPayload())}
		return &rules.Ending{Response: failure, Failed: true}, nil
	}
	var response peer.Response
	if err := proto.Unmarshal(last.GetPayload(), &response); err != nil {
		return nil, errors.New("the payload of COMPLETED is no Response")
	}
	ending := &rules.Ending{Response: rules.Response{
		Status: response.GetStatus(), Message: response.GetMessage(), Payload: response.GetPayload(),
	}}
	if event := last.GetChaincodeEvent(); event != nil {
		ending.Event = &rules.Event{Name: event.GetEventName(), Payload: event.GetPayload()}
	}
	return ending, nil
}

func sizeOf(ending *rules.Ending) int {
	size := len(ending.Response.Message) + len(ending.Response.Payload)
	if ending.Event != nil {
		size += len(ending.Event.Name) + len(ending.Event.Payload)
	}
	return size
}

func (v view) conclude(ending *rules.Ending) (*contract.Outcome, error) {
	if err := v.count(0, sizeOf(ending), 0); err != nil {
		return nil, err
	}
	// Prefetched values serve only as guesses. Whatever counts was read through the view.
	outcome := &contract.Outcome{Effects: v.effects, Fabric: ending, Used: []string{}}
	return outcome, v.settle(outcome)
}
