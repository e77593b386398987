package check_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// hinted is a contract whose action set writes the key k, get reads it, and idle does neither. If listsAll is
// set it says that it used all that it was sent, and otherwise it does not say.
type hinted struct{ listsAll bool }

const hintedABI = `{"abi":1,"actions":{"set":{},"get":{"reads":["k"]},"idle":{"reads":["k"]}}}`

func (h hinted) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	for _, call := range run.Calls {
		outcome := &contract.Outcome{UsedAny: !h.listsAll}
		if h.listsAll && len(run.Values) > 0 {
			outcome.Used = []string{"k"}
		}
		if call.Action == "set" {
			outcome.Writes = map[string]jsonx.Raw{"k": jsonx.Raw("1")}
		}
		if call.Action == "get" && len(run.Values) == 0 {
			if _, err := run.Session.Reader().Get(ctx, ledger.Key{Contract: target.Name, Key: "k"}); err != nil {
				return err
			}
		}
		run.Session.Finish(outcome)
	}
	return nil
}

func TestAVerdictOnATimeDoesNotDependOnWhatWasPrefetched(t *testing.T) {
	for _, containers := range []hinted{{listsAll: true}, {listsAll: false}} {
		for _, action := range []string{"get", "idle"} {
			t.Run(fmt.Sprintf("%s, %+v", action, containers), func(t *testing.T) {
				chain := checktest.New(t)
				chain.Containers = containers
				chain.Commit(chain.Signed("admin", checktest.Action(ledger.ContractsContract, "create",
					system.CreateContract{Name: "hinted", Definition: system.Definition{
						Image: "hinted", ImageHash: "sha256:" + strings.Repeat("0", 64), ABI: jsonx.Raw(hintedABI),
						Policy: ledger.PolicyAny,
					}})))
				early := chain.Vouched(checktest.Action("hinted", action, struct{}{}))
				chain.Commit(chain.Vouched(checktest.Action("hinted", "set", struct{}{})))
				chain.Commit(early)
				err := checkLast(t, chain, check.Config{Containers: containers, RunAll: true})
				if action == "get" {
					wantFault(t, err, "when key hinted/k got the value")
				} else if err != nil {
					t.Error(err)
				}
			})
		}
	}
}
