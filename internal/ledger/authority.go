package ledger

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
)

// MaxScopeEntries bounds one key's scope.
const MaxScopeEntries = 32

// Scope lists what a key may send, each entry as "contract" or "contract/action". A nil one allows all.
type Scope []string

// Allows reports whether an action is within the scope.
func (s Scope) Allows(contract, action string) bool {
	return s == nil || slices.ContainsFunc(s, func(entry string) bool {
		name, only, narrowed := strings.Cut(entry, "/")
		return name == contract && (!narrowed || only == action)
	})
}

// Covers reports whether the scope allows all that another does.
func (s Scope) Covers(other Scope) bool {
	return s == nil || other != nil && !slices.ContainsFunc(other, func(entry string) bool {
		contract, action, _ := strings.Cut(entry, "/")
		return !s.Allows(contract, action)
	})
}

// Check says why no key can have the scope.
func (s Scope) Check() error {
	if s != nil && (len(s) == 0 || len(s) > MaxScopeEntries) {
		return fmt.Errorf("a scope has 1 to %d entries, not %d", MaxScopeEntries, len(s))
	}
	for _, entry := range s {
		contract, action, narrowed := strings.Cut(entry, "/")
		if CheckName(contract) != nil || len(action) > MaxNameBytes || narrowed && action == "" ||
			strings.ContainsAny(action, "/*, ") || strings.ContainsFunc(action, unicode.IsControl) {
			return fmt.Errorf("%.140q is neither a contract's name nor CONTRACT/ACTION", entry)
		}
	}
	return nil
}

// Authorizes reports whether a key may send a transaction with that kind of authority. Only a public key
// signs, only the other kinds are vouched for, and a read-only key does neither. A nil key sends nothing.
func (c *Credential) Authorizes(auth Auth) bool {
	return c != nil && !c.ReadOnly && (c.PublicKey != nil) == (auth == AuthSignature)
}

// Expired reports whether it is too late to use the key.
func (c *Credential) Expired(now time.Time) bool {
	return !c.Expires.IsZero() && !now.Before(c.Expires)
}

// Limited reports whether the key has an expiry or a scope.
func (c *Credential) Limited() bool { return !c.Expires.IsZero() || c.Scope != nil }

// Covers reports whether another key is within this one's expiry and scope.
func (c *Credential) Covers(other *Credential) bool {
	return (c.Expires.IsZero() || !other.Expires.IsZero() && !other.Expires.After(c.Expires)) &&
		(other.ReadOnly || c.Scope.Covers(other.Scope))
}

// MayHoldLimitedKey spares decoding most accounts' records: it is false only if no key is limited.
func MayHoldLimitedKey(record []byte) bool {
	return bytes.Contains(record, []byte(`expires":`)) || bytes.Contains(record, []byte(`scope":`))
}

// HasLastingKey reports whether the account has a key that does not expire. If writing is set, that
// key must also be able to do all that the account can.
func (a *Account) HasLastingKey(writing bool) bool {
	return slices.ContainsFunc(a.Keys, func(key Credential) bool {
		return key.Expires.IsZero() && (!writing || !key.ReadOnly && key.Scope == nil)
	})
}

// SigningKey returns the public key of that id, or nil unless it may sign the account's transactions.
// The interpreter judges its expiry and scope.
func (a *Account) SigningKey(id string) []byte {
	if key := a.Key(id); key.Authorizes(AuthSignature) {
		return key.PublicKey
	}
	return nil
}

// IsSignedWith checks one signature. VerifySignatures is faster for many.
func (t *Transaction) IsSignedWith(key []byte) bool {
	return t.Fabric == nil && t.Algorithm() == AlgorithmOf(key) && Verify(key, t.SignedBytes(), t.Signature)
}
