package fabric

import (
	"sync"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/peer"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

const (
	// concurrency lets calls share their writes to the socket. The pool starts more containers under load.
	concurrency = 64
	// batchSize is a peer's default for the writes, and for the keys, in one request.
	batchSize = 1000
	// largeMessageBytes is the size from which a message is dealt with before the next is read.
	largeMessageBytes = 1 << 20

	// A shim cannot be told to drop a call. One that the host has ended is answered with errors until it completes.
	// These bound such calls, and the requests of each that do not count as stray.
	maxLingering       = 4096
	maxExcusedRequests = 4096
)

// stream is the same whichever side has dialled.
type stream interface {
	Send(*peer.ChaincodeMessage) error
	Recv() (*peer.ChaincodeMessage, error)
}

// callID is all that a message says about its call.
type callID struct{ channel, tx string }

// connection implements protocol.Conn. One goroutine reads the stream, and workers do whatever may wait.
type connection struct {
	*endpoint
	in     protocol.Instance
	stream stream
	broken chan struct{}
	// idle hands a task to a worker that has none.
	idle    chan func()
	sending sync.Mutex

	mu sync.Mutex
	// calls holds under each id the call that the chaincode works on, and then those that wait for it. A shim
	// cannot tell two attempts of one transaction apart.
	calls     map[callID][]*call
	lingering int
	// endorsements counts the runs of each function, to choose those that are run twice.
	endorsements map[string]uint
}

// converse returns when the stream has ended, or is no longer wanted.
func (e *endpoint) converse(in protocol.Instance, s stream) {
	conn := &connection{
		endpoint: e, in: in, stream: s, broken: make(chan struct{}), idle: make(chan func()),
		calls: map[callID][]*call{}, endorsements: map[string]uint{},
	}
	go func() {
		defer close(conn.broken)
		if conn.greet() {
			in.Connected(conn, protocol.Features{Runs: true, Prefetch: true, Concurrency: concurrency})
			conn.receive()
		}
	}()
	select {
	case <-conn.broken:
	case <-in.Context().Done():
	}
}

func (conn *connection) greet() bool {
	hello, err := conn.stream.Recv()
	for err == nil && hello.GetType() == peer.ChaincodeMessage_KEEPALIVE {
		hello, err = conn.stream.Recv()
	}
	if err != nil {
		conn.in.Violate("%s ended its stream before it had registered: %v", conn.Contract, err)
		return false
	}
	// The connection says which chaincode this is, so the name in the message is not looked at.
	if hello.GetType() != peer.ChaincodeMessage_REGISTER {
		conn.in.Violate("%s began with %s, not with REGISTER", conn.Contract, hello.GetType())
		return false
	}
	// Old shims ignore this offer.
	offer, _ := proto.Marshal(&peer.ChaincodeAdditionalParams{
		UseWriteBatch: true, MaxSizeWriteBatch: batchSize, UseGetMultipleKeys: true, MaxSizeGetMultipleKeys: batchSize,
	})
	conn.send(&peer.ChaincodeMessage{Type: peer.ChaincodeMessage_REGISTERED}, nil)
	conn.send(&peer.ChaincodeMessage{Type: peer.ChaincodeMessage_READY, Payload: offer}, nil)
	return true
}

func (conn *connection) Broken() <-chan struct{} { return conn.broken }

func (conn *connection) Send(delivery *protocol.Delivery) {
	calls := make([]*call, len(delivery.Calls))
	for i := range calls {
		calls[i] = conn.newCall(delivery, i)
	}
	if len(calls) > 1 {
		conn.run(func() { conn.takeTurns(calls, delivery.Values) })
	} else if needsChaincode := calls[0].begin(); needsChaincode {
		conn.enqueue(calls[0])
	}
}

// enqueue starts a call in the chaincode, once that has no other with its id.
func (conn *connection) enqueue(c *call) {
	conn.mu.Lock()
	conn.calls[c.id] = append(conn.calls[c.id], c)
	first := len(conn.calls[c.id]) == 1
	conn.mu.Unlock()
	if first {
		conn.run(c.start)
	}
}

// send waits for a chaincode that is slow to read. answered, if set, is the call whose request this answers.
func (conn *connection) send(message *peer.ChaincodeMessage, answered *call) {
	conn.sending.Lock()
	defer conn.sending.Unlock()
	if answered != nil {
		// The next request may come before Send returns. Allowing it any earlier would let unread answers pile up.
		answered.asking.Store(false)
	}
	_ = conn.stream.Send(message) // Recv then fails too
}

// run gives a task to a worker. Workers are kept, because growing a new goroutine's stack costs more than most tasks.
func (conn *connection) run(task func()) {
	select {
	case conn.idle <- task:
	default:
		go conn.work(task)
	}
}

func (conn *connection) work(task func()) {
	for {
		task()
		select {
		case task = <-conn.idle:
		case <-conn.broken:
			return
		}
	}
}

func (conn *connection) receive() {
	for {
		message, err := conn.stream.Recv()
		if err != nil {
			return
		}
		switch kind := message.GetType(); {
		case kind == peer.ChaincodeMessage_KEEPALIVE:
		case kind == peer.ChaincodeMessage_COMPLETED, kind == peer.ChaincodeMessage_ERROR, requests[kind].answer != nil:
			conn.dispatch(message)
		default:
			conn.in.Violate("%s sent %s, which chaincode does not send once it has registered", conn.Contract, kind)
			return
		}
	}
}

func (conn *connection) dispatch(message *peer.ChaincodeMessage) {
	var c *call
	conn.mu.Lock()
	if queue := conn.calls[callID{message.GetChannelId(), message.GetTxid()}]; len(queue) > 0 {
		c = queue[0]
	}
	conn.mu.Unlock()
	var task func()
	switch isRequest := requests[message.GetType()].answer != nil; {
	case c == nil && isRequest:
		conn.in.CountStray()
		conn.send(reply(message, nil, tell("no ledger context")), nil)
		return
	// As on a peer, a request is dropped while another of its call is under way. No shim sends one.
	case c == nil, c.completing.Load(), isRequest && c.asking.Swap(true):
		conn.in.CountStray()
		return
	case isRequest:
		task = func() { conn.send(c.serve(message), c) }
	default:
		c.completing.Store(true)
		task = func() { c.complete(message) }
	}
	if isLarge(message) {
		task()
	} else {
		conn.run(task)
	}
}

// isLarge counts the whole message, since chaincode can fill fields that nobody reads.
func isLarge(message *peer.ChaincodeMessage) bool { return proto.Size(message) >= largeMessageBytes }

// linger notes that the host has ended a call which the chaincode is still at work on. The host's time-out is off.
func (conn *connection) linger(c *call) {
	conn.mu.Lock()
	conn.lingering++
	count := conn.lingering
	conn.mu.Unlock()
	violate := func() { conn.in.Violate("%s goes on with calls whose requests have failed", conn.Contract) }
	if count > maxLingering {
		violate()
	}
	c.lingers = true
	if conn.WriteTimeout > 0 {
		c.overdue = time.AfterFunc(conn.WriteTimeout, violate)
	}
}

// forget ends the first call of its id, and starts the next.
func (conn *connection) forget(c *call) {
	if c.overdue != nil {
		c.overdue.Stop()
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if c.lingers {
		conn.lingering--
	}
	if waiting := conn.calls[c.id][1:]; len(waiting) > 0 {
		conn.calls[c.id] = waiting
		conn.run(waiting[0].start)
	} else {
		delete(conn.calls, c.id)
	}
}
