package waves

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/wavespb"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// byHand is a runtime that starts nothing, and hands the test the variables of each container.
type byHand chan map[string]string

func (byHand) CanRun(string) bool          { return true }
func (byHand) Reconcile(context.Context)   {}
func (byHand) Close(context.Context) error { return nil }

func (r byHand) Start(_ context.Context, spec runtime.Spec) (*runtime.Container, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, pair := range spec.Serve(listener, "http://"+listener.Addr().String()) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	r <- env
	return &runtime.Container{ConnectBy: time.Now().Add(spec.StartupTimeout), Remove: func() {}}, nil
}

// hand is the test in the place of one container.
type hand struct {
	*testing.T
	env   map[string]string
	ended chan error
}

// newHand starts a run of calls.
func newHand(t *testing.T, calls int) *hand {
	started, session := make(byHand, 1), hosttest.NewSession()
	session.State["large"] = jsonx.MustMarshal(strings.Repeat("x", 1<<20))
	run := contract.Run{Session: session}
	for range calls {
		run.Calls = append(run.Calls, callOf("any"))
	}
	r, ended := hosttest.New(t, host.Config{}, Protocol{}, started), make(chan error, 1)
	go func() { ended <- r.Run(t.Context(), hosttest.Child("any"), run) }()
	return &hand{T: t, env: <-started, ended: ended}
}

func (h *hand) dial() *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(h.env["NODE"], h.env["NODE_PORT"]),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(windowBytes))
	if err != nil {
		h.Fatal(err)
	}
	h.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (h *hand) with(token string) context.Context {
	return metadata.AppendToOutgoingContext(h.Context(), "authorization", token)
}

func (h *hand) connect(token, id string) (grpc.ServerStreamingClient[wavespb.Call], *wavespb.Call, error) {
	stream, err := wavespb.NewContractServiceClient(h.dial()).Connect(h.with(token), &wavespb.Hello{ConnectionId: id})
	if err != nil {
		return nil, nil, err
	}
	first, err := stream.Recv()
	return stream, first, err
}

func (h *hand) want(what string, code codes.Code, err error) {
	h.Helper()
	if status.Code(err) != code {
		h.Fatalf("%s: got %v, want %s", what, err, code)
	}
}

func TestEachTokenServesOnlyItsOwnPurpose(t *testing.T) {
	t.Parallel()
	h, other := newHand(t, 1), newHand(t, 1)
	token, id := h.env["CONNECTION_TOKEN"], h.env["CONNECTION_ID"]
	for _, wrong := range []string{"", "Bearer " + token, other.env["CONNECTION_TOKEN"]} {
		_, _, err := h.connect(wrong, id)
		h.want("Connect with a wrong token", codes.Unauthenticated, err)
	}
	_, _, err := h.connect(token, "other")
	h.want("Connect with a wrong id", codes.InvalidArgument, err)
	_, own, err := h.connect(token, id)
	h.want("Connect", codes.OK, err)
	_, _, err = h.connect(token, id)
	h.want("Connect again", codes.AlreadyExists, err)
	_, foreign, err := other.connect(other.env["CONNECTION_TOKEN"], other.env["CONNECTION_ID"])
	h.want("the other's Connect", codes.OK, err)

	conn := h.dial()
	read := func(token string) error {
		_, err := wavespb.NewUtilServiceClient(conn).GetNodeTime(h.with(token), &emptypb.Empty{})
		return err
	}
	h.want("a read with the connection's token", codes.Unauthenticated, read(token))
	h.want("a read with another contract's token", codes.Unauthenticated, read(foreign.Token))
	h.want("a read", codes.OK, read(own.Token))
	h.want("an unknown method", codes.Unimplemented,
		conn.Invoke(h.with(own.Token), "/wavesenterprise.NodeInfoService/NodeOwner",
			&emptypb.Empty{}, &emptypb.Empty{}))
	_, err = wavespb.NewContractServiceClient(conn).
		CommitExecutionSuccess(h.with(own.Token), &wavespb.Success{TransactionId: own.Transaction.Id})
	h.want("the commit", codes.OK, err)
	h.want("the run", codes.OK, <-h.ended)
	h.want("a read after the commit", codes.Unauthenticated, read(own.Token))
}

func TestAContractThatLeavesItsAnswersUnreadIsStopped(t *testing.T) {
	t.Parallel()
	const perCall, calls = 30, 7
	h := newHand(t, calls)
	stream, call, err := h.connect(h.env["CONNECTION_TOKEN"], h.env["CONNECTION_ID"])
	for node := wavespb.NewContractServiceClient(h.dial()); err == nil; call, err = stream.Recv() {
		var conn *grpc.ClientConn
		for i := range perCall {
			if i%maxStreams == 0 {
				conn = h.dial()
			}
			ctx, cancel := context.WithTimeout(h.with(call.Token), hosttest.Patience)
			t.Cleanup(cancel)
			request, err := conn.NewStream(ctx, &grpc.StreamDesc{},
				wavespb.ContractService_GetContractKey_FullMethodName)
			query := &wavespb.KeyQuery{ContractId: call.Transaction.ContractId, Key: "large"}
			if err == nil && request.SendMsg(query) == nil {
				_, _ = request.Header() // it comes just before the answer
			}
		}
		_, _ = node.CommitExecutionSuccess(h.with(call.Token), &wavespb.Success{TransactionId: call.Transaction.Id})
		if len(h.ended) > 0 {
			break
		}
	}
	failed := hosttest.AsFailure(t, <-h.ended, protocol.CodeViolation)
	if !strings.Contains(failed.Message, "not read") {
		t.Error(failed.Message)
	}
}

func TestEveryMethodOfTheDefinitionsIsServed(t *testing.T) {
	services, count := wavespb.File_waves_proto.Services(), 0
	for i := range services.Len() {
		for j := range services.Get(i).Methods().Len() {
			defined := services.Get(i).Methods().Get(j)
			count++
			served, found := methods["/"+string(services.Get(i).FullName())+"/"+string(defined.Name())]
			if !defined.IsStreamingServer() &&
				(!found || served.newRequest().ProtoReflect().Descriptor() != defined.Input()) {
				t.Errorf("%s is not served as it is defined", defined.FullName())
			}
		}
	}
	if services.Len() != 7 || count != 19 {
		t.Errorf("%d services have %d methods", services.Len(), count)
	}
}
