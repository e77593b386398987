package fabric

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/protocoltest"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

func TestSuite(t *testing.T) {
	t.Parallel()
	protocoltest.Run(t, protocoltest.Subject{
		Protocol: New(), Chaincode: true,
		Runtime: func(t testing.TB) runtime.Runtime { return processes(t, asClient) },
		Call: func(action, args string) contract.Call {
			var members struct {
				Key  string `json:"key"`
				Text string `json:"text"`
			}
			_ = jsonx.Unmarshal([]byte(args), &members) // the suite's args are well formed
			if action == ledger.ConstructorAction {
				action = "echo"
			}
			return callOf(action, members.Key, members.Text)
		},
		Read:   callOf("do", step("get", "n")),
		Refuse: func(message string) contract.Call { return callOf("refuse", message) },
		Breaches: map[string]contract.Call{
			"a second REGISTER":               callOf("register"),
			"a response that cannot be read":  callOf("garble"),
			"a flood of messages for no call": callOf("flood"),
		},
	})
}

func TestChaincodeMayBeAServer(t *testing.T) {
	t.Parallel()
	b := benchOn(t, host.Config{}, processes(t, asServer))
	b.expect("1", "count", "n")
	b.expect("2", "count", "n")
	_, err := b.try(t.Context(), callOf("crash"))
	hosttest.AsFailure(t, err, "contract_crashed")
	b.expect("3", "count", "n")
}

func TestAttemptsOfOneTransactionNeverOverlap(t *testing.T) {
	t.Parallel()
	b, call := newBench(t), callOf("alone")
	b.expect("", "keep_alive")
	var attempts sync.WaitGroup
	for range 20 {
		attempts.Go(func() {
			if outcome, err := b.fresh(t).try(t.Context(), call); err != nil || outcome.Fabric.Refusal() != nil {
				t.Errorf("%+v, %v", outcome, err)
			}
		})
	}
	attempts.Wait()

	// The host ends each of these at its first read, while the chaincode goes on to make four more.
	for _, cause := range []error{&ledger.Error{Code: "invalid_key"}, errors.New("the database is away")} {
		ended := b.fresh(t)
		ended.FirstReadErr = cause
		if outcome, err := ended.try(t.Context(), call); !errors.Is(err, cause) && !errors.Is(outcome.Refusal, cause) {
			t.Fatalf("%+v, %v", outcome, err)
		}
		next := b.fresh(t)
		if outcome := next.outcome(call); outcome.Fabric.Refusal() != nil || len(next.read) != 5 {
			t.Errorf("after %v: %+v, with %d reads", cause, outcome.Fabric, len(next.read))
		}
	}
	if b.rig.Starts() != 1 {
		t.Errorf("%d containers were started", b.rig.Starts())
	}
}

// cancelling is a session whose caller leaves at the first read.
type cancelling struct {
	*bench
	cancel context.CancelFunc
}

func (c cancelling) Reader() contract.Reader {
	if len(c.read) > 0 {
		c.cancel()
	}
	return c.bench
}

func TestACallerMayLeave(t *testing.T) {
	t.Parallel()
	b, call := newBench(t), callOf("repeat", "1000", "get", "#")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run := contract.Run{Calls: []contract.Call{call}, Session: cancelling{b.fresh(t), cancel}}
	if err := b.rig.Run(ctx, b.target, run); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	again := callOf("count", "n")
	again.Fabric.TxID = call.Fabric.TxID
	if got := b.outcome(again).Fabric; string(got.Response.Payload) != "1" || b.rig.Starts() != 1 {
		t.Errorf("%+v, after %d starts", got, b.rig.Starts())
	}
}

func TestChaincodeThatHangsAfterARefusalIsStopped(t *testing.T) {
	t.Parallel()
	b := benchOn(t, host.Config{ExecutionTimeout: 500 * time.Millisecond}, processes(t, asClient))
	call := callOf("do", step("put", strings.Repeat("k", 2000), "v"), step("hang"))
	hosttest.Eventually(t, "the machine is fast enough for the refusal", func() bool {
		outcome, err := b.try(t.Context(), call)
		return err == nil && outcome.Refusal != nil
	})
	b.rig.AwaitOutput(protocol.CodeViolation, 1)
	b.rig.AwaitInstances(0)
}
