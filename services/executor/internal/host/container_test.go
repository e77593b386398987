package host

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/docker"
	"github.com/indenture/indenture/internal/image"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testimage"
	"github.com/indenture/indenture/test/unruly"
)

func contained(built image.Image) *ledger.Contract {
	return &ledger.Contract{Name: "unruly", Version: 1, Image: built.Reference, ImageHash: built.Hash}
}

func (r *rig) listed(labels map[string]string) []docker.Labelled {
	r.t.Helper()
	found, err := r.containers.docker.Containers(r.t.Context(), labels)
	if err != nil {
		r.t.Fatal(err)
	}
	return found
}

// inspect describes the one container.
func (r *rig) inspect(format string) string {
	r.t.Helper()
	output, err := exec.Command("docker", "inspect", "--format", format, r.listed(r.containers.termLabels())[0].ID).Output()
	if err != nil {
		r.t.Fatal(err)
	}
	return strings.TrimSpace(string(output))
}

func TestSandbox(t *testing.T) {
	t.Parallel()
	target := contained(unruly.Image(t, unruly.SDK))
	r := newRig(t, Config{ContractMemoryMB: 128, ContractCPUs: 0.5, ContractProcesses: 60, ContractLogKB: 100})
	want := `{"capabilities":"0000000000000000","networks":[],"no_new_privileges":"1","uid":65534,"writable":["/tmp"]}`
	if got := r.result(target, "inspect", "{}"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	format := `{{with .HostConfig}}{{.ReadonlyRootfs}} {{.NanoCpus}} {{index .LogConfig.Config "max-size"}}{{end}}`
	if settings := r.inspect(format); settings != "true 500000000 102400" {
		t.Errorf("the container has %s", settings)
	}
	// The contract may itself be the one that is refused a thread.
	if outcome, err := r.try(target, "fork", "{}"); err != nil {
		asFailure(t, err, codeCrashed)
	} else if children, _ := strconv.Atoi(string(outcome.Result)); children == 0 || children >= 200 {
		t.Errorf("the contract had %d children", children)
	}
	r.stop()
	if _, err := os.Stat(r.sockets.root); err == nil || len(r.listed(r.containers.termLabels())) > 0 {
		t.Error("containers or sockets are left")
	}
}

func TestContractThatTimedOutGivesWayForAWhile(t *testing.T) {
	t.Parallel()
	r, target := newRig(t, Config{ExecutionTimeout: time.Second}), contained(unruly.Image(t, unruly.SDK))
	shares := func() string {
		r.awaitInstances(0)
		eventually(t, "a call succeeds", func() bool { _, err := r.try(target, "init", "{}"); return err == nil })
		r.awaitInstances(1)
		return r.inspect("{{.HostConfig.CpuShares}}")
	}
	r.failure(target, "spin", "{}", codeTimeout)
	if got := shares(); got != "64" {
		t.Errorf("after a time-out the container has %s shares", got)
	}
	p := r.livePool(target)
	p.mu.Lock()
	p.demotedUntil = time.Now()
	p.mu.Unlock()
	if got := shares(); got != "0" {
		t.Errorf("later it has %s shares", got)
	}
}

func TestTCPOnAPrivateNetwork(t *testing.T) {
	t.Parallel()
	target := contained(unruly.Image(t, unruly.SDK))
	r := newRig(t, Config{ContractTransport: TransportTCP})
	if got := r.result(target, "add", `{"key":"n"}`); got != "1" {
		t.Errorf("got %s", got)
	}
	internal, err := exec.Command("docker", "network", "inspect", "--format", "{{.Internal}}", "indenture-"+r.containers.term).Output()
	if err != nil || strings.TrimSpace(string(internal)) != "true" {
		t.Errorf("the network is internal: %s, %v", internal, err)
	}
	if dns := r.inspect("{{.HostConfig.Dns}}"); dns != "[127.0.0.1]" {
		t.Errorf("the container looks names up at %s", dns)
	}
	r.stop()
	if left, err := r.containers.docker.Networks(t.Context(), r.containers.termLabels()); err != nil || len(left) > 0 {
		t.Errorf("networks left: %v, %v", left, err)
	}
}

func TestBesideDockerDesktopEveryNetworkGivesWayToTheRelay(t *testing.T) {
	for _, chosen := range []string{TransportAuto, TransportTCP, TransportRelay} {
		c := &containers{config: &Config{ContractTransport: chosen}}
		c.engine.Store(&docker.Engine{Desktop: true})
		if got, err := c.transport(t.Context()); got != TransportRelay || err != nil {
			t.Errorf("%s: got %s, %v", chosen, got, err)
		}
	}
}

func TestBehindARelayAContractHasNoNetwork(t *testing.T) {
	t.Parallel()
	target := contained(unruly.Image(t, unruly.SDK))
	r := newRig(t, Config{ContractTransport: TransportRelay, RelayImage: testimage.Python(t)})
	want := `{"capabilities":"0000000000000000","networks":[],"no_new_privileges":"1","uid":65534,"writable":["/tmp"]}`
	if got := r.result(target, "inspect", "{}"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := r.result(target, "add", `{"key":"n"}`); got != "1" {
		t.Errorf("got %s", got)
	}
	volume := r.inspect("{{(index .Mounts 0).Name}}")
	r.stop()
	if left := r.listed(r.containers.termLabels()); len(left) > 0 || exec.Command("docker", "volume",
		"inspect", volume).Run() == nil {
		t.Errorf("the containers %v or the volume %s are left", left, volume)
	}
}

func TestNewTermRemovesItsExecutorsContainersAndNoOthers(t *testing.T) {
	t.Parallel()
	target, id := contained(unruly.Image(t, unruly.SDK)), rand.Text()
	earlier, stranger := rigOf(t, Config{}, id), newRig(t, Config{})
	earlier.result(target, "init", "{}")
	stranger.result(target, "init", "{}")

	later := rigOf(t, Config{}, id)
	later.result(target, "init", "{}")
	eventually(t, "the earlier term's container is gone", func() bool { return len(later.listed(earlier.containers.termLabels())) == 0 })
	earlier.stop()
	if len(later.listed(later.containers.termLabels())) != 1 || len(later.listed(stranger.containers.termLabels())) != 1 {
		t.Error("a container of the later term or of another ledger is gone")
	}
}
