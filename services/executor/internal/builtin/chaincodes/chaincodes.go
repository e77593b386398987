// Package chaincodes has the actions that the ledger runs in a chaincode's place, on that contract's own keys. They
// import its state, and make its private data expire.
package chaincodes

import (
	_ "embed"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/fabric"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

//go:embed abi.json
var abi []byte

// New returns the actions.
func New() *contract.Builtin {
	return &contract.Builtin{Name: contract.ChaincodeUpkeep, ABI: abi, Actions: map[string]contract.Handler{
		fabric.ImportAction:  contract.Typed(importChunk),
		fabric.DiscardAction: contract.Typed(discard),
		fabric.SupplyAction:  contract.Typed(supply),
		fabric.ExpireAction:  contract.Typed(expire),
	}}
}

func own(c *contract.Context, key string) ledger.Key {
	return ledger.Key{Contract: c.Receiver, Key: key}
}

func load(c *contract.Context) (*ledger.Contract, *fabric.Definition, error) {
	var record ledger.Contract
	var document struct {
		Fabric fabric.Definition `json:"fabric"`
	}
	_, err := c.Get(ledger.ContractKey(c.Receiver), &record)
	if err == nil {
		_, err = c.Get(ledger.ABIKey(record.ABIHash), &document)
	}
	return &record, &document.Fabric, err
}
