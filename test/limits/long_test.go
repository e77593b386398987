package limits_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/testkit/stacktest"
	"github.com/indenture/indenture/internal/testkit/standin"
)

// TestALongTransactionEndsOnABusyLedger sends five actions that each take four fifths of the time-out, or
// more on a busy machine: a stand-in's calls are never timed out.
func TestALongTransactionEndsOnABusyLedger(t *testing.T) {
	t.Parallel()
	const actions, timeout = 5, 250 * time.Millisecond
	stack := stacktest.Dev(t, stacktest.WithEnv(fmt.Sprint("INDENTURE_EXECUTION_TIMEOUT=", timeout)))
	alice, bob := stack.Admin.CreateAccount("alice"), stack.Admin.CreateAccount("bob")
	calls := make(chan standin.Call, 1)
	newPuppet(t, stack).orders.Store(new(func(call standin.Call) { calls <- call }))

	send := func() (path string) {
		obey := object{"contract": "puppet", "action": "obey"}
		sent := alice.Post("/v1/transactions?wait=0s", object{"actions": slices.Repeat([]object{obey}, actions)})
		return "/v1/transactions/" + sent.Want(http.StatusAccepted).Field("id")
	}
	hot := []object{{"contract": ledger.AccountsContract, "key": ledger.DataKey("bob", "hot").Key}}
	// attempt answers five calls that read a key of bob's. The ledger does other work during the fourth.
	attempt := func(meanwhile func()) {
		for i := range actions {
			select {
			case call := <-calls:
				call.Send("get", hot)
				time.Sleep(timeout * 4 / 5) // the action's work
				if i == 3 {
					meanwhile()
				}
				call.Send("success", object{})
			case <-time.After(stacktest.Patience):
				t.Fatalf("action %d is never called", i)
			}
		}
	}
	outcome := func(path string) (receipt *stacktest.Response) {
		stacktest.Eventually(t, "the transaction has ended", func() bool {
			if len(calls) > 0 {
				t.Fatal("the transaction runs again")
			}
			receipt = alice.Get(path)
			return receipt.Field("status") != "pending"
		})
		return receipt
	}
	write := func(actions ...ledger.Action) {
		bob.Post("/v1/transactions?wait=60s&brief=true", object{"actions": actions}).Want(http.StatusOK)
	}

	// More is written beside it than a batch that only waits may keep in memory.
	path := send()
	attempt(func() {
		for range 24 {
			write(listOf(15, func(key string) ledger.Action { return setData(key, text(64*kib)) })...)
		}
	})
	if receipt := outcome(path); receipt.Field("status") != "executed" {
		t.Fatalf("beside writes to other keys: %.500s", receipt.Body)
	}

	path = send()
	for stale := range 3 {
		attempt(func() {
			reason := fmt.Sprintf("others changed what it had read during %d attempts", stale)
			if pending := alice.Get(path); stale > 0 && pending.Field("detail") != reason {
				t.Errorf("it shows no reason: %s", pending.Body)
			}
			write(setData("hot", text(3+stale)))
		})
	}
	if receipt := outcome(path); receipt.Field("error.code") != "contended" ||
		!strings.Contains(receipt.Field("error.message"), "at most 250ms") {
		t.Errorf("beside writes to a key that it reads: %.500s", receipt.Body)
	}
}
