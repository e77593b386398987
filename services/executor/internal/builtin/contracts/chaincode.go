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
		key, holder := fabric.NameKey(before.Channel, before.Chaincode), ""
		if _, err := c.Get(key, &holder); err != nil {
			return err
		}
		if holder == record.Name {
			c.Delete(key)
		}
	}
	if after == nil {
		return nil
	}
	return takeChaincodeName(c, record, after)
}

// takeChaincodeName lets an admin take the entry of a contract that an admin has disabled. Applications cannot choose
// another name, so a squatter would otherwise shut them out for good.
func takeChaincodeName(c *contract.Context, record *ledger.Contract, definition *fabric.Definition) error {
	key, name := fabric.NameKey(definition.Channel, definition.Chaincode), ""
	taken, err := c.Get(key, &name)
	if err != nil || name == record.Name {
		return err
	}
	if taken {
		var holder ledger.Contract
		if _, err := c.Get(ledger.ContractKey(name), &holder); err != nil {
			return err
		}
		refusal := ledger.Refuse("name_taken/chaincode", definition.Channel, definition.Chaincode, name)
		if holder.DisabledBy == "" {
			return refusal
		}
		if err := requireAdmin(c, refusal); err != nil {
			return err
		}
		if err := governIfGuarded(c, &holder); err != nil {
			return err
		}
	}
	c.Put(key, record.Name)
	return nil
}

// retakeChaincodeName keeps a chaincode disabled while another contract has its entry.
func retakeChaincodeName(c *contract.Context, record *ledger.Contract) error {
	definition, err := storedDefinition(c, record)
	if definition == nil {
		return err
	}
	return takeChaincodeName(c, record, definition)
}

// storedDefinition returns nil for a contract that is no chaincode.
func storedDefinition(c *contract.Context, record *ledger.Contract) (*fabric.Definition, error) {
	if record.Protocol != ledger.ProtocolFabric {
		return nil, nil
	}
	var document struct {
		Fabric fabric.Definition `json:"fabric"`
	}
	if _, err := c.Get(ledger.ABIKey(record.ABIHash), &document); err != nil {
		return nil, err
	}
	return &document.Fabric, nil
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
