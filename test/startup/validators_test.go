package startup

import (
	"slices"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/testkit/pgtest"
	"github.com/indenture/indenture/internal/testkit/stacktest"
)

func TestDevKeepsAndGrowsItsValidators(t *testing.T) {
	t.Parallel()
	stack := stacktest.Dev(t, stacktest.WithArgs("--database-url", pgtest.URL(t), "--validators", "1"))
	admin := stack.Admin
	stack.Dev.AwaitLog("can lose no validator")
	if policy := admin.Get("/v1/contracts/token").Field("policy"); policy != "majority" {
		t.Errorf("token has the policy %q", policy)
	}
	admin.CreateToken("EUR", "5", "admin")

	// One validator cannot become four in one transaction.
	burn := func() {
		t.Helper()
		block := admin.Call("token", "burn", `{"amount":"1","symbol":"EUR"}`).Want(200).Field("block_num")
		stacktest.Eventually(t, "enough have cosigned", func() bool {
			ledger := admin.Get("/v1/ledger")
			return ledger.Field("irreversible") == block && ledger.Field("validators.3.name") == "validator4"
		})
	}
	last := len(stack.Dev.Args) - 1
	stack.Dev.Args[last] = "4"
	stack.Dev.Restart()
	burn()
	if !strings.Contains(stack.Dev.Log(), `msg="catching up"`) {
		t.Error("the new validator's progress was not shown")
	}

	children := descendants(t, stack.Dev.Pid())
	stack.Dev.Args[last] = "0"
	stack.Dev.Kill()
	stack.Dev.Restart()
	burn()
	children = append(children, descendants(t, stack.Dev.Pid())...)
	stack.Dev.Stop()
	stacktest.Eventually(t, "no process is left", func() bool { return !slices.ContainsFunc(children, alive) })
}
