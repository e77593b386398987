package check_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func handOver(c *checktest.Chain, from, to string) ledger.Action {
	next := ledger.HandOver(c.ID, 1, checktest.Key(from), keyfile.Public(checktest.Key(to)))
	return system.Accounts("replace_executor_key",
		system.ReplaceExecutorKey{PublicKey: next.PublicKey, Handover: next.Handover})
}

func TestReplacingTheExecutorsKeyTakesTheOldKeyAnAdminAndAQuorum(t *testing.T) {
	c := checktest.Governed(t)
	for code, call := range map[string]*checktest.Call{
		"invalid_handover":    c.Signed("admin", handOver(c, "admin", "next")),
		"missing_role":        c.Signed("alice", handOver(c, "executor", "next")),
		"signature_required":  c.Vouched(handOver(c, "executor", "next")),
		"executor_key_in_use": c.Signed("admin", handOver(c, "executor", "v1")),
	} {
		if call.Receipt.Error == nil || call.Receipt.Error.Code != code {
			t.Errorf("got %v, not %s", call.Receipt.Error, code)
		}
	}
	c.Commit(c.Signed("admin", handOver(c, "executor", "next")), "v1", "v2")
	wantFault(t, checkLast(t, c, check.Config{}), "no quorum")
}

func TestOnlyTheNewKeySignsTheBlocksAfterTheChange(t *testing.T) {
	c := checktest.Governed(t)
	c.Commit(c.Signed("admin", handOver(c, "executor", "next")), checktest.Validators...)
	block := c.Commit(c.Signed("alice", checktest.Set("open", "a", "1")))
	wantFault(t, checkLast(t, c, check.Config{}), "checkpoint")
	block.Checkpoint = block.Header.Checkpoint().Sign(checktest.Key("next"))
	if keys := c.Open(len(c.Blocks)).Tip().ExecutorKeys; len(keys) != 2 || keys[1].FromBlock != block.Num {
		t.Errorf("a chain that is opened again has the keys %+v", keys)
	}
}
