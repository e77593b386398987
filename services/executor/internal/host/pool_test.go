package host

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/test/unruly"
)

func TestCrashIsOneIncidentAndBlamesNoCallThatHadCompany(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{}), child(unruly.SDK)
	bystander := r.background(target, "hang")
	r.awaitOutput("hanging", 1)
	guilty, innocent := r.failure(target, "crash", "{}", codeCrashed), asFailure(t, <-bystander, codeCrashed)
	if !guilty.Shared || !innocent.Shared || guilty.Fatal || guilty.Incident != innocent.Incident {
		t.Errorf("%+v and %+v", guilty, innocent)
	}
	if alone := r.failure(target, "crash", "{}", codeCrashed); alone.Shared || alone.Incident == guilty.Incident {
		t.Errorf("alone: %+v", alone)
	}
}

func TestCallThatRunsAloneCrashesNoOther(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{}), child(unruly.SDK)
	bystander := r.background(target, "hang")
	r.awaitOutput("hanging", 1)
	err := r.Run(t.Context(), target, contract.Run{Calls: []contract.Call{call("crash", "{}")}, Alone: true, Session: newBook()})
	if asFailure(t, err, codeCrashed).Shared {
		t.Error("the call had company")
	}
	r.stop()
	if err := <-bystander; !errors.Is(err, ErrClosed) {
		t.Errorf("the bystander ended with %v", err)
	}
}

func TestReplayThatCrashesCostsNoLiveCall(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{}), child(unruly.SDK)
	bystander := r.background(target, "hang")
	r.awaitOutput("hanging", 1)
	err := r.Aside().Run(t.Context(), target, contract.Run{Calls: []contract.Call{call("crash", "{}")}, Session: newBook()})
	asFailure(t, err, codeCrashed)
	r.stop()
	if err := <-bystander; !errors.Is(err, ErrClosed) {
		t.Errorf("the live call ended with %v", err)
	}
}

func TestCallThatRunsAloneGetsItsTurnInTheOnlyContainer(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{ContractContainers: 1}), child(unruly.SDK)
	for range 8 {
		go func() {
			for err := error(nil); err == nil; {
				_, err = r.try(target, "init", "{}")
			}
		}()
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for range 20 {
		if err := r.Run(ctx, target, contract.Run{Calls: []contract.Call{call("init", "{}")}, Alone: true, Session: newBook()}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOneAtATimeContractGetsSeveralInstances(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{ContractContainers: 3}), child(unruly.Plain)
	for range 5 {
		r.background(target, "hang")
	}
	r.awaitOutput("hanging", 3)
	r.awaitExchanges(target, 3)
	if started := r.incidents.Load(); started != 3 {
		t.Errorf("%d instances were started", started)
	}
}

func TestRecallEndsTheWaitForRoomAndNoCallUnderWay(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{ContractContainers: 1}), child(unruly.Plain)
	recall, ended := make(chan struct{}), make(chan error)
	for range 2 {
		go func() {
			ended <- r.Run(t.Context(), target, contract.Run{Calls: []contract.Call{call("hang", "{}")}, Recall: recall, Session: newBook()})
		}()
	}
	r.awaitOutput("hanging", 1)
	close(recall)
	if err := <-ended; !errors.Is(err, contract.ErrRecalled) {
		t.Errorf("the waiting call ended with %v", err)
	}
	r.stop()
	if err := <-ended; !errors.Is(err, ErrClosed) {
		t.Errorf("the call under way ended with %v", err)
	}
}

func TestHungCallTimesOutAndItsInstanceGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{ExecutionTimeout: 200 * time.Millisecond})
	if failed := r.failure(child(unruly.SDK), "hang", "{}", codeTimeout); failed.Fatal || failed.Shared {
		t.Errorf("%+v", failed)
	}
	r.awaitInstances(0)
}

func TestHungCallCannotHideBehindACallerWhoLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{ExecutionTimeout: time.Second})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- r.Run(ctx, child(unruly.SDK), contract.Run{Calls: []contract.Call{call("hang", "{}")}, Session: newBook()})
	}()
	r.awaitOutput("hanging", 1)
	cancel()
	if err := <-ended; err == nil {
		t.Fatal("the call ended")
	}
	r.awaitOutput(codeTimeout, 1)
	r.awaitInstances(0)
}

func TestContractThatHangsUpHasLostItsConnection(t *testing.T) {
	t.Parallel()
	if failed := newRig(t, Config{}).failure(child(unruly.Plain), "hang_up", "{}", codeConnectionLost); failed.Fatal {
		t.Errorf("%+v", failed)
	}
}

func TestFailedStartsSayWhy(t *testing.T) {
	t.Parallel()
	failed := newRig(t, Config{}).failure(child(unruly.Stillborn), "init", "{}", codeCrashed)
	if !strings.Contains(failed.Message, "exit code 7") || strings.Contains(failed.Message, "the settings are missing") {
		t.Errorf("%+v", failed)
	}
	r := newRig(t, Config{StartupTimeout: 100 * time.Millisecond})
	r.failure(child(unruly.Mute), "init", "{}", codeStartupTimeout)
	r.awaitInstances(0)
}

func TestIdleInstancesGoAndComeBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{IdleTimeout: 50 * time.Millisecond})
	for range 2 {
		r.result(child(unruly.SDK), "init", "{}")
		r.awaitInstances(0)
	}
}

func TestOldVersionDrainsAfterAnUpdate(t *testing.T) {
	t.Parallel()
	r, old, updated := newRig(t, Config{}), child(unruly.Plain), child(unruly.Doubled)
	updated.Version = 2
	r.background(old, "hang")
	r.awaitOutput("hanging", 1)
	r.result(old, "init", "{}")
	if got := r.result(updated, "add", `{"key":"n"}`); got != "2" {
		t.Errorf("the new version gave %s", got)
	}
	r.tend(time.Now().Add(drainedAfter))
	r.awaitInstances(2) // the old version's busy instance, and the new version's
	r.awaitExchanges(old, 1)
}

func TestIdleInstanceMakesRoomAtTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{MaxContainers: 1})
	r.result(child(unruly.Doubled), "init", "{}")
	r.background(child(unruly.SDK), "hang")
	r.awaitOutput("hanging", 1)
	r.awaitInstances(1)
	r.failure(child(unruly.Plain), "init", "{}", codeTooManyContainers)
}

func TestFloodOfOutputKeepsOnlyItsEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{ExecutionTimeout: time.Second, ContractLogKB: 16})
	r.failure(child(unruly.SDK), "flood", "{}", codeTimeout)
	r.awaitInstances(0)
	if lines, next, _ := r.logs.since("unruly", 0, math.MaxInt); len(lines) > 16<<10/lineOverhead || next <= len(lines) {
		t.Errorf("%d of %d lines are kept", len(lines), next)
	}
}

func TestInstanceThatWasLostAsItConnectedGetsNoCalls(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{}), child(unruly.SDK)
	r.result(target, "init", "{}")
	p := r.livePool(target)
	in := p.newInstance()
	in.concurrency = maxLines
	in.violate("its first message was malformed")
	if p.admit(in) {
		t.Error("it was admitted, and nothing would ever remove it")
	}
	r.failure(target, "crash", "{}", codeCrashed)
	r.result(target, "init", "{}")
}

func TestOutcomeSaysWhenItsCallWasSent(t *testing.T) {
	t.Parallel()
	r, target, asked := newRig(t, Config{}), child(unruly.SDK), time.Now()
	outcome, err := r.try(target, "init", "{}")
	if err != nil || !outcome.SentAt.After(asked) || outcome.SentAt.After(time.Now()) {
		t.Errorf("asked at %s: %+v, %v", asked, outcome, err)
	}
}
