package fabric

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/indenture/indenture/internal/ledger"
)

// A chaincode's keys are escaped and put under a prefix, so that none can be one of the adapter's own.
const (
	// StatePrefix begins the keys of the world state.
	StatePrefix = "k:"
	// InitializedKey holds the hash of the image whose Init has run.
	InitializedKey = "initialized"
)

// The ledger's keys cannot hold NUL, and composite keys do. This escape keeps byte order and valid UTF-8.
var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

// StoredKey returns the ledger's key for a chaincode's key under a prefix. It refuses, with a *ledger.Error, a key
// that the ledger cannot hold.
func StoredKey(prefix, key string) (string, error) {
	stored := prefix + escaper.Replace(key)
	switch {
	case len(stored) > ledger.MaxChaincodeKeyBytes:
		size, limit := len(stored)-len(prefix), ledger.MaxChaincodeKeyBytes-len(prefix)
		return "", ledger.Refuse("limit_exceeded/chaincode_key", size, limit)
	case !utf8.ValidString(key):
		return "", ledger.Refuse("invalid_key", fmt.Errorf("a key must be valid UTF-8, and %.80q is not", key))
	}
	return stored, nil
}

// KeyOf undoes StoredKey.
func KeyOf(prefix, stored string) string {
	return unescaper.Replace(strings.TrimPrefix(stored, prefix))
}

// StoredRange covers a chaincode's keys from start up to, but without, end. An empty end has no bound. The bounds may
// have any length.
func StoredRange(contract, prefix, start, end string) ledger.Range {
	keys := ledger.PrefixRange(contract, prefix)
	keys.Start = storedBound(prefix, start)
	if end != "" {
		keys.End = storedBound(prefix, end)
	}
	return keys
}

// storedBound cuts a bound before the first character that no key has room for. Any character that fits there is
// shorter, and so sorts before it, as it does before the byte 0xff. Every key is thus on the same side as before.
func storedBound(prefix, bound string) string {
	stored := prefix + escaper.Replace(strings.ToValidUTF8(bound, string(utf8.MaxRune)))
	if len(stored) <= ledger.MaxChaincodeKeyBytes {
		return stored
	}
	return ledger.Clip(stored, ledger.MaxChaincodeKeyBytes) + "\xff"
}

// NameKey locates the name of the contract that is a channel's chaincode, as a JSON string.
func NameKey(channel, chaincode string) ledger.Key {
	return ledger.Key{Contract: ledger.ContractsContract, Key: NamePrefix(channel) + chaincode}
}

// NamePrefix begins the NameKey of each of a channel's chaincodes.
func NamePrefix(channel string) string { return "chaincode:" + channel + ":" }
