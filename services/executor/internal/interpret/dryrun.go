package interpret

import (
	"context"
	"errors"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// errOverreach ends a dry run on the whole state, before the step that mayOverreach.
var errOverreach = errors.New("the dry run could read more than its sender may")

// FinishDryRun is Finish for an attempt that leaves no trace. An admin could make itself an auditor in it, or an owner
// swap a contract's code. So one that goes on after such a change is run on what its sender sees.
func (a *Attempt) FinishDryRun(
	ctx context.Context, containers contract.Runner, sender func() (ledger.Viewer, error),
) error {
	a.watchesRights = true
	if err := a.Finish(ctx, containers); !errors.Is(err, errOverreach) {
		return err
	}
	viewer, err := sender()
	if err != nil {
		return err
	}
	a.view, a.watchesRights = contract.SeenBy(a.view, viewer), false
	a.restart()
	return a.Finish(ctx, containers)
}

// mayOverreach reports whether the current step could tell its sender of a sealed value that no contract has chosen
// to show. It comes after a change of rights, or cancels a scheduled action by a name that may be sealed.
func (a *Attempt) mayOverreach() bool {
	if a.trace().Receiver == ledger.ScheduleContract {
		return true
	}
	return !decidesRights(a.trace().Receiver) && slices.ContainsFunc(a.Receipt.Actions, func(ran ledger.Trace) bool {
		// No value is for a group that is new.
		return decidesRights(ran.Receiver) && (ran.Receiver != ledger.GroupsContract || ran.Action != "create")
	})
}

func decidesRights(name string) bool {
	return name == ledger.AccountsContract || name == ledger.ContractsContract || name == ledger.GroupsContract ||
		name == ledger.FabricContract
}
