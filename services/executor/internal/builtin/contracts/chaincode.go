package contracts

import (
	"errors"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// defineChaincode keeps the table from channel and chaincode to contract. A contract has at most one entry, so
// taking one costs as much as taking a contract's name. Either definition is nil for what is no chaincode.
func defineChaincode(c *contract.Context, record *ledger.Contract, before, after *fabric.Definition) error {
	if (record.Protocol == ledger.ProtocolFabric) != (after != nil) {
		return ledger.Refuse("invalid_protocol/chaincode")
	}
	if before != nil && after != nil {
		if err := before.CheckSuccessor(after); err != nil {
			return ledger.Refuse("invalid_abi", err)
		}
	}
	if before != nil && after != nil && before.Channel == after.Channel && before.Chaincode == after.Chaincode {
		return nil
	}
	if before != nil {
		c.Delete(fabric.NameKey(before.Channel, before.Chaincode))
	}
	if after == nil {
		return nil
	}
	key, holder := fabric.NameKey(after.Channel, after.Chaincode), ""
	taken, err := c.Get(key, &holder)
	if taken {
		return ledger.Refuse("name_taken/chaincode", after.Channel, after.Chaincode, holder)
	}
	c.Put(key, record.Name)
	return err
}

// constructChaincode has a function called as the chaincode is created. That is its Init, if it requires one.
func constructChaincode(c *contract.Context, definition *fabric.Definition, args system.CreateContract) error {
	var list []fabric.Bytes
	if jsonx.Unmarshal(args.Init, &list) != nil {
		return ledger.Refuse("invalid_args/constructor",
			errors.New(`chaincode takes an array of strings that begins with the function, such as ["InitLedger"]`))
	}
	input := fabric.Input{Init: definition.InitRequired}
	for _, arg := range list {
		input.Args = append(input.Args, arg)
	}
	c.Construct = new(input.Action(args.Name))
	return nil
}
