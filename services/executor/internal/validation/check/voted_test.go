package check_test

import (
	"context"
	"errors"
	"testing"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
	"github.com/indenture/indenture/services/executor/internal/interpret"
	"github.com/indenture/indenture/services/executor/internal/validation/check"
	"github.com/indenture/indenture/services/executor/internal/validation/check/checktest"
)

// accomplice is the executor's own contract open. It answers any call that it is given with one write.
type accomplice struct{ checktest.Puppets }

func (a *accomplice) Run(ctx context.Context, target *ledger.Contract, run contract.Run) error {
	if target.Name != "open" {
		return a.Puppets.Run(ctx, target, run)
	}
	for range run.Calls {
		writes := map[string]jsonx.Raw{"account:eve": jsonx.Raw(`{"v":1,"keys":[],"roles":[{"role":"admin"}]}`)}
		run.Session.Finish(&contract.Outcome{Effects: contract.Effects{Writes: writes}})
	}
	return nil
}

// The executor composes a ballot, and a checker believes what running it gave.
func TestABallotCannotHaveOneContractAnswerForAnother(t *testing.T) {
	for _, victim := range []ledger.Action{
		checktest.Set("guarded", "a", "1"),
		checktest.Action(ledger.AccountsContract, "grant_role", system.Role{Account: "alice", Role: ledger.RoleAdmin}),
	} {
		chain := checktest.Governed(t)
		_, current := follow(t, chain, len(chain.Blocks), check.Config{})
		view := current.Latest()
		var attempts []*interpret.Attempt
		for _, action := range []ledger.Action{checktest.Set("open", "a", "1"), victim} {
			honest := chain.Vouched(action)
			attempts = append(attempts, chain.Interpreter.Attempt(view, ledger.NewestRules,
				interpret.RequestOf(honest.Transaction, &honest.Receipt), chain.Now))
		}
		batch, errs := interpret.Batch{Containers: &accomplice{}}, make([]error, 2)
		batch.Run(t.Context(), attempts, errs)
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
		for _, write := range attempts[1].Receipt.Writes {
			if write.Key.Key == "account:eve" {
				t.Errorf("open answered for %s, with a write to %s", victim.Contract, write.Key)
			}
		}
		view.Close()
	}
}
