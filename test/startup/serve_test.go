package startup

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/needs"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestSeparateServices(t *testing.T) {
	t.Parallel()
	stack := stacktest.Services(t)
	processes := []*stacktest.Process{stack.Gateway, stack.Copier, stack.Events, stack.Registry, stack.Executor}
	feed := stack.Admin.Events("type=ApplyTrx&contract=token")
	stack.Admin.CreateToken("EUR", "5", "admin")
	if action := feed.Next().Field("actions.0.action"); action != "create" {
		t.Errorf("the feed began with %q", action)
	}

	unnamed := stack.Admin.Post("/v1/accounts", `{"name":"bob"}`).Want(201).Header.Get("X-Request-Id")
	stack.Admin.Post("/v1/accounts", `{"name":"alice"}`, "X-Request-Id", "trace-1").Want(201)
	for _, process := range []*stacktest.Process{stack.Gateway, stack.Registry, stack.Executor} {
		process.AwaitLog(`"request_id":"trace-1"`)
		if strings.Contains(process.Log(), unnamed) {
			t.Errorf("%s logged a write that its caller did not name", process.Name)
		}
	}

	for process, path := range map[*stacktest.Process]string{
		stack.Events: "/v1/subscriptions", stack.Copier: "/v1/follows", stack.Executor: "/v1/calls/token/burn",
	} {
		if id := stack.Admin.Post(path, `{}`, "X-Request-Id", "trace-"+process.Name).
			Header.Get("X-Request-Id"); id != "trace-"+process.Name {
			t.Errorf("%s answered under the id %q", path, id)
		}
		process.AwaitLog(`"request_id":"trace-` + process.Name)
		stack.Gateway.AwaitLog(`"request_id":"trace-` + process.Name)
	}

	t.Run("every specified route is served", func(t *testing.T) {
		specification, err := stacktest.Specification()
		if err != nil {
			t.Fatal(err)
		}
		stranger := stacktest.NewClient(t, stack.URL, "")
		served := func(method, path string) bool {
			code := stranger.Do(method, regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1"), nil).Field("code")
			return code != "unknown_route" && code != "method_not_allowed"
		}
		if served(http.MethodGet, "/v1/nothing") {
			t.Fatal("a route that is missing cannot be told from one that is not")
		}
		for path, item := range specification.Paths.Map() {
			for method := range item.Operations() {
				if path != "/metrics" && !served(method, path) { // separate services have it on other ports
					t.Errorf("the gateway does not serve %s %s", method, path)
				}
			}
		}
	})

	for process, path := range map[*stacktest.Process]string{
		stack.Executor: "/v1/stream?from_block=1", stack.Registry: "/v1/accounts", stack.Events: "/v1/events",
		stack.Copier: "/v1/follows",
	} {
		stacktest.NewClient(t, process.URL, "").Get(path).Want(401)
		stacktest.NewClient(t, process.URL, "not-the-token").Get(path).Want(401)
	}

	stack.Events.Stop()
	if answer := stack.Admin.Get("/readyz").Want(503); !strings.Contains(answer.Field("detail"), "events") {
		t.Errorf("readiness does not name the service that is down: %s", answer.Body)
	}
	stack.Admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`).Want(200)

	// A service that starts before its database waits for it.
	stack.Postgres.Crash()
	stack.Events.Start(t).AwaitLog("waiting for Postgres")
	stack.Admin.At(stack.Events.URL).Get("/healthz").Want(200)
	stack.Admin.At(stack.Events.URL).Get("/readyz").Want(503)
	if err := stack.Postgres.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	stack.Gateway.AwaitReady()
	stacktest.Eventually(t, "a call commits", func() bool {
		return stack.Admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`, "Idempotency-Key", "again").
			Status == http.StatusOK
	})

	t.Run("metrics follow the naming rules", func(t *testing.T) {
		for _, process := range processes {
			metrics := stacktest.NewClient(t, process.MetricsURL, "").Get("").Want(200).Body
			check := exec.Command(needs.Program(t, "promtool"), "check", "metrics")
			check.Stdin = strings.NewReader(string(metrics))
			if output, err := check.CombinedOutput(); err != nil ||
				!strings.Contains(string(metrics), `service="`+process.Name+`"`) {
				t.Errorf("%s: %v\n%s", process.Name, err, output)
			}
		}
	})

	for _, process := range processes {
		process.Stop()
		for line := range strings.Lines(process.Log()) {
			var entry struct{ Time, Level, Msg string }
			if json.Unmarshal([]byte(line), &entry) != nil || !strings.HasSuffix(entry.Time, "Z") {
				t.Errorf("%s logged a line that is not structured: %s", process.Name, line)
			}
			for _, setting := range stack.Env {
				if token, found := strings.CutPrefix(setting, "INDENTURE_SERVICE_TOKEN="); found &&
					strings.Contains(line, token) || strings.Contains(line, stack.Admin.Key) {
					t.Errorf("%s logged a secret: %s", process.Name, line)
				}
			}
		}
	}
}
