// Package locks is the built-in contract sys.locks: keys that are changed in two phases, one at a
// time or many under a global id. docs/guides/two-phase-commit.md gives its rules.
package locks

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// The limits. A key must fit into the age index, and two values into one record.
const (
	MaxKeyBytes      = 480
	MaxValueBytes    = 100 << 10
	MaxChanges       = 1000
	MaxGlobalIDBytes = 256
	MaxWriters       = 100
	MaxLease         = 365 * 24 * time.Hour
)

// State says whether a key is locked.
type State string

// The states of a key.
const (
	Unlocked State = "UNLOCKED"
	Locked   State = "LOCKED"
)

// Lock is the record of one key. It exists while the key is locked or has a committed value,
// and for good once it has been reassigned.
type Lock struct {
	Version   int       `json:"v"`
	Key       string    `json:"key"`
	Value     jsonx.Raw `json:"value"`
	State     State     `json:"state"`
	LockValue jsonx.Raw `json:"lock_value"`
	// Owner decides who may lock the key.
	Owner   string   `json:"owner"`
	Writers []string `json:"writers,omitempty"`
	// ReassignedBy is the admin who chose Owner.
	ReassignedBy string `json:"reassigned_by,omitzero"`
	Tenure
}

// Tenure describes a lock for as long as it is held.
type Tenure struct {
	// Holder set the lock, and alone ends it.
	Holder    string    `json:"holder,omitzero"`
	GlobalID  string    `json:"global_id,omitzero"`
	LockedAt  time.Time `json:"locked_at,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

const (
	lockPrefix = "lock:"
	heldPrefix = "held:"
)

// Key locates a Lock.
func Key(key string) ledger.Key { return stateKey(lockPrefix + key) }

// KeyRange covers the Lock of every key with a prefix.
func KeyRange(prefix string) ledger.Range {
	return ledger.PrefixRange(ledger.LocksContract, lockPrefix+prefix)
}

// HeldRange covers the age index, oldest first. It has a Held for each key that is locked.
func HeldRange() ledger.Range { return ledger.PrefixRange(ledger.LocksContract, heldPrefix) }

// HeldBefore is the part of HeldRange that was locked before a time.
func HeldBefore(limit time.Time) ledger.Range { return HeldRange().Before(heldKey(limit, "").Key) }

// Held is an entry of the age index, which finds old locks without a scan of every key.
type Held struct {
	Key      string    `json:"key"`
	LockedAt time.Time `json:"locked_at"`
}

func heldKey(lockedAt time.Time, key string) ledger.Key {
	return stateKey(fmt.Sprintf("%s%018d:%s", heldPrefix, max(0, lockedAt.UnixMicro()), key))
}

func stateKey(key string) ledger.Key { return ledger.Key{Contract: ledger.LocksContract, Key: key} }

// Committed reports whether the key has had a commit.
func (l *Lock) Committed() bool { return !jsonx.IsNull(l.Value) }

func (l *Lock) admits(writer string) bool {
	return l.Owner == writer || slices.Contains(l.Writers, writer)
}

// checkEnd says why sender cannot commit or roll back this one key.
func (l *Lock) checkEnd(sender string, value jsonx.Raw) error {
	switch {
	case l.State != Locked:
		return notLocked(l.Key)
	case !bytes.Equal(canonical(value), canonical(l.LockValue)):
		return ledger.Refuse("DataIsInconsistent", l.Key)
	case l.Holder != sender:
		return ledger.Refuse("not_lock_holder", l.Holder, l.Key)
	case l.GlobalID != "":
		return ledger.Refuse("lock_is_prepared/end", l.Key, l.GlobalID)
	}
	return nil
}

// canonical evens out escapes and the order of members. Numbers keep their digits.
func canonical(value jsonx.Raw) jsonx.Raw {
	value = value.Clone()
	// args are valid JSON
	_ = value.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	return value
}

// CheckKey says why key cannot name a lock.
func CheckKey(key string) error {
	if key == "" {
		return ledger.Refuse("DataKeyIsNull")
	}
	if len(key) > MaxKeyBytes {
		return ledger.Refuse("invalid_args/lock_key_length", MaxKeyBytes, len(key))
	}
	if err := ledger.CheckKey(key); err != nil {
		return ledger.Refuse("invalid_args/lock_key", err)
	}
	return nil
}

func checkKeyAndValue(key string, value jsonx.Raw) error {
	if err := CheckKey(key); err != nil {
		return err
	}
	if jsonx.IsNull(value) || string(value) == `""` {
		return ledger.Refuse("DataValueIsNull", key)
	}
	if len(value) > MaxValueBytes {
		return ledger.Refuse("invalid_args/lock_value_length", MaxValueBytes, len(value))
	}
	return nil
}

// ParseLease reads a duration such as "30s". No text means no lease, which is zero.
func ParseLease(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	lease, err := time.ParseDuration(text)
	if err != nil || lease <= 0 || lease > MaxLease {
		return 0, ledger.Refuse("invalid_args/lease", int(MaxLease.Hours()))
	}
	return lease, nil
}

func notLocked(key string) error {
	return ledger.Refuse("DataIsNotLocked", key)
}
