package system

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// MaxPurgeTransactions bounds the transactions that one purge names.
const MaxPurgeTransactions = 200

// ErasureRequest holds the args of "request", which are sealed. It has either a Key or a Transaction.
type ErasureRequest struct {
	// Contract may be left out by a contract that means itself.
	Contract    string      `json:"contract,omitzero"`
	Key         string      `json:"key,omitzero"`
	Transaction ledger.Hash `json:"transaction,omitzero"`
}

// Erasure is the public record of a request. It does not say what is erased.
type Erasure struct {
	Version   int         `json:"v"`
	ID        ledger.Hash `json:"id"`
	Contract  string      `json:"contract"`
	Requester string      `json:"requester"`
	Time      time.Time   `json:"time"`
	// Transaction holds the request, as its action at Place.
	Transaction ledger.Hash `json:"transaction"`
	Place       int         `json:"place"`
	// Purged counts the transactions that have lost parts so far.
	Purged int  `json:"purged"`
	Done   bool `json:"done"`
}

// ErasureKey locates an Erasure.
func ErasureKey(id ledger.Hash) ledger.Key {
	return ledger.Key{Contract: ledger.ErasureContract, Key: "erasure:" + id.String()}
}

const openErasurePrefix = "open:"

// OpenErasures holds an OpenErasureKey for each erasure that is not done.
var OpenErasures = ledger.PrefixRange(ledger.ErasureContract, openErasurePrefix)

// OpenErasureKey has the id as its value.
func OpenErasureKey(id ledger.Hash) ledger.Key {
	return ledger.Key{Contract: ledger.ErasureContract, Key: openErasurePrefix + id.String()}
}

// Erasures makes an action of sys.erasure.
func Erasures(action string, args any) ledger.Action {
	return newAction(ledger.ErasureContract, action, args)
}
