package proof

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
)

// ParsePublicKey reads an Ed25519 public key in base64, or as a signed-note verifier key.
func ParsePublicKey(text string) (ed25519.PublicKey, error) {
	encoded, skip := strings.TrimSpace(text), 0
	if parts := strings.SplitN(encoded, "+", 3); len(parts) == 3 && len(encoded) > base64.StdEncoding.EncodedLen(ed25519.PublicKeySize) {
		encoded, skip = parts[2], 1 // the byte that names the algorithm
	}
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) != skip+ed25519.PublicKeySize {
		return nil, fmt.Errorf("%.80q is not an Ed25519 public key: 32 bytes in base64", text)
	}
	return key[skip:], nil
}

// AddValidator reads NAME=KEY.
func (k *Keys) AddValidator(text string) error {
	name, encoded, _ := strings.Cut(text, "=")
	key, err := ParsePublicKey(encoded)
	switch {
	case err != nil || ledger.CheckName(name) != nil:
		return fmt.Errorf("%.160q is not a validator's NAME=KEY, with its public key in base64", text)
	case slices.ContainsFunc(k.Validators, func(v ledger.Validator) bool { return v.Name == name }):
		return fmt.Errorf("validator %s is given twice", name)
	}
	k.Validators = append(k.Validators, ledger.Validator{Name: name, PublicKey: key})
	return nil
}
