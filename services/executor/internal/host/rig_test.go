package host

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/indenture/indenture/internal/jsonx"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/service"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/test/unruly"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) {
	code := m.Run()
	unruly.Cleanup()
	os.Exit(code)
}

var tokenKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return key
})

// rig is a supervised host. The unruly contract runs in it as a child process, under the hash
// that is its mode, or in a container.
type rig struct {
	*Host
	t    testing.TB
	stop func()
}

func newRig(t testing.TB, config Config) *rig { return rigOf(t, config, rand.Text()) }

func rigOf(t testing.TB, config Config, ledgerID string) *rig {
	if config.ExecutionTimeout == 0 {
		config.ExecutionTimeout = patience
	}
	if config.StartupTimeout == 0 {
		config.StartupTimeout = patience
	}
	config.Processes = map[string][]string{}
	for _, mode := range []string{unruly.SDK, unruly.Doubled, unruly.Plain, unruly.Stillborn, unruly.Mute} {
		config.Processes[mode] = []string{unruly.Program(t), mode}
	}
	env := service.Env{Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(), Now: time.Now}
	h, err := New(config, env, Owner{Ledger: ledgerID, Executor: "test", TokenKey: tokenKey()})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var supervising sync.WaitGroup
	supervising.Go(func() { _ = h.Supervise(ctx) })
	r := &rig{Host: h, t: t, stop: func() { cancel(); supervising.Wait() }}
	t.Cleanup(r.stop)
	return r
}

func child(mode string) *ledger.Contract {
	return &ledger.Contract{Name: "unruly", Owner: "alice", Version: 1, ImageHash: mode}
}

func call(action, args string) contract.Call {
	return contract.Call{Receiver: "unruly", Code: "unruly", Action: action, Args: jsonx.Raw(args), Sender: "alice", Time: time.Now()}
}

// book is a session over a map.
type book struct {
	state    map[string]jsonx.Raw
	outcomes []*contract.Outcome
	reads    int
	readErr  error
}

func newBook() *book { return &book{state: map[string]jsonx.Raw{}} }

func (b *book) Reader() contract.Reader { return b }

func (b *book) Finish(outcome *contract.Outcome) {
	b.outcomes = append(b.outcomes, outcome)
	maps.Copy(b.state, outcome.Writes)
}

func (b *book) Get(_ context.Context, keys ...ledger.Key) (values []jsonx.Raw, err error) {
	b.reads++
	for _, key := range keys {
		values = append(values, b.state[key.Key])
	}
	return values, b.readErr
}

func (b *book) Range(_ context.Context, keys ledger.Range, limit int) (items []contract.Item, err error) {
	for _, key := range slices.Sorted(maps.Keys(b.state)) {
		if keys.Contains(key) && len(items) < limit {
			items = append(items, contract.Item{Key: key, Value: b.state[key]})
		}
	}
	return items, b.readErr
}

func (b *book) Transaction(_ context.Context, id ledger.Hash) (*ledger.Receipt, error) {
	return &ledger.Receipt{ID: id, Sender: "bob", Status: ledger.StatusExecuted, Time: time.Unix(0, 5000), Result: jsonx.Raw("1"), Actions: []ledger.Trace{
		{Code: "shop", Action: "buy", Args: jsonx.Raw("{}")}, {Code: "token", Action: "transfer", Depth: 1},
	}}, nil
}

func (r *rig) try(target *ledger.Contract, action, args string) (*contract.Outcome, error) {
	b := newBook()
	if err := r.Run(r.t.Context(), target, contract.Run{Calls: []contract.Call{call(action, args)}, Session: b}); err != nil {
		return nil, err
	}
	return b.outcomes[0], nil
}

func (r *rig) result(target *ledger.Contract, action, args string) string {
	r.t.Helper()
	outcome, err := r.try(target, action, args)
	if err != nil || outcome.Failure != nil || outcome.Refusal != nil {
		r.t.Fatalf("%s: %v, %+v", action, err, outcome)
	}
	return string(outcome.Result)
}

func (r *rig) failure(target *ledger.Contract, action, args, code string) contract.Failure {
	r.t.Helper()
	_, err := r.try(target, action, args)
	return asFailure(r.t, err, code)
}

// background starts a call, and returns the channel of its error.
func (r *rig) background(target *ledger.Contract, action string) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := r.try(target, action, "{}")
		ended <- err
	}()
	return ended
}

func asFailure(t testing.TB, err error, code string) contract.Failure {
	t.Helper()
	failed, ok := errors.AsType[*contract.Failure](err)
	if !ok || failed.Code != code || failed.Incident == 0 {
		t.Fatalf("got %#v (%v), want the failure %s with an incident", err, err, code)
	}
	return *failed
}

// awaitOutput returns once the contract has printed text so many times.
func (r *rig) awaitOutput(text string, times int) {
	r.t.Helper()
	for deadline := time.After(patience); ; {
		lines, _, grown := r.logs.since("unruly", 0, math.MaxInt)
		if len(slices.DeleteFunc(lines, func(line logLine) bool { return !strings.Contains(line.Text, text) })) >= times {
			return
		}
		select {
		case <-grown:
		case <-deadline:
			r.t.Fatalf("the contract did not print %q %d times", text, times)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticks := time.Tick(20 * time.Millisecond)
	for deadline := time.Now().Add(patience); !holds(); <-ticks {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func (r *rig) awaitInstances(count int64) {
	r.t.Helper()
	eventually(r.t, "the instances are as many as expected", func() bool { return r.instances.Load() == count })
}

func (r *rig) livePool(target *ledger.Contract) *pool {
	return r.pool(poolKey{name: target.Name, imageHash: target.ImageHash}, target)
}
