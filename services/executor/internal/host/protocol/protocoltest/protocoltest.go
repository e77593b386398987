// Package protocoltest is the suite that every protocol must pass. It runs real contracts in a real host.
package protocoltest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// Subject is a protocol, with two contracts that speak it. Their actions behave as in package unruly.
type Subject struct {
	Protocol protocol.Protocol
	// Runtime runs the contracts. Under the hash unruly.SDK it has one that uses all of the protocol's features,
	// with the actions add, refuse, fatal, panic and fragile. Under unruly.Plain it has one that uses none,
	// with init and hang_up and the actions of the calls below.
	Runtime func(t testing.TB) runtime.Runtime
	// Prefetches is set if the protocol can send values along with calls.
	Prefetches bool
	// BareErrors is set if an error says only whether to try again. A final one is then a refusal.
	BareErrors bool
	// Chaincode is set if an outcome holds the contract's raw response, and keys and values are stored as chaincode's.
	Chaincode bool

	// Call, if set, spells an action and its args as the protocol's contracts take them.
	Call func(action, args string) contract.Call
	// Read makes the plain contract read a key, and then succeed whatever the answer was.
	Read contract.Call
	// Refuse makes the plain contract refuse with the message, and with no code.
	Refuse func(message string) contract.Call
	// Breaches each make the plain contract break the protocol, in the way that their name says.
	Breaches map[string]contract.Call
}

// Run runs the suite.
func Run(t *testing.T, s Subject) {
	if s.Call == nil {
		s.Call = hosttest.Call
	}
	for name, test := range map[string]func(*testing.T){
		"calls execute in order":                        s.callsExecuteInOrder,
		"a large run goes on with fresh values":         s.largeRunGoesOnWithFreshValues,
		"a plain contract gets single calls, no values": s.plainContractGetsSingleCalls,
		"a contract's own errors are outcomes":          s.ownErrorsAreOutcomes,
		"a refusal is made fit to store":                s.refusalIsMadeFitToStore,
		"a refused read ends only its own call":         s.refusedReadEndsOnlyItsCall,
		"a database error is not the contract's fault":  s.databaseErrorIsNotTheContractsFault,
		"breaches of the protocol are fatal":            s.breachesAreFatal,
		"a contract that hangs up has lost its call":    s.hangingUpLosesTheConnection,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

var full, plain = hosttest.Child(unruly.SDK), hosttest.Child(unruly.Plain)

func (s Subject) rig(t *testing.T) *hosttest.Rig {
	return hosttest.New(t, host.Config{}, s.Protocol, s.Runtime(t))
}

// counting returns a run of the calls that has the key n, with the value, both prefetched and in its state.
func (s Subject) counting(n jsonx.Raw, calls ...contract.Call) (contract.Run, *hosttest.Session) {
	item := contract.Item{Key: "n", Value: n}
	if s.Chaincode {
		item = contract.Item{Key: fabric.StatePrefix + "n", Value: fabric.StoredValue(n)}
	}
	session := hosttest.NewSession()
	session.State[item.Key] = item.Value
	return contract.Run{Calls: calls, Values: []contract.Item{item}, Session: session}, session
}

// n returns the value that counting set, as it is now.
func (s Subject) n(session *hosttest.Session) string {
	if s.Chaincode {
		return string(fabric.ValueOf(session.State[fabric.StatePrefix+"n"]))
	}
	return string(session.State["n"])
}

func (s Subject) refusalOf(outcome *contract.Outcome) *ledger.Error {
	if s.Chaincode && outcome.Refusal == nil {
		return outcome.Fabric.Refusal()
	}
	return outcome.Refusal
}

// servesAgain checks that the plain contract takes a further call.
func (s Subject) servesAgain(t *testing.T, r *hosttest.Rig) {
	t.Helper()
	run, session := s.counting(nil, s.Call("init", "{}"))
	err := r.Run(t.Context(), plain, run)
	if err != nil || session.Outcomes[0].Failure != nil || s.refusalOf(session.Outcomes[0]) != nil {
		t.Fatalf("%+v, %v", session.Outcomes, err)
	}
}

func times(count int, call contract.Call) []contract.Call {
	return slices.Repeat([]contract.Call{call}, count)
}

func (s Subject) callsExecuteInOrder(t *testing.T) {
	r := s.rig(t)
	var callers sync.WaitGroup
	for range 2 * protocol.MaxConcurrency {
		callers.Go(func() {
			run, session := s.counting(jsonx.Raw("30"), times(12, s.Call("add", `{"key":"n"}`))...)
			err := r.Run(t.Context(), full, run)
			switch {
			case err != nil:
				t.Error(err)
			case s.n(session) != "42" || len(session.Outcomes) != 12:
				t.Errorf("n is %s after %d calls", s.n(session), len(session.Outcomes))
			case s.Prefetches && (session.Reads != 0 || !slices.Equal(session.Outcomes[11].Used, []string{"n"})):
				t.Errorf("there were %d reads, and the last call used %q", session.Reads, session.Outcomes[11].Used)
			}
		})
	}
	callers.Wait()
}

func (s Subject) largeRunGoesOnWithFreshValues(t *testing.T) {
	large := s.Call("add", fmt.Sprintf(`{"key":"n","text":%q}`, strings.Repeat("x", 700_000)))
	run, session := s.counting(nil, times(5, large)...)
	if err := s.rig(t).Run(t.Context(), full, run); err != nil || s.n(session) != "5" {
		t.Fatalf("n is %s: %v", s.n(session), err)
	}
}

// The plain contract exits if it gets several calls at once, or values.
func (s Subject) plainContractGetsSingleCalls(t *testing.T) {
	run, session := s.counting(nil, times(3, s.Call("init", "{}"))...)
	if err := s.rig(t).Run(t.Context(), plain, run); err != nil || len(session.Outcomes) != 3 {
		t.Fatalf("%d calls ended: %v", len(session.Outcomes), err)
	}
}

func (s Subject) ownErrorsAreOutcomes(t *testing.T) {
	r := s.rig(t)
	expected := map[string]func(*contract.Outcome) bool{
		"refuse":  func(o *contract.Outcome) bool { return o.Refusal.Code == "not_today" && o.Failure == nil },
		"fatal":   func(o *contract.Outcome) bool { return o.Failure.Code == "corrupt" && o.Failure.Fatal },
		"panic":   func(o *contract.Outcome) bool { return o.Failure.Code == "unexpected_error" && o.Failure.Fatal },
		"fragile": func(o *contract.Outcome) bool { return o.Failure.Code == "not_yet" && !o.Failure.Fatal },
	}
	if s.BareErrors {
		refused := func(o *contract.Outcome) bool { return o.Refusal.Code == "refused" && o.Failure == nil }
		expected = map[string]func(*contract.Outcome) bool{
			"refuse": refused, "fatal": refused, "panic": refused,
			"fragile": func(o *contract.Outcome) bool { return o.Refusal == nil && !o.Failure.Fatal },
		}
	}
	if s.Chaincode { // it has one kind of error, and a panic ends its program
		expected = map[string]func(*contract.Outcome) bool{
			"refuse": func(o *contract.Outcome) bool { return s.refusalOf(o).Code == fabric.CodeError },
		}
	}
	for action, holds := range expected {
		run, session := s.counting(nil, s.Call(action, `{"account":"bob"}`))
		if err := r.Run(t.Context(), full, run); err != nil || !holds(session.Outcomes[0]) {
			t.Errorf("%s: %+v, %v", action, session.Outcomes, err)
		}
	}
}

func (s Subject) refusalIsMadeFitToStore(t *testing.T) {
	run, session := s.counting(nil, s.Refuse("a\x00"+strings.Repeat("é", 5000)))
	if err := s.rig(t).Run(t.Context(), plain, run); err != nil {
		t.Fatal(err)
	}
	got := s.refusalOf(session.Outcomes[0])
	// A chaincode's caller is given the whole message, so it is the interpreter that cuts it.
	cut := s.Chaincode || got.Code == "refused" && len(got.Message) <= ledger.MaxMessageBytes
	if !cut || strings.Contains(got.Message, "\x00") {
		t.Errorf("%+v", got)
	}
}

func (s Subject) refusedReadEndsOnlyItsCall(t *testing.T) {
	run, session := s.counting(nil, s.Call("add", `{"key":"other"}`), s.Call("add", `{"key":"n"}`))
	session.FirstReadErr = &ledger.Error{Code: "invalid_key"}
	err := s.rig(t).Run(t.Context(), full, run)
	if err != nil || session.Outcomes[0].Refusal.Code != "invalid_key" || s.n(session) != "1" {
		t.Fatalf("%+v, %v", session.Outcomes, err)
	}
}

func (s Subject) databaseErrorIsNotTheContractsFault(t *testing.T) {
	r := hosttest.New(t, host.Config{ContractContainers: 1}, s.Protocol, s.Runtime(t))
	run, session := s.counting(nil, s.Read)
	session.FirstReadErr = errors.New("the database is away")
	if err := r.Run(t.Context(), plain, run); !errors.Is(err, session.FirstReadErr) || len(session.Outcomes) > 0 {
		t.Fatalf("%+v, %v", session.Outcomes, err)
	}
	s.servesAgain(t, r)
	if r.Starts() != 1 {
		t.Errorf("%d instances were started", r.Starts())
	}
}

func (s Subject) breachesAreFatal(t *testing.T) {
	if len(s.Breaches) == 0 {
		t.Fatal("the subject names no breach")
	}
	r := s.rig(t)
	for name, call := range s.Breaches {
		err := r.Run(t.Context(), plain, hosttest.RunOf(call))
		failed, _ := errors.AsType[*contract.Failure](err)
		if failed == nil || failed.Code != protocol.CodeViolation || !failed.Fatal || failed.Shared {
			t.Errorf("%s: %v", name, err)
		}
	}
	s.servesAgain(t, r)
}

func (s Subject) hangingUpLosesTheConnection(t *testing.T) {
	err := s.rig(t).Run(t.Context(), plain, hosttest.RunOf(s.Call("hang_up", "{}")))
	if failed := hosttest.AsFailure(t, err, "connection_lost"); failed.Fatal {
		t.Errorf("%+v", failed)
	}
}
