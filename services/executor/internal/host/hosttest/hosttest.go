// Package hosttest runs the unruly contract in a real host, for the tests of the host and of its two seams.
package hosttest

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"log/slog"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/platform/service"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/protocol"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/process"
)

// Patience is how long a test waits for what should happen at once.
const Patience = 2 * time.Minute

// Author owns the contracts whose logs a Rig reads.
const Author = "alice"

// Main is a TestMain that removes the unruly contract's files and images afterwards.
func Main(m *testing.M) {
	code := m.Run()
	unruly.Cleanup()
	os.Exit(code)
}

// TokenKey signs the connection tokens of every rig.
var TokenKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

// Issuer is the ledger that a rig's connection tokens name.
const Issuer = "test-ledger"

// Rig is a supervised host.
type Rig struct {
	*host.Host
	// Stop ends the host's term, and waits for that. The end of the test does so too.
	Stop func()

	t       testing.TB
	watched *watchedRuntime
}

// New starts a rig, which serves speaks to contracts that name no protocol. A time-out that config
// leaves out is Patience.
func New(t testing.TB, config host.Config, speaks protocol.Protocol, runs runtime.Runtime) *Rig {
	return NewServing(t, config, map[ledger.Protocol]protocol.Protocol{ledger.ProtocolNative: speaks}, runs)
}

// NewServing is New for several protocols.
func NewServing(
	t testing.TB, config host.Config, protocols map[ledger.Protocol]protocol.Protocol, runs runtime.Runtime,
) *Rig {
	config.ExecutionTimeout = cmp.Or(config.ExecutionTimeout, Patience)
	config.StartupTimeout = cmp.Or(config.StartupTimeout, Patience)
	watched := &watchedRuntime{Runtime: runs}
	env := service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now}
	h, err := host.New(config, env, host.Parts{
		Protocols: protocols, Runtimes: []runtime.Runtime{watched}, Ledger: Issuer, TokenKey: TokenKey(),
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var supervising sync.WaitGroup
	supervising.Go(func() { _ = h.Supervise(ctx) })
	r := &Rig{Host: h, t: t, watched: watched, Stop: func() { cancel(); supervising.Wait() }}
	t.Cleanup(r.Stop)
	return r
}

// watchedRuntime records what a runtime is asked to do.
type watchedRuntime struct {
	runtime.Runtime
	starts, running atomic.Int64
	lastSpec        atomic.Pointer[runtime.Spec]
}

func (w *watchedRuntime) Start(ctx context.Context, spec runtime.Spec) (*runtime.Container, error) {
	w.starts.Add(1)
	w.running.Add(1)
	w.lastSpec.Store(&spec)
	started, err := w.Runtime.Start(ctx, spec)
	if err != nil {
		w.running.Add(-1)
		return nil, err
	}
	remove := started.Remove
	started.Remove = func() {
		remove()
		w.running.Add(-1)
	}
	return started, nil
}

// Starts is how many containers the host has asked for.
func (r *Rig) Starts() int64 { return r.watched.starts.Load() }

// LastSpec describes the newest of those containers.
func (r *Rig) LastSpec() *runtime.Spec { return r.watched.lastSpec.Load() }

// NewOwner returns an owner that no other test has.
func NewOwner() runtime.Owner { return runtime.Owner{Ledger: rand.Text(), Executor: "test"} }

// Processes returns a runtime that runs the unruly contract as a child process. The image's hash is the mode.
func Processes(t testing.TB) process.Runtime {
	commands := map[string][]string{}
	for _, mode := range []string{unruly.SDK, unruly.Doubled, unruly.Plain, unruly.Stillborn, unruly.Mute} {
		commands[mode] = []string{unruly.Program(t), mode}
	}
	return process.Runtime{Commands: commands, Sockets: runtime.NewSockets("", NewOwner())}
}

// Child returns the record of the unruly contract in one mode, for Processes.
func Child(mode string) *ledger.Contract {
	return &ledger.Contract{Name: "unruly", Owner: Author, Version: 1, ImageHash: mode}
}

// Call returns a call to the unruly contract.
func Call(action, args string) contract.Call {
	return contract.Call{
		Receiver: "unruly", Code: "unruly", Action: action, Args: jsonx.Raw(args), Sender: "alice", Time: time.Now(),
	}
}

// RunOf returns a run of the calls on an empty state.
func RunOf(calls ...contract.Call) contract.Run {
	return contract.Run{Calls: calls, Session: NewSession()}
}

// Try runs one call on an empty state.
func (r *Rig) Try(target *ledger.Contract, action, args string) (*contract.Outcome, error) {
	session := NewSession()
	run := contract.Run{Calls: []contract.Call{Call(action, args)}, Session: session}
	if err := r.Run(r.t.Context(), target, run); err != nil {
		return nil, err
	}
	return session.Outcomes[0], nil
}

// Result runs a call that must succeed.
func (r *Rig) Result(target *ledger.Contract, action, args string) string {
	r.t.Helper()
	outcome, err := r.Try(target, action, args)
	if err != nil || outcome.Failure != nil || outcome.Refusal != nil {
		r.t.Fatalf("%s: %v, %+v", action, err, outcome)
	}
	return string(outcome.Result)
}

// Failure runs a call that must end in the host's failure with the code.
func (r *Rig) Failure(target *ledger.Contract, action, args, code string) contract.Failure {
	r.t.Helper()
	_, err := r.Try(target, action, args)
	return AsFailure(r.t, err, code)
}

// Background starts a call, and returns the channel of its error.
func (r *Rig) Background(target *ledger.Contract, action string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := r.Try(target, action, "{}")
		ended <- err
	}()
	return ended
}

// AsFailure stops the test unless err is the host's failure with the code.
func AsFailure(t testing.TB, err error, code string) contract.Failure {
	t.Helper()
	failed, ok := errors.AsType[*contract.Failure](err)
	if !ok || failed.Code != code || failed.Incident == 0 {
		t.Fatalf("got %#v (%v), want the failure %s with an incident", err, err, code)
	}
	return *failed
}

// AwaitOutput returns once so many lines of the unruly contract's log hold text.
func (r *Rig) AwaitOutput(text string, times int) {
	r.t.Helper()
	r.AwaitLines("unruly", text, times)
}

// AwaitLines waits until so many lines of a contract's log hold text, and returns them.
func (r *Rig) AwaitLines(name, text string, times int) []host.LogLine {
	r.t.Helper()
	for deadline := time.After(Patience); ; {
		lines, _, grown := r.Logs(&ledger.Contract{Name: name, Owner: Author}, 0, math.MaxInt)
		lines = slices.DeleteFunc(lines, func(line host.LogLine) bool { return !strings.Contains(line.Text, text) })
		if len(lines) >= times {
			return lines
		}
		select {
		case <-grown:
		case <-deadline:
			r.t.Fatalf("%s did not print %q %d times", name, text, times)
		}
	}
}

// AwaitInstances returns once so many containers have been started and not yet removed.
func (r *Rig) AwaitInstances(count int64) {
	r.t.Helper()
	Eventually(r.t, "the instances are as many as expected", func() bool { return r.watched.running.Load() == count })
}

// Eventually returns once a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticks := time.Tick(20 * time.Millisecond)
	for deadline := time.Now().Add(Patience); !holds(); <-ticks {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
