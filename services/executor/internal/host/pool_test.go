package host_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

const (
	codeCrashed = "contract_crashed"
	codeTimeout = "execution_timeout"
)

var child, call = hosttest.Child, hosttest.Call

func newRig(t *testing.T, config host.Config) *hosttest.Rig {
	return hosttest.New(t, config, native.Protocol{}, hosttest.Processes(t))
}

func alone(action string) contract.Run {
	run := hosttest.RunOf(call(action, "{}"))
	run.Alone = true
	return run
}

func awaitDeliveries(t *testing.T, r *hosttest.Rig, target *ledger.Contract, count int) {
	hosttest.Eventually(t, "the calls are under way", func() bool { return r.Deliveries(target) == count })
}

func TestCrashIsOneIncidentAndBlamesNoCallThatHadCompany(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{}), child(unruly.SDK)
	bystander := r.Background(target, "hang")
	r.AwaitOutput("hanging", 1)
	guilty := r.Failure(target, "crash", "{}", codeCrashed)
	innocent := hosttest.AsFailure(t, <-bystander, codeCrashed)
	if !guilty.Shared || !innocent.Shared || guilty.Fatal || guilty.Incident != innocent.Incident {
		t.Errorf("%+v and %+v", guilty, innocent)
	}
	if alone := r.Failure(target, "crash", "{}", codeCrashed); alone.Shared || alone.Incident == guilty.Incident {
		t.Errorf("alone: %+v", alone)
	}
}

func TestCallThatRunsAloneCrashesNoOther(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{}), child(unruly.SDK)
	bystander := r.Background(target, "hang")
	r.AwaitOutput("hanging", 1)
	err := r.Run(t.Context(), target, alone("crash"))
	if hosttest.AsFailure(t, err, codeCrashed).Shared {
		t.Error("the call had company")
	}
	r.Stop()
	if err := <-bystander; !errors.Is(err, host.ErrClosed) {
		t.Errorf("the bystander ended with %v", err)
	}
}

func TestReplayThatCrashesCostsNoLiveCall(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{}), child(unruly.SDK)
	bystander := r.Background(target, "hang")
	r.AwaitOutput("hanging", 1)
	err := r.ForReplays().Run(t.Context(), target, hosttest.RunOf(call("crash", "{}")))
	hosttest.AsFailure(t, err, codeCrashed)
	r.Stop()
	if err := <-bystander; !errors.Is(err, host.ErrClosed) {
		t.Errorf("the live call ended with %v", err)
	}
}

func TestCallThatRunsAloneGetsItsTurnInTheOnlyContainer(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{ContractContainers: 1}), child(unruly.SDK)
	for range 8 {
		go func() {
			for err := error(nil); err == nil; {
				_, err = r.Try(target, "init", "{}")
			}
		}()
	}
	ctx, cancel := context.WithTimeout(t.Context(), hosttest.Patience)
	defer cancel()
	for range 20 {
		if err := r.Run(ctx, target, alone("init")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOneAtATimeContractGetsSeveralInstances(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{ContractContainers: 3}), child(unruly.Plain)
	for range 5 {
		r.Background(target, "hang")
	}
	r.AwaitOutput("hanging", 3)
	awaitDeliveries(t, r, target, 3)
	if started := r.Starts(); started != 3 {
		t.Errorf("%d instances were started", started)
	}
}

func TestRecallEndsTheWaitForRoomAndNoCallUnderWay(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{ContractContainers: 1}), child(unruly.Plain)
	recall, ended := make(chan struct{}), make(chan error)
	for range 2 {
		go func() {
			run := hosttest.RunOf(call("hang", "{}"))
			run.Recall = recall
			ended <- r.Run(t.Context(), target, run)
		}()
	}
	r.AwaitOutput("hanging", 1)
	close(recall)
	if err := <-ended; !errors.Is(err, contract.ErrRecalled) {
		t.Errorf("the waiting call ended with %v", err)
	}
	r.Stop()
	if err := <-ended; !errors.Is(err, host.ErrClosed) {
		t.Errorf("the call under way ended with %v", err)
	}
}

func TestHungCallTimesOutAndItsInstanceGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, host.Config{ExecutionTimeout: 200 * time.Millisecond})
	if failed := r.Failure(child(unruly.SDK), "hang", "{}", codeTimeout); failed.Fatal || failed.Shared {
		t.Errorf("%+v", failed)
	}
	r.AwaitInstances(0)
}

func TestHungCallCannotHideBehindACallerWhoLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, host.Config{ExecutionTimeout: time.Second})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		ended <- r.Run(ctx, child(unruly.SDK), hosttest.RunOf(call("hang", "{}")))
	}()
	r.AwaitOutput("hanging", 1)
	cancel()
	if err := <-ended; err == nil {
		t.Fatal("the call ended")
	}
	r.AwaitOutput(codeTimeout, 1)
	r.AwaitInstances(0)
}

func TestContractThatTimedOutHasLowPriorityForAWhile(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{ExecutionTimeout: time.Second}), child(unruly.SDK)
	nextHasLowPriority := func() bool {
		r.AwaitInstances(0)
		hosttest.Eventually(t, "a call succeeds", func() bool {
			_, err := r.Try(target, "init", "{}")
			return err == nil
		})
		return r.LastSpec().LowPriority
	}
	r.Failure(target, "hang", "{}", codeTimeout)
	if !nextHasLowPriority() {
		t.Error("after a time-out the container has normal priority")
	}
	r.EndLowPriority(target)
	if nextHasLowPriority() {
		t.Error("later it still has low priority")
	}
}

func TestIdleInstancesGoAndComeBack(t *testing.T) {
	t.Parallel()
	r := newRig(t, host.Config{IdleTimeout: 50 * time.Millisecond})
	for range 2 {
		r.Result(child(unruly.SDK), "init", "{}")
		r.AwaitInstances(0)
	}
}

func TestOldVersionDrainsAfterAnUpdate(t *testing.T) {
	t.Parallel()
	r, old, updated := newRig(t, host.Config{}), child(unruly.Plain), child(unruly.Doubled)
	updated.Version = 2
	r.Background(old, "hang")
	r.AwaitOutput("hanging", 1)
	r.Result(old, "init", "{}")
	if got := r.Result(updated, "add", `{"key":"n"}`); got != "2" {
		t.Errorf("the new version gave %s", got)
	}
	r.RetireIdle(time.Now().Add(host.OutdatedIdleTimeout))
	r.AwaitInstances(2) // the old version's busy instance, and the new version's
	awaitDeliveries(t, r, old, 1)
}

func TestIdleInstanceMakesRoomAtTheLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, host.Config{MaxContainers: 1})
	r.Result(child(unruly.Doubled), "init", "{}")
	r.Background(child(unruly.SDK), "hang")
	r.AwaitOutput("hanging", 1)
	r.AwaitInstances(1)
	r.Failure(child(unruly.Plain), "init", "{}", "too_many_containers")
}

func TestFloodOfOutputKeepsOnlyItsEnd(t *testing.T) {
	t.Parallel()
	r := newRig(t, host.Config{ExecutionTimeout: time.Second, ContractLogKB: 16})
	r.Failure(child(unruly.SDK), "flood", "{}", codeTimeout)
	r.AwaitInstances(0)
	lines, next, _ := r.Logs(child(unruly.SDK), 0, math.MaxInt)
	if len(lines) > 16<<10/host.LineOverhead || next <= len(lines) {
		t.Errorf("%d of %d lines are kept", len(lines), next)
	}
}

func TestInstanceThatWasLostAsItConnectedGetsNoCalls(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, host.Config{}), child(unruly.SDK)
	r.Result(target, "init", "{}")
	if r.AdmitLostInstance(target) {
		t.Error("it was admitted, and nothing would ever remove it")
	}
	r.Failure(target, "crash", "{}", codeCrashed)
	r.Result(target, "init", "{}")
}

func TestOutcomeSaysWhenItsCallWasSent(t *testing.T) {
	t.Parallel()
	r, target, asked := newRig(t, host.Config{}), child(unruly.SDK), time.Now()
	outcome, err := r.Try(target, "init", "{}")
	if err != nil || !outcome.SentAt.After(asked) || outcome.SentAt.After(time.Now()) {
		t.Errorf("asked at %s: %+v, %v", asked, outcome, err)
	}
}
