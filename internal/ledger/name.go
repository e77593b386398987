package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// The built-in contracts, and the account that the ledger itself acts as.
const (
	SystemAccount     = "sys"
	AccountsContract  = "sys.accounts"
	ContractsContract = "sys.contracts"
	GroupsContract    = "sys.groups"
	LocksContract     = "sys.locks"
	ScheduleContract  = "sys.schedule"
	LedgerContract    = "sys.ledger"
	ProposalsContract = "sys.proposals"
	FabricContract    = "sys.fabric"
	// IndexContract holds the entries of collections' indexes. It has no actions, and no contract can read it.
	IndexContract = "sys.index"
)

// ConstructorAction runs once, when its contract is created. Nobody can call it.
const ConstructorAction = "init"

// IsSystemName reports whether name is kept for the ledger's own use.
func IsSystemName(name string) bool { return name == SystemAccount || strings.HasPrefix(name, "sys.") }

// CheckName says why name cannot name an account, a contract or a group.
func CheckName(name string) error {
	if name == "" || len(name) > MaxNameBytes {
		return fmt.Errorf("a name has 1 to %d characters, not %d", MaxNameBytes, len(name))
	}
	for i, c := range name {
		letterOrDigit := c >= 'a' && c <= 'z' || c >= '0' && c <= '9'
		if !letterOrDigit && (i == 0 || !strings.ContainsRune("._-", c)) {
			return fmt.Errorf("name %q holds %q: use lower-case a-z and digits, and after the first character . _ -",
				name, c)
		}
	}
	return nil
}

// Key locates one value of the state.
type Key struct {
	Contract string `json:"contract"`
	Key      string `json:"key"`
}

func (k Key) String() string { return k.Contract + "/" + k.Key }

// Compare orders keys by byte, contract first.
func (k Key) Compare(other Key) int {
	return cmp.Or(strings.Compare(k.Contract, other.Contract), strings.Compare(k.Key, other.Key))
}

// Check says why a receipt cannot write the key.
func (k Key) Check() error {
	if k.Contract == IndexContract {
		return checkKey(k.Key, MaxIndexKeyBytes)
	}
	return errors.Join(CheckName(k.Contract), CheckAnyKey(k.Key))
}

// CheckKey says why key cannot be a contract's key.
func CheckKey(key string) error { return checkKey(key, MaxKeyBytes) }

// CheckAnyKey is CheckKey for a contract that may be chaincode.
func CheckAnyKey(key string) error { return checkKey(key, MaxChaincodeKeyBytes) }

func checkKey(key string, maxBytes int) error {
	switch {
	case key == "" || len(key) > maxBytes:
		return fmt.Errorf("a key has 1 to %d bytes, not %d", maxBytes, len(key))
	case strings.IndexByte(key, 0) >= 0:
		return errors.New("a key cannot hold a NUL character")
	case !utf8.ValidString(key):
		return errors.New("a key must be valid UTF-8")
	}
	return nil
}

// Range is one contract's keys from Start up to, but without, End. An empty End has no bound.
type Range struct {
	Contract   string
	Start, End string
}

// PrefixRange covers the keys that begin with prefix.
func PrefixRange(contract, prefix string) Range {
	// UTF-8 never holds the byte 0xff, so it sorts after every continuation of the prefix.
	return Range{Contract: contract, Start: prefix, End: prefix + "\xff"}
}

// Contains reports whether key lies in the range.
func (r Range) Contains(key string) bool { return key >= r.Start && (r.End == "" || key < r.End) }

// After narrows the range to the keys that sort after key. An empty key changes nothing.
func (r Range) After(key string) Range {
	if key != "" {
		r.Start = max(r.Start, key+"\x00")
	}
	return r
}

// Before narrows the range to the keys that sort before key. An empty key changes nothing.
func (r Range) Before(key string) Range {
	if key != "" && (r.End == "" || key < r.End) {
		r.End = key
	}
	return r
}
