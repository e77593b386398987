package executor_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// TestExecutorAndReplicaServeEachGroupOfRoutes checks how the two are wired to their routes. The tests of the
// whole system check what the routes do.
func TestExecutorAndReplicaServeEachGroupOfRoutes(t *testing.T) {
	source := checktest.New(t)
	source.Commit(source.Signed("admin", checktest.Deploy("shop", ledger.PolicyAny)))
	keys := t.TempDir()
	must(t, keyfile.WriteKey(filepath.Join(keys, "executor.pem"), checktest.Key("executor")))
	must(t, os.WriteFile(filepath.Join(keys, "admin.key"), []byte(checktest.AdminAPIKey), 0o600))
	stack := stacktest.Empty(t, stacktest.WithEnv("INDENTURE_SERVICE_TOKEN="+strings.Repeat("t", 64)))
	executor := stack.Serve("executor", "--database-url", stored(t, source), "--keys-dir", keys)
	executor.AwaitReady()
	admin := stacktest.NewClient(t, executor.URL, checktest.AdminAPIKey)
	id := admin.Post("/v1/locks/seat/set", `{"value":"taken"}`).Want(http.StatusOK).Field("id")
	replica := stack.Serve("validator", "--database-url", pgtest.URL(t), "--executor-url", executor.URL)
	replica.AwaitReady()

	// Each answer is a status, and for a refusal its code.
	for _, route := range []struct{ request, body, onExecutor, onReplica string }{
		{"GET /v1/checkpoint", "", "200", "200"},
		{"GET /v1/consistency?from=1", "", "200", "200"},
		{"GET /v1/transactions/" + id + "/proof", "", "200", "200"},
		{"GET /v1/locks?older_than=0s", "", "200", "200"},
		{"GET /v1/locks/seat", "", "200", "200"},
		{"GET /v1/locks/", "", "400 DataKeyIsNull", "400 DataKeyIsNull"},
		{"POST /v1/locks//set", "{}", "400 DataKeyIsNull", "400 DataKeyIsNull"},
		{"POST /v1/locks/other/set", `{"value":"taken"}`, "200", "403 replica"},
		{"GET /v1/coordinations", "", "200", "403 replica"},
		{"GET /v1/participants", "", "200", "403 replica"},
		{"GET /v1/logs/shop?tail=5", "", "200", "404 unknown_route"},
		{"GET /v1/logs/shop?tail=-1", "", "400 invalid_request", "404 unknown_route"},
		{"GET /v1/logs/shop?follow=maybe", "", "400 invalid_request", "404 unknown_route"},
		{"GET /v1/logs/nobody", "", "404 unknown_contract", "404 unknown_route"},
		{"POST /v1/debug/shop", "", "403 debugging_disabled", "404 unknown_route"},
		{"DELETE /v1/debug/shop", "", "403 debugging_disabled", "404 unknown_route"},
		{"POST /v1/replays", `{"transaction":"` + id + `"}`, "200", "404 unknown_route"},
	} {
		method, path, _ := strings.Cut(route.request, " ")
		ask := func(client *stacktest.Client) string {
			answer := client.Do(method, path, route.body)
			if answer.Status == http.StatusOK {
				return "200"
			}
			return fmt.Sprint(answer.Status, " ", answer.Field("code"))
		}
		if got := ask(admin); got != route.onExecutor {
			t.Errorf("%s on the executor: got %s, want %s", route.request, got, route.onExecutor)
		}
		if got := ask(admin.At(replica.URL)); got != route.onReplica {
			t.Errorf("%s on a replica: got %s, want %s", route.request, got, route.onReplica)
		}
		if got := ask(stacktest.NewClient(t, executor.URL, "")); got != "401 unauthenticated" {
			t.Errorf("%s with no key: got %s", route.request, got)
		}
	}
	lines := string(admin.Post("/v1/replays", `{"transaction":"`+id+`"}`).Body)
	if !strings.Contains(lines, `{"summary":`) || !strings.Contains(lines, `"replayed":1,"differing":0`) {
		t.Errorf("a replay answered %s", lines)
	}
}
