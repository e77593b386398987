// Package runtimetest is the suite that every runtime must pass. It runs the unruly contract in a real host.
package runtimetest

import (
	"cmp"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

// Subject is a runtime under test.
type Subject struct {
	// New returns the runtime for a new term of the owner, and a function that counts what that runtime has
	// made and not removed. The function must still work after Close.
	New func(t *testing.T, owner runtime.Owner) (r runtime.Runtime, held func() int)
	// Contract returns a record of the unruly contract in one of its modes, with an image that the runtime can run.
	Contract func(t *testing.T, mode string) *ledger.Contract
	// Trusting is set for a runtime that has no sandbox, and so runs only the product's own contracts.
	Trusting bool
	// OneStream is set for a runtime that gets standard error as part of standard output.
	OneStream bool
	// Sandbox, if set, matches the result of the action inspect where that is not Sandboxed.
	Sandbox *regexp.Regexp
}

// Run runs the suite.
func Run(t *testing.T, s Subject) {
	tests := map[string]func(*testing.T){
		"calls arrive, and nothing is left afterwards": s.callsArriveAndNothingIsLeft,
		"a crash shows its exit code and last output":  s.crashShowsExitCodeAndOutput,
		"an exit at the start says why":                s.exitAtTheStartSaysWhy,
		"a contract that never connects is removed":    s.muteContractIsRemoved,
		"a new term removes only its owner's remains":  s.newTermRemovesOnlyItsOwnersRemains,

		"over TCP, calls arrive and nothing is left":   s.asking(false).callsArriveAndNothingIsLeft,
		"over TCP, a crash shows its code and output":  s.asking(false).crashShowsExitCodeAndOutput,
		"a new term removes what scratch folders need": s.asking(true).newTermRemovesOnlyItsOwnersRemains,
		"a scratch folder ends with its container":     s.asking(true).scratchEndsWithItsContainer,
	}
	if !s.Trusting {
		tests["over TCP, the contract is in the same sandbox"] = s.asking(false).contractIsInASandbox
		tests["the contract is in a sandbox"] = s.contractIsInASandbox
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (s Subject) rig(t *testing.T, config host.Config, owner runtime.Owner) (r *hosttest.Rig, held func() int) {
	subject, held := s.New(t, owner)
	return hosttest.New(t, config, native.Protocol{}, subject), held
}

func (s Subject) callsArriveAndNothingIsLeft(t *testing.T) {
	target := s.Contract(t, unruly.SDK)
	r, held := s.rig(t, host.Config{}, hosttest.NewOwner())
	if got := r.Result(target, "add", `{"key":"n"}`); got != "1" || held() == 0 {
		t.Errorf("got %s, and the runtime holds %d things", got, held())
	}
	r.Stop()
	if left := held(); left > 0 {
		t.Errorf("%d things are left", left)
	}
}

func (s Subject) crashShowsExitCodeAndOutput(t *testing.T) {
	target := s.Contract(t, unruly.SDK)
	r, _ := s.rig(t, host.Config{}, hosttest.NewOwner())
	failed := r.Failure(target, "crash", "{}", "contract_crashed")
	if !strings.Contains(failed.Message, "exit code 3") {
		t.Errorf("%+v", failed)
	}
	stream := "stderr"
	if s.OneStream {
		stream = "stdout"
	}
	if line := r.AwaitLines(target.Name, "last words", 1)[0]; line.Stream != stream {
		t.Errorf("%+v", line)
	}
}

func (s Subject) exitAtTheStartSaysWhy(t *testing.T) {
	target := s.Contract(t, unruly.Stillborn)
	r, _ := s.rig(t, host.Config{}, hosttest.NewOwner())
	failed := r.Failure(target, "init", "{}", "contract_crashed")
	if !strings.Contains(failed.Message, "exit code 7") || strings.Contains(failed.Message, "settings are missing") {
		t.Errorf("%+v", failed)
	}
	r.AwaitOutput("the settings are missing", 1)
}

func (s Subject) muteContractIsRemoved(t *testing.T) {
	target := s.Contract(t, unruly.Mute)
	r, _ := s.rig(t, host.Config{StartupTimeout: 3 * time.Second}, hosttest.NewOwner())
	r.Failure(target, "init", "{}", runtime.CodeStartupTimeout)
	r.AwaitInstances(0)
}

func (s Subject) newTermRemovesOnlyItsOwnersRemains(t *testing.T) {
	target, owner := s.Contract(t, unruly.SDK), hosttest.NewOwner()
	earlier, heldByEarlier := s.rig(t, host.Config{}, owner)
	stranger, heldByStranger := s.rig(t, host.Config{}, hosttest.NewOwner())
	earlier.Result(target, "init", "{}")
	stranger.Result(target, "init", "{}")
	perContainer := heldByStranger()

	later, heldByLater := s.rig(t, host.Config{}, owner)
	later.Result(target, "init", "{}")
	hosttest.Eventually(t, "the earlier term's remains are gone", func() bool { return heldByEarlier() == 0 })
	earlier.Stop()
	if heldByLater() != perContainer || heldByStranger() != perContainer {
		t.Error("something of the later term or of another ledger is gone")
	}
}

func (s Subject) contractIsInASandbox(t *testing.T) {
	target := s.Contract(t, unruly.SDK)
	r, _ := s.rig(t, host.Config{ContractProcesses: 60}, hosttest.NewOwner())
	want := cmp.Or(s.Sandbox, regexp.MustCompile("^"+regexp.QuoteMeta(Sandboxed)+"$"))
	if got := r.Result(target, "inspect", "{}"); !want.MatchString(got) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	outcome, err := r.Try(target, "fork", "{}")
	if err != nil {
		// The limit may hit one of the contract's own threads, which crashes it.
		hosttest.AsFailure(t, err, "contract_crashed")
	} else if children, _ := strconv.Atoi(string(outcome.Result)); children == 0 || children >= 200 {
		t.Errorf("the contract had %d children", children)
	}
}

// Sandboxed is the result of the action inspect in a sandbox with no network.
const Sandboxed = `{"capabilities":"0000000000000000","networks":[],"no_new_privileges":"1","uid":65534,` +
	`"writable":["/tmp"]}`

// CountSockets counts the root folder of sockets, if it exists, and the folders in it.
func CountSockets(sockets *runtime.Sockets) int {
	folders, err := os.ReadDir(sockets.Root())
	if err != nil {
		return 0
	}
	return 1 + len(folders)
}
