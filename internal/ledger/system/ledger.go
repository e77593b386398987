package system

import (
	"crypto/ed25519"

	"github.com/indenture/indenture/internal/ledger"
)

// ReplaceExecutorKey holds the args of sys.accounts's replace_executor_key.
type ReplaceExecutorKey struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
	Handover  []byte            `json:"handover"`
}

// Upgrade holds the args of sys.ledger's upgrade.
type Upgrade struct {
	Rules ledger.Rules `json:"rules"`
}

// CancelSchedule holds the args of sys.schedule's cancel.
type CancelSchedule struct {
	Contract string `json:"contract"`
	Name     string `json:"name"`
}

// Ledger makes an action of sys.ledger.
func Ledger(action string, args any) ledger.Action {
	return newAction(ledger.LedgerContract, action, args)
}

// Schedule makes an action of sys.schedule.
func Schedule(action string, args any) ledger.Action {
	return newAction(ledger.ScheduleContract, action, args)
}
