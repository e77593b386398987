package docker

import (
	"cmp"
	"log/slog"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/container/docker"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/runtimetest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

func contained(t *testing.T, mode string) *ledger.Contract {
	built := unruly.Image(t, mode)
	return &ledger.Contract{
		Name: "unruly", Owner: hosttest.Author, Version: 1, Image: built.Reference, ImageHash: built.Hash,
	}
}

func newRuntime(t *testing.T, owner runtime.Owner, config Config) *Runtime {
	config.Owner, config.Sockets, config.Log = owner, runtime.NewSockets("", owner), slog.New(slog.DiscardHandler)
	config.Transport = cmp.Or(config.Transport, TransportAuto)
	config.Launcher = cmp.Or(config.Launcher, unruly.Program(t))
	r, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func newRig(t *testing.T, limits host.Config, config Config) (*hosttest.Rig, *Runtime) {
	r := newRuntime(t, hosttest.NewOwner(), config)
	return hosttest.New(t, limits, native.Protocol{}, r), r
}

func (r *Runtime) containers(t *testing.T) []docker.Labelled {
	t.Helper()
	found, err := r.docker.Containers(t.Context(), r.termLabels())
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// inspect describes the term's first container.
func (r *Runtime) inspect(t *testing.T, format string) string {
	t.Helper()
	return dockerSays(t, "inspect", "--format", format, r.containers(t)[0].ID)
}

func dockerSays(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("docker", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

func TestSuite(t *testing.T) {
	t.Parallel()
	runtimetest.Run(t, runtimetest.Subject{
		New: func(t *testing.T, owner runtime.Owner) (runtime.Runtime, func() int) {
			r := newRuntime(t, owner, Config{})
			return r, func() int {
				volumes, err := r.docker.Volumes(t.Context(), r.termLabels())
				if err != nil {
					t.Fatal(err)
				}
				return len(r.containers(t)) + len(volumes) + runtimetest.CountSockets(r.config.Sockets)
			}
		},
		Contract: contained,
	})
}

func TestLimitsReachTheEngine(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, r := newRig(t, host.Config{ContractMemoryMB: 128, ContractCPUs: 0.5, ContractLogKB: 100}, Config{})
	rig.Result(target, "init", "{}")
	format := `{{with .HostConfig}}{{.ReadonlyRootfs}} {{.CpuQuota}}/{{.CpuPeriod}} ` +
		`{{index .LogConfig.Config "max-size"}} {{.Memory}} {{.CpuShares}}{{end}}`
	if settings := r.inspect(t, format); settings != "true 50000/100000 102400 134217728 0" {
		t.Errorf("the container has %s", settings)
	}
}

func TestALimitAboveTheEnginesProcessorsIsNoError(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, _ := newRig(t, host.Config{ContractCPUs: 1000}, Config{})
	rig.Result(target, "init", "{}")
}

// The engine is real, but only said to have SELinux.
func TestUnderSELinuxOnlyAContainerWithASocketLosesItsLabel(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	for transport, want := range map[string]string{
		TransportSocket: "[no-new-privileges label=disable]", TransportTCP: "[no-new-privileges]",
	} {
		rig, r := newRig(t, host.Config{}, Config{Transport: transport})
		r.engine.Store(&docker.Engine{SELinux: true})
		rig.Result(target, "init", "{}")
		if got := r.inspect(t, "{{.HostConfig.SecurityOpt}}"); got != want {
			t.Errorf("%s: got %s", transport, got)
		}
	}
}

func TestContainerWithLowPriorityHasFewShares(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, r := newRig(t, host.Config{ExecutionTimeout: time.Second}, Config{})
	rig.Failure(target, "spin", "{}", "execution_timeout")
	rig.AwaitInstances(0)
	hosttest.Eventually(t, "a call succeeds", func() bool {
		_, err := rig.Try(target, "init", "{}")
		return err == nil
	})
	rig.AwaitInstances(1)
	if got := r.inspect(t, "{{.HostConfig.CpuShares}}"); got != "64" {
		t.Errorf("after a time-out the container has %s shares", got)
	}
}

func TestTCPOnAPrivateNetwork(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, r := newRig(t, host.Config{}, Config{Transport: TransportTCP})
	if got := rig.Result(target, "add", `{"key":"n"}`); got != "1" {
		t.Errorf("got %s", got)
	}
	if got := dockerSays(t, "network", "inspect", "--format", "{{.Internal}}", "indenture-"+r.term); got != "true" {
		t.Errorf("the network is internal: %s", got)
	}
	if dns := r.inspect(t, "{{.HostConfig.Dns}}"); dns != "[127.0.0.1]" {
		t.Errorf("the container looks names up at %s", dns)
	}
	rig.Stop()
	if left, err := r.docker.Networks(t.Context(), r.termLabels()); err != nil || len(left) > 0 {
		t.Errorf("networks left: %v, %v", left, err)
	}
}

func TestBesideAVirtualMachineEveryNetworkGivesWayToTheRelay(t *testing.T) {
	for _, chosen := range []string{TransportAuto, TransportTCP, TransportRelay} {
		r := &Runtime{config: Config{Transport: chosen}}
		r.engine.Store(&docker.Engine{InVM: true})
		if got, err := r.chooseTransport(t.Context()); got != TransportRelay || err != nil {
			t.Errorf("%s: got %s, %v", chosen, got, err)
		}
	}
}

func TestBehindARelayAContractHasNoNetwork(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, r := newRig(t, host.Config{}, Config{Transport: TransportRelay, RelayImage: testimage.Python(t)})
	if got := rig.Result(target, "inspect", "{}"); got != runtimetest.Sandboxed {
		t.Errorf("\n got %s\nwant %s", got, runtimetest.Sandboxed)
	}
	if got := rig.Result(target, "add", `{"key":"n"}`); got != "1" {
		t.Errorf("got %s", got)
	}
	volume := r.inspect(t, "{{(index .Mounts 0).Name}}")
	rig.Stop()
	if left := r.containers(t); len(left) > 0 || exec.Command("docker", "volume", "inspect", volume).Run() == nil {
		t.Errorf("the containers %v or the volume %s are left", left, volume)
	}
}
