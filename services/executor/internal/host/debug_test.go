package host_test

import (
	"context"
	"os/exec"
	"testing"

	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
)

func TestDebuggerTakesTheCallsUntilItIsStopped(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{Debug: true}), child(unruly.SDK)
	settings, err := r.StartDebugging(t.Context(), target, "alice", func(context.Context) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	// The debugged version adds 2, and the container's adds 1.
	debugged := exec.CommandContext(t.Context(), unruly.Program(t), unruly.Doubled)
	debugged.Env = []string{
		"INDENTURE_ADDRESS=" + settings.Address, "INDENTURE_TOKEN=" + settings.Token,
		"INDENTURE_CONTRACT=" + settings.Contract,
	}
	if err := debugged.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = debugged.Wait() })
	adds := func(want string) func() bool {
		return func() bool {
			outcome, err := r.Try(target, "add", `{"key":"n"}`)
			return err == nil && string(outcome.Result) == want
		}
	}
	hosttest.Eventually(t, "the debugger has the calls", adds("2"))
	r.StopDebugging(target.Name)
	hosttest.Eventually(t, "the container has them again", adds("1"))
}
