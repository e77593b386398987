package contracts

import (
	"bytes"
	"slices"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/abi"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/jsonx"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// defineProtocol returns the ABI that the contract is to have, or nil if it keeps its own.
func defineProtocol(c *contract.Context, record *ledger.Contract, definition system.Definition) (jsonx.Raw, error) {
	before := record.Protocol
	switch {
	case definition.Protocol == "":
	case !slices.Contains(ledger.Protocols, definition.Protocol):
		return nil, ledger.Refuse("invalid_protocol", definition.Protocol)
	case definition.Protocol == ledger.ProtocolNative:
		record.Protocol, record.SystemToken = "", ""
	default:
		record.Protocol = definition.Protocol
	}
	if err := defineSystemToken(c, record, definition.SystemToken); err != nil {
		return nil, err
	}
	fixed := system.FixedABI(record.Protocol)
	switch {
	case record.Protocol == ledger.ProtocolFabric && before != record.Protocol &&
		(definition.ABI == nil || string(definition.ABI) == "{}"):
		return abi.DefaultForChaincode(record.Name), nil
	case fixed == nil && definition.ABI == nil && before != record.Protocol:
		return nil, ledger.Refuse("invalid_protocol/no_abi")
	case fixed == nil:
		return definition.ABI, nil
	case definition.ABI != nil && string(definition.ABI) != "{}" && !bytes.Equal(definition.ABI, fixed):
		return nil, ledger.Refuse("invalid_protocol/abi", record.Protocol)
	}
	return fixed, nil
}

// defineSystemToken wants the token to exist. Otherwise anybody could create it, and pay the contract with it.
func defineSystemToken(c *contract.Context, record *ledger.Contract, symbol *string) error {
	if symbol == nil {
		return nil
	}
	record.SystemToken = *symbol
	if *symbol == "" {
		return nil
	}
	if record.Protocol != ledger.ProtocolWaves {
		return ledger.Refuse("invalid_protocol/system_token")
	}
	if found, err := c.Get(system.TokenKey(*symbol), nil); err != nil || found {
		return err
	}
	return ledger.Refuse("unknown_symbol/system_token", *symbol)
}
