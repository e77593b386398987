package ledger

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Algorithm is a way to sign, by its name in a JWS header.
type Algorithm string

// The algorithms of accounts' keys. Validators and the ledger itself use only EdDSA.
const (
	EdDSA Algorithm = "EdDSA"
	ES256 Algorithm = "ES256"
)

const (
	p256ScalarBytes = 32
	p256KeyBytes    = 1 + 2*p256ScalarBytes
)

var errKeyKind = errors.New("a signing key is Ed25519 or ECDSA on the curve P-256")

// AlgorithmOf tells a public key's algorithm by its length. It is empty for what is no key.
func AlgorithmOf(key []byte) Algorithm {
	switch len(key) {
	case ed25519.PublicKeySize:
		return EdDSA
	case p256KeyBytes:
		return ES256
	}
	return ""
}

// PublicKeyBytes spells a key as the ledger holds it: the 32 bytes of an Ed25519 key, or the 65 of an
// uncompressed point of P-256.
func PublicKeyBytes(key crypto.PublicKey) ([]byte, error) {
	switch key := key.(type) {
	case ed25519.PublicKey:
		return key, nil
	case *ecdsa.PublicKey:
		if key.Curve == elliptic.P256() {
			return key.Bytes()
		}
	}
	return nil, errKeyKind
}

// ParsePublicKey undoes PublicKeyBytes. It refuses a point that is not on P-256.
func ParsePublicKey(key []byte) (crypto.PublicKey, error) {
	switch AlgorithmOf(key) {
	case EdDSA:
		return ed25519.PublicKey(key), nil
	case ES256:
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), key)
	}
	return nil, errKeyKind
}

// Verify checks a signature as a JWS spells it.
//
// Anybody can turn an ES256 signature (r, s) into (r, -s). Both pass, because a KMS or a browser gives either.
// That is harmless: no id, nonce or receipt depends on s.
func Verify(key, message, signature []byte) bool {
	if AlgorithmOf(key) == EdDSA {
		return voi.VerifyWithOptions(key, message, signature, signatureRule)
	}
	point, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), key)
	if err != nil || len(signature) != 2*p256ScalarBytes {
		return false
	}
	digest := sha256.Sum256(message)
	return ecdsa.Verify(point, digest[:], new(big.Int).SetBytes(signature[:p256ScalarBytes]),
		new(big.Int).SetBytes(signature[p256ScalarBytes:]))
}

// SignJWS returns the compact JWS of a payload. The key may be in a KMS or an HSM.
func SignJWS(payload []byte, key crypto.Signer) (string, error) {
	public, err := PublicKeyBytes(key.Public())
	if err != nil {
		return "", err
	}
	header, sign := signedHeader, signEdDSA
	if AlgorithmOf(public) == ES256 {
		header, sign = es256Header, signES256
	}
	signed := base64URL.AppendEncode([]byte(header+"."), payload)
	signature, err := sign(signed, key)
	if err != nil {
		return "", fmt.Errorf("signing: %w", err)
	}
	return string(signed) + "." + base64URL.EncodeToString(signature), nil
}

func signEdDSA(message []byte, key crypto.Signer) ([]byte, error) {
	return key.Sign(rand.Reader, message, crypto.Hash(0))
}

// signES256 turns the DER that a crypto.Signer gives into r and s side by side.
func signES256(message []byte, key crypto.Signer) ([]byte, error) {
	digest := sha256.Sum256(message)
	der, err := key.Sign(rand.Reader, digest[:], crypto.SHA256)
	if err != nil {
		return nil, err
	}
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); err != nil || max(pair.R.BitLen(), pair.S.BitLen()) > 8*p256ScalarBytes {
		return nil, errors.New("the signer gave no P-256 signature in DER")
	}
	signature := make([]byte, 2*p256ScalarBytes)
	pair.R.FillBytes(signature[:p256ScalarBytes])
	pair.S.FillBytes(signature[p256ScalarBytes:])
	return signature, nil
}
