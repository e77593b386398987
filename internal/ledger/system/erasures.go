package system

import (
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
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

// AffectedWithoutRunning names the contracts whose policies decide on a sealed transaction, though they need not run in
// it: the one whose scheduled action it uses up, and those for which it opens an erasure.
func AffectedWithoutRunning(receipt *ledger.Receipt) (names []string) {
	if receipt.Auth == ledger.AuthSchedule {
		names = append(names, receipt.Sender)
	}
	for _, write := range receipt.Writes {
		var erasure Erasure
		if write.Contract == ledger.ErasureContract && jsonx.Unmarshal(write.Value, &erasure) == nil &&
			erasure.Contract != "" {
			names = append(names, erasure.Contract)
		}
	}
	return names
}

// Erasures makes an action of sys.erasure.
func Erasures(action string, args any) ledger.Action {
	return newAction(ledger.ErasureContract, action, args)
}
