package abi

// A chaincode's ABI is open: any function may be called, and its actions only describe some of them.

import (
	"errors"
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// AnyFunction stands for every action of a chaincode. The form of its args is for fabric.ParseInput to check.
var AnyFunction = &Action{}

// Fabric returns the chaincode's definition, or nil if the contract is no chaincode.
func (a *ABI) Fabric() *fabric.Definition { return a.fabric }

// DefaultForChaincode is the ABI of a chaincode that is given none.
func DefaultForChaincode(contract string) jsonx.Raw {
	return jsonx.MustMarshal(map[string]any{
		"abi": Version, "fabric": fabric.Definition{Channel: fabric.DefaultChannel, Chaincode: contract},
	})
}

func (d *document) checkActionName(name string) error {
	switch {
	case d.Fabric == nil:
		return checkEntryName(name)
	case !fabric.IsActionName(name):
		return errors.New("a name is a letter followed by at most 63 letters, digits and _ . : -; " +
			`"sys." begins none`)
	}
	return nil
}

// parseFabric refuses the members that would have no effect on chaincode.
func (a *ABI) parseFabric(source *document) error {
	switch {
	case source.Fabric == nil:
		return nil
	case len(a.events)+len(a.Notifications) > 0:
		return errors.New("chaincode has no events or notifications to declare")
	case a.confidential:
		return errors.New("chaincode takes no mark private; it keeps secrets in transient data and private collections")
	}
	for _, name := range a.ActionNames() {
		if action := a.actions[name]; action.Migration || len(action.reads)+len(action.writes) > 0 {
			return fmt.Errorf("action %s: a function is no migration, and has no reads or writes", quote(name))
		}
	}
	// Any chaincode may be sent transient data, or use its organisations' implicit collections.
	a.fabric, a.confidential = source.Fabric, true
	return a.fabric.Check()
}

func checkChaincodeEvent(name string, args jsonx.Raw) error {
	if fabric.EventOf(ledger.Event{Event: name, Args: args}) == nil {
		return fmt.Errorf("chaincode's only event is %s, with a name and a payload", fabric.EventName)
	}
	return nil
}

// chaincodeBreaks names what applications and other chaincode can no longer rely on.
func chaincodeBreaks(before, after *fabric.Definition) []string {
	switch {
	case before == nil && after == nil:
		return nil
	case before == nil:
		return []string{"the contract becomes chaincode"}
	case after == nil || after.Channel != before.Channel || after.Chaincode != before.Chaincode:
		return []string{"it is no longer the chaincode " + before.Chaincode + " on the channel " + before.Channel}
	}
	return nil
}
