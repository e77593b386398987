// Package ledger defines what is hashed, signed and stored: transactions, receipts, blocks, the
// Merkle log and the records of the built-in contracts. It does no I/O. docs/reference/formats.md describes
// the same bytes for readers in other languages.
package ledger

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// FormatVersion is written into all that this package encodes, but for receipts, which hold their Rules.
const FormatVersion = 1

// Hash is a SHA-256 digest, written in hexadecimal.
type Hash [sha256.Size]byte

// ParseHash reads 64 hexadecimal digits in either letter case.
func ParseHash(text string) (Hash, error) {
	var hash Hash
	err := hash.UnmarshalText([]byte(text))
	return hash, err
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return fmt.Errorf("a hash has %d hexadecimal digits, not %d", hex.EncodedLen(len(h)), len(text))
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// ID names a ledger after its executor's key, so that knowing the id is enough to check the key.
func ID(executor ed25519.PublicKey) string {
	sum := sha256.Sum256(append([]byte("indenture/ledger/v1\n"), executor...))
	return hex.EncodeToString(sum[:16])
}
