package kubernetes

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/indenture/indenture/internal/container/image"
	"github.com/indenture/indenture/internal/container/kube"
	"github.com/indenture/indenture/internal/container/launch"
	"github.com/indenture/indenture/services/executor/internal/host/runtime"
)

func portOf(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

func newNetwork(t *testing.T) *network {
	n, err := openNetwork("127.0.0.1", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.close)
	return n
}

func dial(t *testing.T, listener net.Listener) net.Conn {
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// report returns the executor's answer.
func report(t *testing.T, n *network, found launch.Report) string {
	conn := dial(t, n.reports)
	if err := json.NewEncoder(conn).Encode(found); err != nil {
		t.Fatal(err)
	}
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func wantHangUp(t *testing.T, conn net.Conn) {
	t.Helper()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is served")
	}
}

func TestAPodThatReachesTheClosedPortIsRefused(t *testing.T) {
	n := newNetwork(t)
	pod, check := n.listen(time.Millisecond)
	if check.Run() == nil {
		t.Error("the check passed")
	}
	if refusal, _ := errors.AsType[*runtime.StartError](<-pod.refused); refusal.Code != codeNotIsolated {
		t.Error(refusal)
	}
	wantHangUp(t, dial(t, n.calls))
}

func TestThePolicyMayTakeEffectLate(t *testing.T) {
	n := newNetwork(t)
	pod, check := n.listen(time.Minute)
	notYetClosed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	check.Closed = notYetClosed.Addr().String()
	checked := make(chan error, 1)
	go func() { checked <- check.Run() }()
	for range 2 {
		conn, err := notYetClosed.Accept()
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.Close()
	}
	wantHangUp(t, dial(t, n.calls))
	_ = notYetClosed.Close()
	if err := <-checked; err != nil || len(pod.refused) > 0 {
		t.Errorf("the pod was not accepted: %v", err)
	}
}

func TestEveryVolumeOfAnImageIsInMemoryOrRefused(t *testing.T) {
	for volume, covered := range map[string]string{
		"data/": "/data", "/": "", "/a/..": "", launch.Folder: "", launch.Folder + "/a": "", launch.Folder + "-a": "",
	} {
		config := v1.Config{Volumes: map[string]struct{}{volume: {}}}
		from, err := describe(image.Pinned{Config: &v1.ConfigFile{Config: config}})
		if (err != nil) != (covered == "") {
			t.Errorf("%s: got %v", volume, err)
		}
		mounts := Settings{}.podSpec(runtime.Spec{}, from, launch.Check{}, nil).Containers[0].VolumeMounts
		if err == nil && !slices.ContainsFunc(mounts, func(m kube.Mount) bool { return m.MountPath == covered }) {
			t.Errorf("%s is not among %v", volume, mounts)
		}
	}
}

func TestConnectionsBelongToThePodThatLastReportedFromTheirAddress(t *testing.T) {
	n := newNetwork(t)
	earlier, _ := n.listen(0)
	later, _ := n.listen(0)
	translated, _ := n.listen(0)
	from := func(pod *podListener, address string) string {
		return report(t, n, launch.Report{Secret: pod.secret, Address: address, Isolated: true})
	}
	wantHangUp(t, dial(t, n.calls))
	if from(&podListener{secret: "guess"}, "127.0.0.1") != "" || from(translated, "127.0.0.2") != "" ||
		len(translated.refused) != 1 {
		t.Error("a stranger, or a pod behind another address, was accepted")
	}
	if from(earlier, "127.0.0.1") != launch.Accepted || from(later, "127.0.0.1") != launch.Accepted {
		t.Fatal("a pod was not accepted")
	}
	if from(earlier, "127.0.0.1") != "" {
		t.Error("a secret worked twice")
	}
	_ = earlier.Close()
	sent := dial(t, n.calls)
	if got, err := later.Accept(); err != nil || got.RemoteAddr().String() != sent.LocalAddr().String() {
		t.Errorf("got %v, %v", got, err)
	}
	_ = later.Close()
	wantHangUp(t, dial(t, n.calls))
}

func TestWhatAStatusMeans(t *testing.T) {
	contract := func(state string) string { return `{"containerStatuses":[{"name":"contract","state":` + state + `}]}` }
	first := func(name, state string) string {
		return `{"initContainerStatuses":[{"name":"` + name + `","state":` + state + `}],
			"containerStatuses":[{"name":"contract","state":{"waiting":{"reason":"PodInitializing"}}}]}`
	}
	for status, want := range map[string]string{
		`{"phase":"Pending"}`: "",
		`{"conditions":[{"type":"PodScheduled","status":"False","message":"full"}]}`: "unscheduled",
		`{"phase":"Failed","reason":"Evicted"}`:                                      "failed ended",
		first("check", `{"running":{}}`):                                             "",
		first("check", `{"terminated":{"exitCode":0}}`):                              "",
		first("check", `{"terminated":{"exitCode":125}}`):                            "failed",
		first("check", `{"waiting":{"reason":"ImagePullBackOff"}}`):                  "failed",
		first("scratch", `{"terminated":{"exitCode":125}}`):                          "scratch ended",
		contract(`{"waiting":{"reason":"ContainerCreating"}}`):                       "",
		contract(`{"waiting":{"reason":"CreateContainerConfigError"}}`):              "failed",
		contract(`{"running":{"startedAt":"2026-01-02T03:04:05Z"}}`):                 "contract",
		contract(`{"terminated":{"exitCode":0}}`):                                    "contract ended",
		contract(`{"terminated":{"exitCode":128,"reason":"StartError"}}`):            "failed",
	} {
		var pod kube.Pod
		if err := json.Unmarshal([]byte(status), &pod.Status); err != nil {
			t.Fatal(err)
		}
		found := progressOf(&pod)
		got := found.container
		if found.unscheduled != "" {
			got += " unscheduled"
		}
		if found.failed != nil {
			got += " failed"
		}
		if found.exit != nil {
			got += " ended"
		}
		if got = strings.TrimSpace(got); got != want {
			t.Errorf("%s means %q, want %q", status, got, want)
		}
	}
}

func TestALogThatIsOpenedAgainRepeatsNoLine(t *testing.T) {
	long := strings.Repeat("2026-01-02T03:04:05Z ", 1000) + "\n"
	first := "2026-01-02T03:04:05.1Z one\n2026-01-02T03:04:05.1Z " + long
	var output strings.Builder
	newest, err := copyLines(&output, strings.NewReader(first), time.Time{})
	_, againErr := copyLines(&output, strings.NewReader(first+"2026-01-02T03:04:05.2Z no end"), newest)
	if err != nil || againErr != nil || output.String() != "one\n"+long+"no end" {
		t.Errorf("%v, %v, %.100q", err, againErr, output.String())
	}
}

func TestAnImagesCommandAndNameStayText(t *testing.T) {
	from := podImage{command: []string{"sh", "-c", "echo $$ $(INDENTURE_TOKEN)"}, workingFolder: "/"}
	pod := Settings{}.podSpec(runtime.Spec{}, from, launch.Check{}, nil)
	if plan := pod.Containers[0].Command[1]; !strings.Contains(plan, "echo $$$$ $$(INDENTURE_TOKEN)") {
		t.Error(plan)
	}
	if name := podName("a_b." + strings.Repeat("c", 35) + "__d"); !strings.HasPrefix(name, "a-b-c") || len(name) > 63 {
		t.Error(name)
	}
}
