//go:build full

package validators

import (
	"crypto/rand"
	"net"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/testimage"
)

func docker(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("docker", args...).CombinedOutput()
	if err != nil {
		t.Fatalf("docker %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestValidatorsInContainersRideOutAPartition(t *testing.T) {
	needs.Docker(t)
	image, stack := testimage.Make(t, testimage.Recipe{Name: "empty"}), stacktest.Dev(t)
	admin := stack.Admin
	network := docker(t, "network", "create", "--internal", "indenture-test-"+strings.ToLower(rand.Text()))
	t.Cleanup(func() { docker(t, "network", "rm", network) })

	// The executor's only door to that network.
	door := httptest.NewUnstartedServer(proxyTo(stack.URL))
	_ = door.Listener.Close()
	door.Listener = must(net.Listen("tcp",
		docker(t, "network", "inspect", "--format", "{{(index .IPAM.Config 0).Gateway}}", network)+":0"))
	door.Start()
	t.Cleanup(func() {
		door.CloseClientConnections()
		door.Close()
	})

	stack.EnrolValidators(names...)
	containers := map[string]string{}
	for _, name := range names {
		database := pgtest.URL(t)
		sockets := must(url.Parse(database)).Query().Get("host")
		id := docker(t, "create", "--network", network, "--volume", stacktest.Binary(t)+":/indenture:ro", "--volume",
			sockets+":"+sockets,
			"--volume", stack.ValidatorKeyFile(name)+":/key.pem:ro", image, "/indenture", "serve", "validator",
			"--listen", "0.0.0.0:8425",
			"--account", name, "--key-file", "/key.pem", "--ledger-id", admin.Get("/v1/ledger").Field("id"),
			"--executor-url", door.URL, "--database-url", database, "--bundled", "processes")
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("%s:\n%s", name, docker(t, "logs", "--tail", "30", id))
			}
			docker(t, "rm", "--force", id)
		})
		containers[name] = docker(t, "start", id)
	}
	deployPolicies(t, stack)

	docker(t, "stop", containers["v4"])
	admin.Post("/v1/calls/token/transfer?wait=60s&until=irreversible", payment).Want(200)
	named := payLater(t, admin, "named", "with one of [v4]")
	docker(t, "start", containers["v4"])
	equal(t, "named", outcomeOf(t, admin, named).Field("status"), "executed")

	for _, name := range names[:2] {
		docker(t, "network", "disconnect", network, containers[name])
	}
	guarded := payLater(t, admin, "token", "can have those of [v3 v4]")
	for range 20 {
		pay(admin, "open")
	}
	equal(t, "token meanwhile", admin.Get("/v1/transactions/"+guarded).Field("status"), "pending")

	for _, name := range names[:2] {
		docker(t, "network", "connect", network, containers[name])
	}
	equal(t, "token once healed", outcomeOf(t, admin, guarded).Field("status"), "executed")
	for _, id := range containers {
		awaitSameState(t, admin, "http://"+
			docker(t, "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", id)+":8425")
	}
}

func TestValidatorsDisagreeWithAContractThatReadsItsOwnClock(t *testing.T) {
	needs.Docker(t)
	stack := stacktest.Dev(t, stacktest.WithEnv("INDENTURE_STARTUP_TIMEOUT=2m"))
	admin, members := stack.Admin, stack.AddValidators(names...)
	stack.Deploy("test/validators/testdata/clock", "--policy", "majority")
	call := func(contract, action string) *stacktest.Response {
		return outcomeOf(t, admin, admin.Call(contract, action, `{}`).Field("id"))
	}
	equal(t, "with the call's time", call("clock", "agree").Field("status"), "executed")
	for action, pattern := range map[string]string{
		"write": `^key clock/now is (\d+) on the executor but (\d+) on validator v\d$`,
		"emit": `^event 0 of action 0 \(clock.emit\) is ticked \{"at":(\d+)\} on the executor but ticked ` +
			`\{"at":(\d+)\} on validator v\d$`,
	} {
		aborted := call("clock", action)
		values := regexp.MustCompile(pattern).FindStringSubmatch(aborted.Field("error.message"))
		if aborted.Field("status") != "aborted" || aborted.Field("error.code") != "validators_disagree" ||
			values == nil || values[1] == values[2] {
			t.Errorf("%s: %s", action, aborted.Body)
		}
		equal(t, "writes", aborted.Field("writes"), "[]")
	}

	// Under the policy any the same code is taken at the executor's word, and halts no validator.
	stack.Deploy("test/validators/testdata/clock", "--name", "careless", "--policy", "any")
	equal(t, "under any", call("careless", "write").Field("status"), "executed")
	for _, member := range members {
		own := admin.At(member.URL)
		stacktest.Eventually(t, member.Name+" has the value", func() bool {
			return own.State("careless", "now") == admin.State("careless", "now")
		})
	}
	output, _ := stack.Command("verify", "--data", stack.Dir, "--execute", "--bundled", "processes").CombinedOutput()
	holds(t, string(output), "key careless/now is", "when it is run again")
}
