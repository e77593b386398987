package interpret

// The ledger runs a few actions in a chaincode's place. For those the contract is a built-in one that has the
// chaincode's keys, policy and indexes.

import "github.com/indenture/indenture/internal/ledger/fabric"

// addUpkeep gives a contract that has just been parsed its second form, if it is a chaincode.
func (in *Interpreter) addUpkeep(c *loaded) {
	actions := in.upkeep
	if actions == nil || !c.isChaincode() {
		return
	}
	record := *c.Contract
	record.Importing = false // its own actions go on during an import
	c.upkeep = &loaded{Contract: &record, abi: actions.abi, builtin: actions.builtin, asCollectors: c.asCollectors}
}

// running returns the form of the contract that runs an action.
func (c *loaded) running(action string) *loaded {
	if c.upkeep != nil && fabric.IsUpkeep(action) {
		return c.upkeep
	}
	return c
}
