//go:build full

package migrations

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestAMigrationOf100000RecordsSurvivesKills(t *testing.T) {
	b := newBook(t, stacktest.Services(t), 100_000)
	document, err := os.ReadFile(b.abi("scale", indexed))
	if err != nil {
		t.Fatal(err)
	}
	started := time.Now()
	b.update(true, "rehearsed: migrate scale, 100000 records", "--abi", b.abi("scale", indexed), "--migrate", "scale",
		"--rehearse")
	t.Logf("the rehearsal took %s", time.Since(started))
	b.Admin.Do(http.MethodPut, "/v1/contracts/book", map[string]any{"abi": jsonx.Raw(document), "migrate": "scale"}).
		Want(http.StatusOK)
	waiting := b.Admin.Post("/v1/calls/book/add?wait=0s", span{1, b.size}).Want(http.StatusAccepted).Field("id")
	for _, kill := range []struct {
		kind  string
		after int
	}{{"migrate", 10_000}, {"migrate", 50_000}, {"fill", 20_000}} {
		stacktest.Eventually(t, fmt.Sprint(kill), func() bool {
			records, _ := strconv.Atoi(b.progress("tasks.0.records"))
			return b.progress("tasks.0.kind") == kill.kind && records >= kill.after
		})
		b.Executor.Kill()
		b.Executor.Restart()
	}
	t.Log(b.MustRun("contract", "progress", "book", "--wait"), b.progress("finished"))
	b.want("the migrated records", b.progress("finished.0.records"), b.size)
	b.want("the indexed records", b.progress("finished.1.records"), b.size)
	called := b.Admin.Get("/v1/transactions/" + waiting + "?wait=60s").Want(http.StatusOK)
	b.want("what the waiting call saw", called.Field("result"), "[10,1000000]")
	b.wantScaled(10)
	b.wantTop(b.size, 10)
}

func TestValidatorsVoteOnEachStep(t *testing.T) {
	stack := stacktest.Dev(t)
	stack.AddValidators("v1", "v2", "v3")
	b := newBook(t, stack, 2500)
	b.want("the policy", b.Admin.Get("/v1/contracts/book").Field("policy"), "majority")
	b.update(true, "rehearsed", "--abi", b.abi("scale", indexed), "--migrate", "scale")
	b.wantScaled(10)
	b.wantTop(b.size, 10)
	b.Admin.Post("/v1/calls/book/stock?wait=60s&until=irreversible", span{1, 3}).Want(http.StatusOK)

	// Finality needs all three, and v3 sees none of the records from here on.
	b.update(true, "updated", "--abi", b.abi("scale", `,"private":true`), "--allow-breaking",
		"--sealed-validators", "v1,v2")
	b.Admin.Call("book", "stock", span{1, b.size}).Want(http.StatusOK)
	b.update(true, "rehearsed", "--abi", b.abi("again", indexed+`,"private":true`), "--migrate", "again")
	b.wantTop(b.size, 10)
	b.Admin.Post("/v1/calls/book/stock?wait=60s&until=irreversible", span{1, 3}).Want(http.StatusOK)
	b.MustRun("verify", "--execute")
}
