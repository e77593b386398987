package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/engine"
)

func TestCallsWaitOutAMigrationInTheirOrderWhileOthersGoOn(t *testing.T) {
	r, h := newRig(t), newHalt()
	r.scripts.Store(int64(0), contract.Handler(func(c *contract.Context) error {
		h.pass(c)
		c.Put(key("n"), 100)
		c.Return(struct{}{})
		return nil
	}))
	r.want(r.send(system.Contracts("update", system.UpdateContract{
		Name: "a", Migrate: "migrate", AllowBreaking: true,
		Definition: system.Definition{ABI: jsonx.Raw(`{"abi":1,"actions":{"do":{},"migrate":{"migration":true}}}`)},
	})), ledger.StatusExecuted)
	r.await("the first step", h.reached)

	add := r.do("a", func(c *contract.Context) error {
		c.Put(key("n"), get(c, "n")+1)
		c.Return(get(c, "n"))
		return nil
	})
	look := r.do("b", func(c *contract.Context) error {
		values, err := c.Reader.Get(c.Ctx, key("n"))
		if err == nil {
			c.Result = values[0]
		}
		return err
	})
	jobs := []*engine.Job{r.send(add), r.send(add), r.send(look)}
	r.want(r.send(r.do("b", func(*contract.Context) error { return nil })), ledger.StatusExecuted)
	isUnderWay := func(job *engine.Job) bool { return r.Describe(job).Reason != "awaiting_upgrade" }
	for deadline := time.Now().Add(patience); slices.ContainsFunc(jobs, isUnderWay); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the calls do not wait: %+v", r.ListPending("", 0, 10))
		}
	}
	close(h.released)
	got := make([]int, len(jobs))
	for i, job := range jobs {
		got[i] = result(r.want(job, ledger.StatusExecuted))
	}
	if got[0] != 101 || got[1] != 102 || got[2] < 100 {
		t.Errorf("the calls saw %v", got)
	}
}
