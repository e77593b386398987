// Package protocol is the seam between the host and the wire protocols that contracts speak.
//
// A protocol turns a connection into calls and reads. It does not know how the contract was started.
// The host decides which call a token stands for, when that call has timed out, and who is to blame,
// so those rules are the same under every protocol. Each implementation passes protocoltest.Run.
package protocol

import (
	"context"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// MaxConcurrency is how many deliveries one instance may work on at a time.
const MaxConcurrency = 256

// Protocol opens endpoints.
type Protocol interface {
	Open(spec Spec) Endpoint
	// DialsTCP reports whether the protocol's contracts need a host and a port, and cannot use a Unix socket.
	DialsTCP() bool
}

// Spec describes an endpoint to open.
type Spec struct {
	Contract string
	// PeerMSP is the organisation whose peer chaincode takes the endpoint to be. All its calls are for that one.
	PeerMSP string
	// Token is the only connection token that the endpoint may accept.
	Token string
	// WriteTimeout is how long the contract may leave a delivery unread. Zero means no limit.
	WriteTimeout time.Duration
	Host         Host
	Log          *slog.Logger
}

// Endpoint is the server that one container talks to. No two containers share one, so a contract
// that floods its endpoint delays no other.
type Endpoint interface {
	// Serve takes over the listener, and does not block. It returns the environment variables for a
	// contract that reaches the listener at address, which is unix://PATH or http://HOST:PORT.
	Serve(listener net.Listener, address string) (env []string)
	// Close also closes the listener.
	Close()
}

// Host is the host as one endpoint sees it.
type Host interface {
	// Instance returns the instance that the endpoint serves now. It is nil until a debugger first connects.
	Instance() Instance
	// Accept returns the instance that a new connection belongs to. It returns nil if that instance has
	// connected before.
	Accept() Instance
}

// Instance is the host's record of one running copy of a contract. Its methods are safe for concurrent use.
// Those that take a call's token return nil if they accepted the message.
type Instance interface {
	// Context ends when the host no longer wants the instance. The protocol then closes the connection.
	Context() context.Context
	// Connected tells the host that the instance can take calls. A protocol calls it once, after Accept.
	Connected(conn Conn, features Features)

	// Read runs read on the call's view of the ledger. An error from read ends the call.
	Read(token string, read ReadFunc) *Rejection
	// Finish ends the call.
	Finish(token string, outcome *contract.Outcome) *Rejection
	// Malformed fails the call, because a message with its token could not be understood. It never returns nil.
	Malformed(token string, cause error) *Rejection

	// Violate stops the instance for a breach of the protocol that belongs to no single call.
	Violate(format string, args ...any)
	// CountStray counts a message that belongs to no call. Too many of them are a violation.
	CountStray()
	// Warn puts a line into the contract's log, and ends nothing.
	Warn(code, format string, args ...any)
}

// ReadFunc does one read for a call of the contract named receiver. It must not keep reader.
type ReadFunc func(ctx context.Context, reader contract.Reader, receiver string) error

// Features are what a connected contract can handle.
type Features struct {
	// Prefetch means that the contract takes values along with its calls.
	Prefetch bool
	// Runs means that the contract takes several calls in one delivery.
	Runs bool
	// Concurrency is how many deliveries the contract takes at a time, from 1 to MaxConcurrency.
	Concurrency int
}

// Conn carries calls to a connected contract.
type Conn interface {
	// Send must not wait for a contract that is slow to read. It reports a failure through Broken.
	Send(delivery *Delivery)
	// Broken is closed once the connection has ended.
	Broken() <-chan struct{}
}

// Delivery is the calls that go to an instance in one message. The contract executes them in order.
type Delivery struct {
	ID string
	// Target is the version of the contract that the calls are for.
	Target *ledger.Contract
	Calls  []contract.Call
	// Values are the keys that the calls are likely to read.
	Values []contract.Item
	// Concurrent is set if the instance has other deliveries under way. Waiting a moment to combine
	// writes then costs nothing.
	Concurrent bool
}

// IDLength is the length of a delivery's ID, which is random and in URL-safe base64.
const IDLength = 20

// AppendToken appends the token of one call: the delivery's ID, and then the call's index.
func (d *Delivery) AppendToken(b []byte, index int) []byte {
	return strconv.AppendInt(append(b, d.ID...), int64(index), 10)
}

// ParseToken is the reverse of AppendToken.
func ParseToken(token string) (id string, index int, ok bool) {
	if len(token) <= IDLength {
		return "", 0, false
	}
	index, err := strconv.Atoi(token[IDLength:])
	return token[:IDLength], index, err == nil
}

// Rejection tells a contract why its message was not accepted.
type Rejection struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// CodeViolation is the code of a breach of the protocol.
const CodeViolation = "protocol_violation"

// InvalidToken rejects a message for a call that is not under way.
var InvalidToken = &Rejection{"invalid_token", "the token names no call that this container has under way"}

// Storable cuts a contract's text to a size, and replaces what JSON or Postgres cannot hold.
func Storable(text string, maxBytes int) string {
	return ledger.Clip(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD"), maxBytes)
}
