package system

import (
	"fmt"

	"github.com/indenture/indenture/internal/ledger"
)

// Resumption records that the ledger went on from a copy of its database. Any blocks that once
// followed AfterBlock belong to another history.
type Resumption struct {
	AfterBlock int64 `json:"after_block"`
	// LostBlock and LostID name the newest block that is known to be lost, if any is.
	LostBlock int64       `json:"lost_block,omitzero"`
	LostID    ledger.Hash `json:"lost_id,omitzero"`
}

// Resumptions is the prefix of their keys, which sort by AfterBlock.
var Resumptions = ledger.Key{Contract: ledger.LedgerContract, Key: "resumed:"}

// Key is where the record is stored.
func (r Resumption) Key() ledger.Key {
	return ledger.Key{Contract: Resumptions.Contract, Key: fmt.Sprintf("%s%016d", Resumptions.Key, r.AfterBlock)}
}

// Action makes the action that records it.
func (r Resumption) Action() ledger.Action { return Ledger("resume", r) }
