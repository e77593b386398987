package checktest

import (
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// Busy returns an honest ledger that holds every kind of transaction.
func Busy(t testing.TB) *Chain {
	c := Governed(t)
	with := func(effects contract.Effects) Script { return Script{Effects: effects} }
	expect := func(status ledger.Status, call *Call) {
		t.Helper()
		c.Add(call)
		if call.Receipt.Status != status {
			t.Fatalf("%s, not %s: %v", call.Receipt.Status, status, call.Receipt.Error)
		}
	}
	lock := map[string]string{"key": "door", "value": "shut", "lease": "1h"}

	expect(ledger.StatusExecuted, c.Vouched(Set("open", "a", "1")))
	expect(ledger.StatusExecuted, c.Signed("alice", Set("open", "é/b", "9007199254740993"), Set("open", "a", "2")))
	expect(ledger.StatusExecuted, c.Signed("alice", Action("open", "look", Script{Count: "a"}),
		Set("open", "c", `"x y"`)))
	expect(ledger.StatusExecuted, c.Signed("alice", Action(ledger.LocksContract, "set", lock)))
	expect(ledger.StatusFailed, c.Signed("alice", Set("open", "d", "1"), Do("open", Script{Refuse: "no"}),
		Set("guarded", "d", "1")))
	expect(ledger.StatusFailed, c.Signed("alice",
		Do("open", with(contract.Effects{Events: []ledger.Event{{Event: "undeclared"}}}))))
	expect(ledger.StatusFailed, c.Signed("alice",
		Action(ledger.AccountsContract, "grant_role", map[string]string{"account": "alice", "role": "admin"})))
	expect(ledger.StatusAborted, c.Aborted(c.Signed("alice", Set("guarded", "e", "1"))))
	c.Seal()

	later := func(name string) contract.Scheduled {
		return contract.Scheduled{Name: name, At: c.Now.Add(time.Minute), Action: Set("open", name, "true")}
	}
	refusing := later("q")
	refusing.Action = Do("open", Script{Refuse: "no"})
	scheduled := []contract.Scheduled{later("p"), refusing, later("r:1")}
	expect(ledger.StatusExecuted,
		c.Vouched(Do("open", with(contract.Effects{Deletes: []string{"c"}, Schedule: scheduled}))))
	c.Seal()
	expect(ledger.StatusExecuted, c.Vouched(Do("open", with(contract.Effects{Cancel: []string{"r:1"}}))))
	expect(ledger.StatusExecuted, c.Due("open", "p"))
	expect(ledger.StatusFailed, c.Due("open", "q"))
	c.Seal()

	expect(ledger.StatusExecuted, c.Signed("alice", Set("guarded", "k1", "1"), Set("named", "k", "1"),
		Set("guarded", "k0", "1")))
	expect(ledger.StatusExecuted, c.Signed("alice", Do("guarded", with(contract.Effects{Deletes: []string{"k0"}}))))
	c.Seal("v2", "v3", "v4")
	expect(ledger.StatusExecuted, c.Signed("alice", Set("guarded", "k2", "2")))
	expect(ledger.StatusExecuted, c.Signed("alice",
		Do("guarded", Script{Count: "k", Copy: &ledger.Key{Contract: "open", Key: "a"}})))
	expect(ledger.StatusFailed, c.Signed("alice", Do("guarded", Script{Refuse: "no"})))
	expect(ledger.StatusFailed, c.Signed("alice", Set("open", "f", "1"), Do("guarded", Script{Refuse: "no"})))
	nested := Do("open",
		with(contract.Effects{Inline: []ledger.Action{Set("guarded", "deep", "1")}, Result: jsonx.Raw("7")}))
	expect(ledger.StatusExecuted, c.Signed("alice", Do("open", with(contract.Effects{
		Notify: []string{"guarded", "nobody"}, Inline: []ledger.Action{nested, Set("open", "g", "1")},
	}))))
	// guarded reads a value of open's that is overwritten before the transaction ends.
	expect(ledger.StatusExecuted, c.Signed("alice", Set("open", "h", "1"),
		Do("guarded", Script{Copy: &ledger.Key{Contract: "open", Key: "h"}}), Set("open", "h", "2")))
	c.Seal("v1", "v2", "v3")
	return c
}
