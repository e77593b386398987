package system

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
)

// SaltHeader carries a payload's Salt beside it.
const SaltHeader = "Indenture-Salt"

// Salt keeps an item's hash from giving away a payload that can be guessed. It is as secret as the
// payload, and is erased with it.
type Salt string

// NoSalt is that of an item whose hash is its payload's bare SHA-256.
const NoSalt Salt = "none"

const saltBytes = 16

// NewSalt returns a random one.
func NewSalt() Salt {
	random := make([]byte, saltBytes)
	_, _ = rand.Read(random) // documented never to fail
	return Salt(hex.EncodeToString(random))
}

// ParseSalt reads a salt as a person may have saved it.
func ParseSalt(text string) (Salt, error) {
	salt := Salt(strings.ToLower(strings.TrimSpace(text)))
	if decoded, err := hex.DecodeString(string(salt)); salt != NoSalt && (err != nil || len(decoded) != saltBytes) {
		return "", fmt.Errorf("a salt is %d hexadecimal digits, or %s", 2*saltBytes, NoSalt)
	}
	return salt, nil
}

// Hash returns what the ledger keeps of a payload: its HMAC-SHA256, with the salt's text as the key.
func (s Salt) Hash(payload []byte) ledger.Hash {
	if s == NoSalt {
		return sha256.Sum256(payload)
	}
	mac := hmac.New(sha256.New, []byte(s))
	_, _ = mac.Write(payload) // documented never to fail
	return ledger.Hash(mac.Sum(nil))
}
