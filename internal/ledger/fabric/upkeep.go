package fabric

import (
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Every chaincode has these actions, which the ledger runs in its place.
const (
	ImportAction  = "sys.import"
	DiscardAction = "sys.discard"
	SupplyAction  = "sys.supply"
	ExpireAction  = "sys.expire"
)

// IsUpkeep reports whether an action's name is kept for the ledger.
func IsUpkeep(action string) bool { return strings.HasPrefix(action, "sys.") }

// Upkeep makes one of those actions.
func Upkeep(contract, action string, args any) ledger.Action {
	return ledger.Action{Contract: contract, Action: action, Args: jsonx.MustMarshal(args)}
}

// Expiry is the args of ExpireAction.
type Expiry struct {
	// EndsPeriod is not set where the action only goes on with what is due.
	EndsPeriod bool `json:"ends_period,omitzero"`
}

// Supply is the args of SupplyAction.
type Supply struct {
	Values []PrivateValue `json:"values"`
}

// PrivateValue is one of which an import has brought only the hash.
type PrivateValue struct {
	Collection string `json:"collection"`
	Key        string `json:"key"`
	Value      Bytes  `json:"value"`
}
