package docker

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/testimage"
	"github.com/indenture/indenture/internal/testkit/unruly"
	"github.com/indenture/indenture/services/executor/internal/host"
	"github.com/indenture/indenture/services/executor/internal/host/hosttest"
	"github.com/indenture/indenture/services/executor/internal/host/protocol/native"
	"github.com/indenture/indenture/services/executor/internal/host/runtime/runtimetest"
)

// built returns a contract whose image is the lines after busybox. They can COPY the files unruly and notes.
func built(t *testing.T, lines string) *ledger.Contract {
	t.Helper()
	base, folder := testimage.Make(t, testimage.Recipe{Name: "empty"}), t.TempDir()
	program, err := os.ReadFile(unruly.Program(t))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"Dockerfile": "FROM " + base + "\n" + lines, "unruly": string(program), "notes": "old"}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	tag := "indenture-test:launched-" + rand.Text()
	hash := dockerSays(t, "build", "--quiet", "--force-rm", "--tag", tag, folder)
	t.Cleanup(func() { _ = exec.Command("docker", "image", "rm", "--force", tag).Run() })
	return &ledger.Contract{Name: "unruly", Owner: hosttest.Author, Version: 1, Image: tag, ImageHash: hash}
}

func launchedRig(t *testing.T, limits host.Config, config Config, scratch bool) (*hosttest.Rig, *Runtime) {
	r := newRuntime(t, hosttest.NewOwner(), config)
	asking := runtimetest.Asking{Runtime: r, DialsTCP: true, Scratch: scratch}
	return hosttest.New(t, limits, native.Protocol{}, asking), r
}

func TestScratchIsABoundedCopyInTheWorkingFoldersPlace(t *testing.T) {
	t.Parallel()
	target := built(t, `WORKDIR /root/app
COPY unruly notes ./
RUN chmod 700 /root && mkdir data && ln -s ../notes data/link
ENTRYPOINT ["./unruly"]
CMD ["sdk"]`)
	rig, r := launchedRig(t, host.Config{ContractMemoryMB: 128}, Config{}, true)
	for _, step := range [][2]string{
		{`{"key":"notes","text":"+"}`, `"old+"`},
		{`{"key":"/root/app/data/link","text":"+"}`, `"old++"`},
		{`{"key":"/root/beside","text":"+"}`, "read-only file system"},
		{`{"key":"/.indenture/beside","text":"+"}`, "read-only file system"},
		{`{"key":"/.indenture-original/notes","text":"+"}`, "read-only file system"},
		{`{"key":"large","text":"` + strings.Repeat("x", 1024) + `","limit":70000}`, "no space left"},
	} {
		if got := rig.Result(target, "append", step[0]); !strings.Contains(got, step[1]) {
			t.Errorf("%.60s: got %.200s, want %s", step[0], got, step[1])
		}
	}
	want := strings.Replace(runtimetest.Sandboxed, "65534", "0", 1)
	if got := rig.Result(target, "inspect", "{}"); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	mounted := r.inspect(t, "{{range .Mounts}}{{.Name}} {{end}}")
	rig.Stop()
	for _, volume := range strings.Fields(mounted) {
		if exec.Command("docker", "volume", "inspect", volume).Run() == nil {
			t.Errorf("the volume %s is left", volume)
		}
	}
}

func TestScratchOfTheRootIsForTheImagesOwnUser(t *testing.T) {
	t.Parallel()
	target := built(t, `COPY unruly notes /
USER 1234
CMD echo "user $(id -u), process $$" && ./unruly sdk`)
	rig, _ := launchedRig(t, host.Config{}, Config{}, true)
	if got := rig.Result(target, "append", `{"key":"notes","text":"+"}`); got != `"old+"` {
		t.Errorf("got %s", got)
	}
	rig.AwaitOutput("user 1234, process 1", 1)
}

func TestALaunchThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	for lines, want := range map[string][2]string{
		`ENTRYPOINT ["absent"]`: {"exit code 127", `"absent": executable file not found`},
		"WORKDIR /app\nRUN head -c 40000000 /dev/zero >large\nCMD true": {"exit code 125", "--contract-memory-mb"},
	} {
		target := built(t, lines)
		rig, _ := launchedRig(t, host.Config{ContractMemoryMB: 64}, Config{}, true)
		if failed := rig.Failure(target, "init", "{}", "contract_crashed"); !strings.Contains(failed.Message, want[0]) {
			t.Errorf("%+v", failed)
		}
		rig.AwaitOutput(want[1], 1)
	}
}

func TestALauncherThatIsNoStaticProgramIsNamed(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, _ := launchedRig(t, host.Config{}, Config{Launcher: "launcher_test.go"}, false)
	if failed := rig.Failure(target, "init", "{}", "start_failed"); !strings.Contains(failed.Message, "--launcher") {
		t.Errorf("%+v", failed)
	}
}

func TestTheLauncherComesBackAfterAPrune(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	rig, r := launchedRig(t, host.Config{ContractMemoryMB: 128}, Config{}, false)
	rig.Failure(target, "hog", "{}", "out_of_memory")
	rig.AwaitInstances(0)
	volumes, err := r.docker.Volumes(t.Context(), r.termLabels())
	if err != nil || len(volumes) != 1 {
		t.Fatal(volumes, err)
	}
	dockerSays(t, "volume", "rm", volumes[0].ID)
	rig.Result(target, "init", "{}")
}

func TestEveryTransportServesAContractThatDialsTCP(t *testing.T) {
	t.Parallel()
	target := contained(t, unruly.SDK)
	for _, transport := range []string{TransportTCP, TransportRelay} {
		rig, _ := launchedRig(t, host.Config{}, Config{Transport: transport, RelayImage: testimage.Python(t)}, true)
		if got := rig.Result(target, "append", `{"key":"notes","text":"a"}`); got != `"a"` {
			t.Errorf("%s: got %s", transport, got)
		}
	}
}
