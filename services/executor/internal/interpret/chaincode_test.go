package interpret_test

import (
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

func TestChaincodeTakesAnyFunction(t *testing.T) {
	c := withChaincode(t)
	for _, function := range []string{"Desk:Whoami", "init"} {
		call := c.Signed("alice", checktest.Action("a", function, []string{"get k:x", "put k:x 1", "event e"}))
		receipt := commitChaincode(t, c, call, "")
		if event := fabric.EventOf(receipt.Actions[0].Events[0]); event.Name != "e" || receipt.IsSealed() {
			t.Errorf("%s: %s", function, receipt.Append(nil))
		}
	}
	large := commitChaincode(t, c, c.Signed("alice", orders("a", "get k:x", "large")), "")
	if got := payloadOf(t, large); !strings.HasPrefix(got, "<1> xx") || len(got) <= ledger.MaxValueBytes {
		t.Errorf("got %.20q, of %d bytes", got, len(got))
	}
	refused := commitChaincode(t, c, c.Signed("alice", orders("a", "put k:x 2", "refuse")), fabric.CodeError)
	if len(refused.Writes) > 0 || refused.Error.Message != "as asked" {
		t.Errorf("got %s", refused.Append(nil))
	}
	commitChaincode(t, c, c.Signed("alice", checktest.Action("a", "two words", []string{})), "unknown_action")
	commitChaincode(t, c, c.Signed("alice", checktest.Action("a", "do", []int{1})), "invalid_args")
	commitChaincode(t, c, c.Signed("alice", orders("a", "large", "large", "large", "large", "large")), "limit_exceeded")
	wantAudited(t, c)
}

func TestOnlyChaincodeHasLongKeys(t *testing.T) {
	c := withChaincode(t)
	key := strings.Repeat("k", ledger.MaxChaincodeKeyBytes)
	commitChaincode(t, c, c.Signed("alice", orders("a", "add "+key)), "")
	commitChaincode(t, c, c.Signed("alice", orders("a", "get k"+key)), "invalid_key")
	commitChaincode(t, c, c.Signed("alice", orders("a", "put k"+key+" 1")), "invalid_key")
	wantAudited(t, c)
	c.Containers = &checktest.Puppets{}
	commitChaincode(t, c, c.Signed("alice", checktest.Set("open", key[:ledger.MaxKeyBytes+1], "1")), "invalid_key")
}

func TestEachCallOfATransactionHasItsOwnID(t *testing.T) {
	c := withChaincode(t)
	receipt := commitChaincode(t, c, c.Signed("alice", orders("a", "who"), orders("a", "who")), "")
	first, second := string(receipt.Actions[0].Result), string(receipt.Actions[1].Result)
	if id, _ := fabric.Stamp(receipt); !strings.Contains(first, id) || strings.Contains(second, id) {
		t.Errorf("transaction %s was shown as %s and %s", id, first, second)
	}
}

func TestEachImageIsInitializedOnce(t *testing.T) {
	c := withChaincode(t)
	definition := fabric.Definition{Channel: "main", Chaincode: "i", InitRequired: true}
	initialize := func(name string) ledger.Action {
		return fabric.Input{Args: [][]byte{[]byte("do"), []byte("where")}, Init: true}.Action(name)
	}
	commitChaincode(t, c, c.Signed("alice", initialize("a")), "init_not_required")
	deploy := deployChaincode("i", ledger.PolicyAny, definition, "do", "where")
	created := commitChaincode(t, c, c.Signed("admin", deploy), "")
	if got := string(created.Actions[1].Result); got != `"main/true/"` {
		t.Errorf("the constructor was shown %s", got)
	}
	commitChaincode(t, c, c.Signed("alice", initialize("i")), "already_initialized")
	if got := payloadOf(t, commitChaincode(t, c, c.Signed("alice", orders("i", "where")), "")); got != "main/false/" {
		t.Errorf("a later call was shown %s", got)
	}

	commitChaincode(t, c, c.Signed("admin", system.Contracts("update", system.UpdateContract{
		Name: "i", Definition: system.Definition{ImageHash: "sha256:" + strings.Repeat("1", 64)},
	})), "")
	commitChaincode(t, c, c.Signed("alice", orders("i")), "not_initialized")
	nested := commitChaincode(t, c, c.Signed("alice", orders("a", "call i where")), "")
	if got := payloadOf(t, nested); got != "chaincode i cannot be called: not_initialized" {
		t.Errorf("a caller was told %q", got)
	}
	commitChaincode(t, c, c.Signed("alice", initialize("i")), "")
	commitChaincode(t, c, c.Signed("alice", orders("i")), "")
	wantAudited(t, c)
}

func TestTransientDataIsSealedAndWritesAreNot(t *testing.T) {
	c := withChaincode(t)
	commitChaincode(t, c, c.Signed("alice", orders("a", "put k:x 1")), "")
	call := func(args string) *checktest.Call {
		return c.Signed("alice", ledger.Action{Contract: "a", Action: "do", Args: jsonx.Raw(args)})
	}
	receipt := commitChaincode(t, c, call(`{"args":["where","put k:x 2","event e"],"transient":{"t":"canary"}}`), "")
	outside := ledger.Viewer{}.View(receipt)
	if len(outside.Writes) != 1 || len(outside.Actions[0].Events) != 1 || outside.Result != nil {
		t.Errorf("an outsider sees %s", outside.AppendOpen(nil))
	}
	if got := payloadOf(t, ledger.Viewer{Names: []string{"alice"}}.View(receipt)); got != "main/false/canary" {
		t.Errorf("its sender sees %q", got)
	}
	commitChaincode(t, c, call(`{"args":["refuse"],"transient":{"t":"canary"}}`), fabric.CodeError)
	commitChaincode(t, c, call(`{"args":[],"transeint":{"t":"canary"}}`), "invalid_args")
	for _, block := range c.Blocks[len(c.Blocks)-3:] {
		if entry := block.Entries[0]; entry.Body != "" || strings.Contains(string(entry.Receipt), "canary") {
			t.Errorf("block %d shows it: %s", block.Num, entry.Receipt)
		}
	}
	wantAudited(t, c)
}
