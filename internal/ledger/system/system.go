// Package system spells the args and records of sys.accounts, sys.contracts and sys.groups, for
// the built-in contracts themselves and for their callers. The records that the executor reads on
// every call are in package ledger.
package system

import (
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Prefix begins the name of every built-in contract.
const Prefix = "sys."

// Warnings is the result of a change that succeeded but deserves a second look.
type Warnings struct {
	Warnings []string `json:"warnings"`
}

// Accounts makes an action of sys.accounts.
func Accounts(action string, args any) ledger.Action {
	return newAction(ledger.AccountsContract, action, args)
}

// Contracts makes an action of sys.contracts.
func Contracts(action string, args any) ledger.Action {
	return newAction(ledger.ContractsContract, action, args)
}

// Groups makes an action of sys.groups.
func Groups(action string, args any) ledger.Action {
	return newAction(ledger.GroupsContract, action, args)
}

func newAction(contract, action string, args any) ledger.Action {
	return ledger.Action{Contract: contract, Action: action, Args: jsonx.MustMarshal(args)}
}
