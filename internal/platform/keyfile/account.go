package keyfile

import (
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// ParseAccountKey is ParsePublic for a key that may also be on P-256, and may be the DER that a KMS gives.
// It returns the bytes that the ledger holds.
func ParseAccountKey(text string) ([]byte, error) {
	text = strings.TrimSpace(text)
	if block, _ := pem.Decode([]byte(text)); block != nil {
		if key := ParseDER(block.Bytes); key != nil {
			return key, nil
		}
		return nil, errors.New("the PEM block is not an Ed25519 or P-256 PUBLIC KEY")
	}
	for _, decode := range []func(string) ([]byte, error){
		hex.DecodeString, base64.RawStdEncoding.DecodeString, base64.RawURLEncoding.DecodeString,
	} {
		raw, err := decode(strings.TrimRight(text, "="))
		if err != nil {
			continue
		}
		if _, err := ledger.ParsePublicKey(raw); err == nil {
			return raw, nil
		}
		if key := ParseDER(raw); key != nil {
			return key, nil
		}
	}
	return nil, errors.New("a public key is a PEM PUBLIC KEY, or in base64 or hexadecimal the 32 bytes of an " +
		"Ed25519 key or the 65 of an uncompressed point of P-256")
}

// ParseDER reads a SubjectPublicKeyInfo as ParseAccountKey does. It returns nil for anything else.
func ParseDER(der []byte) []byte {
	parsed, _ := x509.ParsePKIXPublicKey(der)
	key, _ := ledger.PublicKeyBytes(parsed)
	return key
}

// ReadSigner reads an account's private key. That of P-256 may also be as `openssl ecparam -genkey` writes it.
func ReadSigner(path string) (crypto.Signer, error) {
	key, err := ReadKey[crypto.Signer](path)
	if err != nil {
		text, _ := textfile.Read(path)
		for block, rest := pem.Decode(text); block != nil && err != nil; block, rest = pem.Decode(rest) {
			if parsed, parseErr := x509.ParseECPrivateKey(block.Bytes); parseErr == nil {
				key, err = parsed, nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if _, err := ledger.PublicKeyBytes(key.Public()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}
