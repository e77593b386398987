package limits_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/indenture/indenture/api"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

func wantRefusal(t *testing.T, response *stacktest.Response, status int, says string) {
	t.Helper()
	if response.Status != status || !strings.Contains(string(response.Body), says) {
		t.Fatalf("got %d %s, want %d with %q", response.Status, response.Body, status, says)
	}
}

// counted returns an account's stored bytes, once every block so far is counted.
func counted(t *testing.T, admin *stacktest.Client, account string) int64 {
	t.Helper()
	head, _ := strconv.ParseInt(admin.Get("/v1/blocks?limit=1").Field("items.0.block_num"), 10, 64)
	if head == 0 {
		t.Fatal("no head block")
	}
	var quota api.Quota
	stacktest.Eventually(t, "the count", func() bool {
		admin.Get("/v1/quotas/" + account).Want(http.StatusOK).Decode(&quota)
		return quota.BlockNum >= head
	})
	return quota.UsedBytes
}

func TestQuotas(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t)
	admin := stack.Admin
	bob, eve := admin.CreateAccount("bob"), admin.CreateAccount("eve")
	store := func(c *stacktest.Client, size int, headers ...string) *stacktest.Response {
		return c.Do(http.MethodPut, "/v1/accounts/"+c.Name+"/data/k", text(size), headers...)
	}

	// A refused call's args are stored, so they count.
	stack.MustRun("quota", "set", "bob", "--stored", "200kB")
	store(bob, 100, "Idempotency-Key", "first").Want(http.StatusOK)
	wantRefusal(t, bob.Call("sys.accounts", "set_data", object{"key": "k", "value": text(100_000)}), 413, "receipt")
	used := counted(t, admin, "bob")
	if used < 200_000 || used > 260_000 || counted(t, admin, "eve") != 0 {
		t.Fatalf("bob has stored %d bytes", used)
	}
	wantRefusal(t, store(bob, 100), 403, "its quota is 200000; an admin can raise that with `indenture quota set bob")
	wantRefusal(t, bob.Post("/v1/coordinations",
		`{"participants":[{"name":"local","changes":[{"key":"k","value":1}]}]}`), 403, "quota_exceeded")
	store(bob, 100, "Idempotency-Key", "first").Want(http.StatusOK)
	store(eve, 100).Want(http.StatusOK)

	stack.Dev.Restart()
	if again := counted(t, admin, "bob"); again != used {
		t.Fatalf("after a restart bob has stored %d bytes, and before it %d", again, used)
	}
	wantRefusal(t, store(bob, 100), 403, "quota_exceeded")

	// Keys can be changed at the quota, but not without end.
	for i := range 10 {
		bob.Post("/v1/accounts/bob/keys", object{"id": fmt.Sprint("k", i)}).Want(http.StatusCreated)
	}
	wantRefusal(t, bob.Post("/v1/accounts/bob/keys", object{}), 403, "quota_exceeded")
	stack.MustRun("quota", "set", "admin", "--rate", "0", "--stored", "0")
	wantRefusal(t, store(admin, 100), 403, "quota_exceeded")
	admin.Do(http.MethodDelete, "/v1/accounts/bob/keys/k0", nil).Want(http.StatusOK)
	stack.MustRun("quota", "reset", "admin")
	stack.MustRun("quota", "reset", "bob")
	store(bob, 100).Want(http.StatusOK)

	// Setting one quota keeps the other.
	admin.Do(http.MethodPatch, "/v1/quotas/eve", object{"stored_bytes": 1 << 20}).Want(http.StatusOK)
	admin.Do(http.MethodPatch, "/v1/quotas/eve", object{"rate": 0}).Want(http.StatusOK)
	wantRefusal(t, store(eve, 100), 429, "eve may run 0 actions a second")
	wantRefusal(t, admin.Do(http.MethodPatch, "/v1/quotas/eve", object{"rate": -1}), 400, "rate")
	wantRefusal(t, admin.Do(http.MethodPatch, "/v1/quotas/eve", object{}), 400, "invalid_quota")
	wantRefusal(t, admin.Do(http.MethodPatch, "/v1/quotas/nobody", object{"rate": 1}), 404, "nobody")
	if shown := stack.MustRun("quota", "set", "eve", "--rate", "1000"); !strings.Contains(shown, " 1MiB") {
		t.Errorf("eve's quotas are\n%s", shown)
	}

	// Payloads count until they are erased.
	eve.Post("/v1/groups", object{"name": "deal"}).Want(http.StatusCreated)
	first := eve.Post("/v1/groups/deal/items", strings.Repeat("a", 600_000)).Want(http.StatusCreated)
	wantRefusal(t, eve.Post("/v1/groups/deal/items", strings.Repeat("b", 600_000)), 403, "quota_exceeded")
	eve.Do(http.MethodDelete, "/v1/groups/deal/items/"+first.Field("hash"), nil).Want(http.StatusOK)
	eve.Post("/v1/groups/deal/items", strings.Repeat("b", 600_000)).Want(http.StatusCreated)

	eve.Post("/v1/queries/token/supply", `{"symbol":"EUR"}`)
	var usage api.Usage
	if err := jsonx.Unmarshal([]byte(stack.MustRun("usage", "--json")), &usage); err != nil {
		t.Fatal(err)
	}
	figures := map[string]map[string]float64{}
	for _, row := range usage.Items {
		figures[row.Name] = row.Figures
	}
	if got := figures["eve"]; got["stored_bytes"] < 600_000 || got["refusals"] != 1 || got["queries"] != 1 ||
		got["read_seconds"] == 0 || figures["token"]["queries"] != 1 {
		t.Errorf("the usage is %v", figures)
	}
}

func TestWorkThatWasLetInEarlierStopsAtTheQuota(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t)
	admin, contract := stack.Admin, newPuppet(t, stack)
	bob := admin.CreateAccount("bob")
	setQuota := func(quota object) { admin.Do(http.MethodPatch, "/v1/quotas/bob", quota).Want(http.StatusOK) }

	// Each call stores 100 kB, and schedules the next.
	contract.orders.Store(new(func(call standin.Call) {
		call.Send("success", object{"writes": object{"k": text(100_000)}, "schedule": []object{
			{"name": "again", "at": time.Now(), "contract": "puppet", "action": "obey", "args": object{}},
		}})
	}))
	setQuota(object{"stored_bytes": 250_000})
	bob.Call("puppet", "obey", nil).Want(http.StatusOK)
	stacktest.Eventually(t, "the chain of actions is held", func() bool {
		return strings.Contains(stack.MustRun("schedule", "list", "--json"), "bob has stored")
	})
	wantRefusal(t, bob.Call("puppet", "echo", nil), 403, "quota_exceeded")
	stack.MustRun("schedule", "cancel", "puppet", "again")

	// A transaction that waits for its second attempt finds the quota lowered.
	setQuota(object{"stored_bytes": 1 << 30})
	called, lowered := make(chan struct{}), make(chan struct{})
	noteCall := sync.OnceFunc(func() { close(called) })
	contract.orders.Store(new(func(call standin.Call) {
		noteCall()
		<-lowered
		call.Send("error", object{"kind": "recoverable", "code": "busy", "message": "later"})
	}))
	id := bob.Post("/v1/calls/puppet/obey?wait=0s", object{}).Want(http.StatusAccepted).Field("id")
	<-called
	setQuota(object{"stored_bytes": 0})
	close(lowered)
	ended := bob.Get("/v1/transactions/" + id + "?wait=60s")
	if ended.Field("status") != "aborted" || ended.Field("error.code") != "quota_exceeded" {
		t.Errorf("the pending transaction ended as %s", ended.Body)
	}
}
