package locks_test

import (
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

func TestAContractReadsALockAndHoldsItThroughInlineActions(t *testing.T) {
	toggle := func(c *contract.Context) error {
		var seat locks.Lock
		_, err := c.Get(locks.Key("seat"), &seat)
		action := "set"
		if seat.State == locks.Locked {
			action = "commit"
		}
		c.Inline = []ledger.Action{
			{Contract: ledger.LocksContract, Action: action, Args: jsonx.Raw(`{"key":"seat","value":1}`)},
		}
		return err
	}
	w := newWorld(t)
	var err error
	w.in, err = interpret.New("test", locks.New(), &contract.Builtin{
		Name: "tickets", ABI: []byte(`{"abi":1,"actions":{"toggle":{}}}`),
		Actions: map[string]contract.Handler{"toggle": toggle},
	})
	if err != nil {
		t.Fatal(err)
	}
	tx := ledger.Vouch(ledger.Claims{
		Sender: "alice", Actions: []ledger.Action{{Contract: "tickets", Action: "toggle", Args: jsonx.Raw("{}")}},
	})
	w.run(&interpret.Request{Transaction: tx, Unchecked: true})
	w.play(`show seat => LOCKED null 1 tickets`)
	w.play(`alice commit {"key":"seat","value":1} => 403 not_lock_holder`)
	w.run(&interpret.Request{Transaction: tx, Unchecked: true})
	w.play(`show seat => UNLOCKED 1 null tickets`)
}
