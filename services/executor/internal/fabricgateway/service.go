// Package fabricgateway serves the gRPC service that Hyperledger Fabric calls its Gateway, so that its applications
// run unchanged. It has nothing to do with Indenture's own gateway, which routes HTTP.
//
// Evaluate and Endorse are dry runs, and Submit is an ordinary transaction. Package admit checks who is asking. Codes
// and messages are those of a v3.1.5 peer wherever it has one for the case, since applications look at them.
package fabricgateway

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/hyperledger/fabric-protos-go-apiv2/gateway"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/indenture/indenture/internal/platform/fair"
	"github.com/indenture/indenture/internal/platform/problem"
	"github.com/indenture/indenture/internal/platform/share"
	"github.com/indenture/indenture/services/executor/internal/admit"
	"github.com/indenture/indenture/services/executor/internal/chain"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/queries"
)

// Organisations share these.
const (
	maxConnections  = 4096
	maxEventStreams = 1024
	maxHeldBytes    = 192 << 20
	// freeBytes of each message are not counted, so that a small request never lacks room.
	freeBytes = 8 << 10
)

// maxUncheckedBytes bounds the large messages that are being decoded before anybody is known to have signed them.
// Decoded, one can take dozens of times its size. The others wait, and count as not yet arrived.
const maxUncheckedBytes = 2 * maxMessageBytes

// Parts are what a term lends to the Fabric Gateway.
type Parts struct {
	Admitter *admit.Admitter
	Shares   *share.Shares
	// Queries runs evaluations. Endorsements take their own turns at the same Containers.
	Queries    *queries.Runner
	Containers contract.Runner
}

// gatewayService answers the requests of one term.
type gatewayService struct {
	Parts
	chain   *chain.Chain
	log     *slog.Logger
	route   RouteFunc
	metrics *metrics
	// waits ends when the term does, or is about to.
	waits context.Context

	endorsements     *queries.Runner
	unsubmitted      unsubmitted
	statuses         recentStatuses
	connectionPlaces *share.Places
	streamPlaces     *share.Places
	unchecked        *semaphore.Weighted

	mu   sync.Mutex
	held *fair.Room[string]
}

func newService(waits context.Context, p *Ports, parts Parts) *gatewayService {
	usage := parts.Shares.Usage
	s := &gatewayService{
		Parts: parts, chain: parts.Admitter.Chain, log: p.log, route: p.route, metrics: p.metrics, waits: waits,
		held: fair.NewRoom[string](maxHeldBytes), unchecked: semaphore.NewWeighted(maxUncheckedBytes),
		connectionPlaces: share.NewPlaces(usage, "Fabric connections", maxConnections, overloaded(
			"applications may have %d connections, and this organisation has its share; let clients share one",
			maxConnections)),
		streamPlaces: share.NewPlaces(usage, "chaincode event streams", maxEventStreams, overloaded(
			"at most %d streams can follow chaincode events, and this organisation has its share", maxEventStreams)),
	}
	s.endorsements = queries.NewForEndorsements(parts.Shares, parts.Containers, s.unsubmitted.isHigh)
	return s
}

func overloaded(format string, args ...any) *problem.Problem {
	return problem.New(http.StatusTooManyRequests, "overloaded", format, args...)
}

// request is one RPC.
type request struct {
	grpc.ServerStream
	ctx        context.Context
	connection *connection
	bytes      int
	// unchecked is set while its bytes count toward maxUncheckedBytes.
	unchecked bool
	// holder is the organisation whose share it takes, once it has entered.
	holder string
}

type method struct {
	name  string
	serve func(*gatewayService, *request) error
	// streams is set if it has no natural end.
	streams bool
}

var methods = map[string]method{
	gateway.Gateway_Evaluate_FullMethodName:     {name: "Evaluate", serve: unary((*gatewayService).evaluate)},
	gateway.Gateway_Endorse_FullMethodName:      {name: "Endorse", serve: unary((*gatewayService).endorse)},
	gateway.Gateway_Submit_FullMethodName:       {name: "Submit", serve: unary((*gatewayService).submit)},
	gateway.Gateway_CommitStatus_FullMethodName: {name: "CommitStatus", serve: unary((*gatewayService).commitStatus)},
	gateway.Gateway_ChaincodeEvents_FullMethodName: {
		name: "ChaincodeEvents", serve: (*gatewayService).chaincodeEvents, streams: true,
	},
}

func unary[In any, Message interface {
	*In
	proto.Message
}, Out any](answer func(*gatewayService, *request, Message) (Out, error)) func(*gatewayService, *request) error {
	return func(s *gatewayService, r *request) error {
		in := Message(new(In))
		if err := s.receive(r, in); err != nil {
			return err
		}
		out, err := answer(s, r, in)
		if err != nil {
			return err
		}
		return r.SendMsg(out)
	}
}

func (s *gatewayService) handle(_ any, stream grpc.ServerStream) (err error) {
	fullName, _ := grpc.MethodFromServerStream(stream)
	m, known := methods[fullName]
	if !known {
		s.metrics.requests.WithLabelValues("other", codes.Unimplemented.String()).Inc()
		return refuseMethod(fullName)
	}
	began := time.Now()
	r := &request{ServerStream: stream, ctx: stream.Context(), connection: connectionOf(stream.Context())}
	defer func() {
		if failure := recover(); failure != nil {
			s.log.Error("a request to the Fabric Gateway panicked", "panic", failure, "stack", string(debug.Stack()))
			err = errInternal
		}
		s.leave(r)
		s.metrics.requests.WithLabelValues(m.name, status.Code(err).String()).Inc()
		if !m.streams {
			s.metrics.seconds.WithLabelValues(m.name).Observe(time.Since(began).Seconds())
		}
	}()
	return s.asStatus(m.serve(s, r))
}

// receive reads a request's message, and makes sure that this executor is still the active one.
func (s *gatewayService) receive(r *request, message proto.Message) error {
	r.connection.beginReceiving()
	var whole emptypb.Empty // it keeps all fields encoded
	err := r.RecvMsg(&whole)
	encoded := whole.ProtoReflect().GetUnknown()
	if r.bytes = len(encoded); err == nil && r.bytes > freeBytes {
		err = s.unchecked.Acquire(r.ctx, int64(r.bytes))
		r.unchecked = err == nil
	}
	r.connection.endReceiving(r.bytes)
	if err != nil {
		return err
	}
	if err := proto.Unmarshal(encoded, message); err != nil {
		return status.Errorf(codes.InvalidArgument, "invalid request: %v", err)
	}
	route, err := s.route(r.ctx)
	if err == nil && route.Host != "" {
		return errStopping
	}
	return err
}

// checked makes room for the next large message, once a request's signer is known or it has been refused.
func (s *gatewayService) checked(r *request) {
	if r.unchecked {
		r.unchecked = false
		s.unchecked.Release(int64(r.bytes))
	}
}

// enter counts a request toward the share of the organisation that has signed it, until it ends.
func (s *gatewayService) enter(r *request, organisation string) error {
	s.checked(r)
	if err := s.place(r.connection, organisation); err != nil {
		return err
	}
	if err := s.Shares.Enter(organisation); err != nil {
		return err
	}
	if r.bytes > freeBytes {
		s.mu.Lock()
		fits := s.held.Take(organisation, int64(r.bytes))
		s.mu.Unlock()
		if !fits {
			s.Shares.Leave(organisation)
			return s.Shares.Usage.Refuse(organisation, "bodies",
				overloaded("this organisation's requests hold its share of %d bytes; send fewer at once", maxHeldBytes))
		}
	}
	r.holder = organisation
	return nil
}

func (s *gatewayService) leave(r *request) {
	s.checked(r)
	if r.holder == "" {
		return
	}
	s.Shares.Leave(r.holder)
	if r.bytes > freeBytes {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.held.Add(r.holder, -int64(r.bytes))
	}
}

// place counts a connection toward the share of the first organisation that signs a request on it.
func (s *gatewayService) place(c *connection, organisation string) error {
	if c.placed.Load() || c.placed.Swap(true) {
		return nil
	}
	held, leave, err := s.connectionPlaces.Take(context.Background(), organisation)
	if err != nil {
		c.placed.Store(false)
		return err
	}
	c.all.markProven(c)
	context.AfterFunc(held, func() { _ = c.Close() })
	c.afterClose(leave)
	return nil
}

// whileServing returns a context for a request that only waits. It ends with errStopping before the term does.
func (s *gatewayService) whileServing(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.waits, func() { cancel(errStopping) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// otherServices are those of a peer and an orderer, with what to use instead.
var otherServices = map[string]string{
	"protos.Deliver": "Indenture's blocks are not Fabric's, so there are no block events; " +
		"use chaincode events, or the feed at /v1/events",
	"protos.Endorser": "the peer command and the SDKs before Fabric 2.4 do not work; " +
		"use a Gateway client, or `indenture call`",
	"discovery.Discovery":     "there are no peers to discover; use a Gateway client",
	"orderer.AtomicBroadcast": "there is no orderer; submit through a Gateway client",
	"protos.Snapshot":         "use `indenture backup`",
	"protos.ChaincodeSupport": "chaincode does not connect here; use `indenture deploy --protocol fabric`",
}

func refuseMethod(fullName string) error {
	name, _, _ := strings.Cut(strings.TrimPrefix(fullName, "/"), "/")
	if advice, known := otherServices[name]; known {
		return status.Errorf(codes.Unimplemented, "Indenture does not serve %s: %s", name, advice)
	}
	return status.Errorf(codes.Unimplemented, "Indenture serves only Fabric's gateway.Gateway here, and not %.120q",
		fullName)
}
