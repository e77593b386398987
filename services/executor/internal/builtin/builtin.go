// Package builtin lists the contracts that run in the executor's own process.
package builtin

import (
	"github.com/indenture/indenture/services/executor/internal/builtin/accounts"
	"github.com/indenture/indenture/services/executor/internal/builtin/chaincodes"
	"github.com/indenture/indenture/services/executor/internal/builtin/contracts"
	"github.com/indenture/indenture/services/executor/internal/builtin/erasures"
	"github.com/indenture/indenture/services/executor/internal/builtin/groups"
	"github.com/indenture/indenture/services/executor/internal/builtin/locks"
	"github.com/indenture/indenture/services/executor/internal/builtin/msps"
	"github.com/indenture/indenture/services/executor/internal/builtin/proposals"
	"github.com/indenture/indenture/services/executor/internal/builtin/schedules"
	"github.com/indenture/indenture/services/executor/internal/builtin/upkeep"
	"github.com/indenture/indenture/services/executor/internal/interpret"
)

// Interpreter returns the interpreter of a ledger, with all of them.
func Interpreter(ledgerID string) (*interpret.Interpreter, error) {
	return interpret.New(ledgerID, accounts.New(), contracts.New(), groups.New(), locks.New(), schedules.New(),
		upkeep.New(), erasures.New(), proposals.New(), chaincodes.New(), msps.New())
}
