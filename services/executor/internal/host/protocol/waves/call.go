package waves

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/wavesid"
	"github.com/indenture/indenture/internal/wavespb"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
)

// These bound one call. The ledger's own limits count a key once, however often it is read.
const (
	maxRequests    = 2 * ledger.MaxReads
	maxAnswerBytes = ledger.MaxReadBytes
)

// The node's numbers for its transactions, and their version that has payments.
const (
	typeCreate         = 103
	typeCall           = 104
	transactionVersion = 5
)

// call is one that the contract has been sent and has not ended.
type call struct {
	contract.Call
	target           *ledger.Contract
	endpoint         *endpoint
	in               protocol.Instance
	token, hostToken string
	// id is the transaction's, as the contract knows it.
	id string

	// mu is held for each request from before it is read, so a call has only one in memory.
	mu                                 sync.Mutex
	ended                              bool
	requests, answerBytes, searchSteps int
}

// view is a call's access to the ledger during one request.
type view struct {
	*call
	ctx    context.Context
	reader contract.Reader
}

// decode reads a record into out, unless out is nil, and reports whether it exists.
func (v view) decode(key ledger.Key, out any) (bool, error) {
	values, err := v.reader.Get(v.ctx, key)
	if err != nil {
		return false, err
	}
	if err := v.spend(stepsPerRecord + len(values[0])); err != nil {
		return false, err
	}
	// A contract wrote some of these records. One of another shape is none, and is no outage.
	return values[0] != nil && (out == nil || jsonx.Unmarshal(values[0], out) == nil), nil
}

// begin returns the message for a delivery's one call, or nil if the call has ended without the contract.
func (e *endpoint) begin(in protocol.Instance, delivery *protocol.Delivery) (message *wavespb.Call) {
	c := &call{
		Call: delivery.Calls[0], target: delivery.Target, endpoint: e, in: in,
		hostToken: string(delivery.AppendToken(nil, 0)),
	}
	c.token, c.id = e.mark(c.hostToken), wavesid.Call(c.TransactionID, c.Place)
	if c.Action == ledger.ConstructorAction {
		c.id = wavesid.Contract.Of(c.Receiver) // on the node the two are the same, and contracts rely on it
	}
	rejection := c.read(func(v view) (err error) {
		message, err = v.describe()
		return err
	})
	if rejection != nil {
		return nil
	}
	e.remember(c)
	return message
}

func (c *call) read(read func(view) error) *protocol.Rejection {
	return c.in.Read(c.hostToken, func(ctx context.Context, reader contract.Reader, _ string) error {
		return read(view{call: c, ctx: ctx, reader: reader})
	})
}

func (v view) describe() (*wavespb.Call, error) {
	params, err := parseParams(v.Args)
	if err != nil {
		return nil, err
	}
	payments, err := v.payments(system.Payments(v.Args))
	if err != nil {
		return nil, err
	}
	tx := &wavespb.Transaction{
		Id: v.id, Type: typeCall, Version: transactionVersion, Time: v.Time.UnixMilli(),
		// Contracts tell senders apart by either. An account's real keys change, and it may have none.
		Sender: wavesid.Address.Of(v.Sender), SenderPublicKey: wavesid.PublicKey.Of(v.Sender),
		ContractId: wavesid.Contract.Of(v.Receiver), Params: params, Payments: payments,
		Kind: &wavespb.Transaction_Invoke_{
			Invoke: &wavespb.Transaction_Invoke{ContractVersion: int32(v.target.Version)},
		},
	}
	if v.Action == ledger.ConstructorAction {
		tx.Type, tx.Kind = typeCreate, &wavespb.Transaction_Create_{Create: &wavespb.Transaction_Create{
			Image: v.target.Image, ImageHash: strings.TrimPrefix(v.target.ImageHash, "sha256:"), Name: v.Receiver,
		}}
	}
	block, err := v.currentBlock()
	return &wavespb.Call{Transaction: tx, Token: v.token, Block: block}, err
}

// serve answers one request of the call.
func (c *call) serve(stream grpc.ServerStream, m method) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return c.endpoint.refuseToken(c.token, false)
	}
	if c.endpoint.codec.unsent.bytes.Load() > maxUnsentBytes {
		c.in.Violate("%s does not read the answers to its requests", c.Receiver)
		return errToken
	}
	request := m.newRequest()
	switch err := stream.RecvMsg(request); status.Code(err) {
	case codes.OK:
	case codes.Canceled, codes.DeadlineExceeded:
		return c.endpoint.stray(err)
	default:
		return c.reject(c.in.Malformed(c.hostToken, errors.New(status.Convert(err).Message())))
	}
	if m.ends {
		return c.commit(stream, request)
	}
	var answer proto.Message
	var told *nodeError
	rejection := c.read(func(v view) (err error) {
		answer, err = m.answer(v, request)
		told, _ = errors.AsType[*nodeError](err)
		if err != nil && told == nil {
			return err
		}
		return c.count(answer)
	})
	switch {
	case rejection != nil:
		return c.reject(rejection)
	case told != nil:
		return told.send(stream)
	}
	return stream.SendMsg(answer)
}

func (c *call) count(answer proto.Message) error {
	c.requests++
	if c.requests > maxRequests {
		return ledger.Refuse("limit_exceeded/waves_requests", maxRequests)
	}
	c.answerBytes += proto.Size(answer)
	if c.answerBytes > maxAnswerBytes {
		return ledger.Refuse("limit_exceeded/waves_answers", maxAnswerBytes)
	}
	return nil
}

// reject tells the contract that the host has ended the call.
func (c *call) reject(rejection *protocol.Rejection) error {
	c.end(excusedMessages)
	code := codes.FailedPrecondition
	switch rejection.Code {
	case protocol.CodeViolation:
		code = codes.InvalidArgument
	case protocol.InvalidToken.Code:
		code = codes.Unauthenticated
	}
	return status.Errorf(code, "%s: %s", rejection.Code, rejection.Message)
}

func (c *call) end(excused int) {
	c.ended = true
	c.endpoint.forget(c, excused)
}

// nodeError is an error that the contract is told, and may handle. Any other ends the call.
type nodeError struct {
	code codes.Code
	// number is the node's own code, which SDKs read from a trailer. Zero sends none.
	number  int
	message string
}

// The node's own codes.
const (
	invalidAddress  = 102
	invalidAsset    = 118
	unknownBlock    = 301
	unknownKey      = 304
	unknownContract = 600
	unknownGroup    = 612
	invalidPattern  = 629
)

func (e *nodeError) Error() string { return e.message }

func (e *nodeError) send(stream grpc.ServerStream) error {
	if e.number != 0 {
		// Metadata holds printable ASCII only.
		stream.SetTrailer(metadata.Pairs("error-code", strconv.Itoa(e.number),
			"error-message", strings.Map(printable, e.message)))
	}
	return status.Error(e.code, e.message)
}

func printable(c rune) rune {
	if c < ' ' || c > '~' {
		return '?'
	}
	return c
}
