// Package startup tests how the programs start, stop and come back.
package startup

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testport"
)

func run(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Dir = env, t.TempDir()
	output, err := command.CombinedOutput()
	return string(output), err
}

func pastedCurl(t *testing.T, dev *stacktest.Process) string {
	t.Helper()
	needs.Program(t, "curl")
	dev.AwaitLog("  curl ")
	output, err := run(t, dev.Env, "sh", "-c", regexp.MustCompile(`(?m)^  curl .*`).FindString(dev.Log()))
	if err != nil {
		t.Fatalf("the printed curl command: %v\n%s", err, output)
	}
	return output
}

// descendants lists the processes that pid has started, however indirectly.
func descendants(t *testing.T, pid int) []int {
	table, err := run(t, nil, needs.Program(t, "ps"), "-A", "-o", "pid=", "-o", "ppid=")
	if err != nil {
		t.Fatal(err)
	}
	family := []int{pid}
	for i := 0; i < len(family); i++ {
		for line := range strings.Lines(table) {
			var child, parent int
			if _, err := fmt.Sscan(line, &child, &parent); err == nil && parent == family[i] {
				family = append(family, child)
			}
		}
	}
	return family[1:]
}

// alive does not count a process that has ended and waits to be reaped.
func alive(pid int) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestDevWithoutAnEngine(t *testing.T) {
	t.Parallel()
	address, data := testport.Address(t), filepath.Join(t.TempDir(), `Zoë's "data" $HOME`)
	env := append(stacktest.Environment(t), "DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none"))
	binary := stacktest.Binary(t)
	dev := &stacktest.Process{Name: "dev", URL: "http://" + address, Env: env,
		Args: []string{binary, "dev", "--data", data, "--listen", address}}
	dev.Start(t).AwaitReady()
	dev.AwaitLog("run as child processes, because the Docker engine is unreachable")
	if answer := pastedCurl(t, dev); !strings.Contains(answer, `"executor_key"`) {
		t.Errorf("the printed curl command gave %s", answer)
	}

	if ignored, _ := os.ReadFile(filepath.Join(data, ".gitignore")); string(ignored) != "*\n" {
		t.Error("git would add the keys")
	}

	key, err := run(t, env, binary, "admin-key")
	if err != nil {
		t.Fatal(err, key)
	}
	admin := stacktest.NewClient(t, dev.URL, strings.TrimSpace(key))
	dev.AwaitLog("indenture admin-key")
	admin.CreateToken("EUR", "5", "admin")

	for wanted, args := range map[string][]string{
		"another indenture dev is using": {"dev", "--data", data, "--listen", "0"},
		address + " is in use":           {"dev", "--listen", address},
		"should look like":               {"dev", "--listen", "http://" + address},
	} {
		if output, err := run(t, env, binary, args...); err == nil || !strings.Contains(output, wanted) {
			t.Errorf("%q: got %v and %q, want a failure with %q", args, err, output, wanted)
		}
	}
	if output, err := run(t, env, binary, "doctor"); err != nil ||
		!regexp.MustCompile(`(?s)warning +engine.*start Docker.*ok +ledger`).MatchString(output) {
		t.Errorf("doctor: %v\n%s", err, output)
	}

	// The first child is the private Postgres, which dev starts again if it dies.
	_ = syscall.Kill(descendants(t, dev.Pid())[0], syscall.SIGQUIT)
	dev.AwaitLog("starting Postgres again")
	stacktest.Eventually(t, "a call commits", func() bool {
		return admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`, "Idempotency-Key", "burn").
			Status == http.StatusOK
	})

	feed, children := admin.Events(""), descendants(t, dev.Pid())
	dev.Stop()
	for range feed.Messages {
	}
	if left := slices.DeleteFunc(children, func(pid int) bool { return !alive(pid) }); len(left) > 0 {
		t.Errorf("Ctrl-C left the processes %v", left)
	}
	if strings.Contains(dev.Log(), admin.Key) {
		t.Error("admin's key was written to the file that is dev's output")
	}
}

func TestARebuiltBinaryUpgradesByATransaction(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", pgtest.URL(t)))
	stack.Admin.CreateToken("EUR", "5", "admin")
	if _, err := os.Stat(filepath.Join(stack.Dir, "postgres")); err == nil {
		t.Error("dev started a Postgres in spite of --database-url")
	}
	head := stack.Admin.Get("/v1/ledger").Field("head.block_num")
	stack.Dev.Restart()
	if now := stack.Admin.Get("/v1/ledger").Field("head.block_num"); now != head || head == "" {
		t.Errorf("the same binary moved the head from %q to %q", head, now)
	}

	program, err := os.ReadFile(stacktest.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	rebuilt := filepath.Join(t.TempDir(), "indenture")
	syscall.ForkLock.RLock() // a child that inherited the open file would keep it from being run
	err = os.WriteFile(rebuilt, append(program, 0), 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		t.Fatal(err)
	}
	stack.Dev.Args[0] = rebuilt
	stack.Dev.Restart()
	stack.Dev.AwaitLog("token: upgraded to version 2")
	id := regexp.MustCompile(`token: upgraded to version 2 by transaction (\w+)`).FindStringSubmatch(stack.Dev.Log())[1]
	if receipt := stack.Admin.Get("/v1/transactions/" + id).Want(200); receipt.Field("transaction_type") != "107" {
		t.Errorf("the upgrade's receipt: %s", receipt.Body)
	}
	stack.Admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`).Want(200)
	if balance := stack.Admin.State("token", "balance:EUR:admin"); balance != "4" && balance != "4.00" {
		t.Errorf("the balance is %q", balance)
	}
}

func TestDevLeavesNoContainerBehind(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.InContainers())
	stack.Dev.AwaitLog("run in containers")
	filter := "label=io.indenture.ledger=" + stack.Admin.Get("/v1/ledger").Field("id")
	containers := func() []string {
		ids, err := run(t, nil, "docker", "ps", "--all", "--quiet", "--filter", filter)
		if err != nil {
			t.Fatal(err, ids)
		}
		return strings.Fields(ids)
	}
	stack.Admin.CreateToken("EUR", "5", "admin")
	if len(containers()) == 0 {
		t.Fatal("token ran in no container")
	}
	stack.Dev.Kill()
	stack.Dev.Restart()
	stack.Admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`).Want(200)
	stack.Dev.Stop()
	if left := containers(); len(left) > 0 {
		t.Errorf("kill -9, a restart and Ctrl-C left the containers %v", left)
	}
}
