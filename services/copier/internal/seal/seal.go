// Package seal encrypts agent keys for the database, under a secret that is kept outside it.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
)

const (
	formatVersion  = 1
	minSecretBytes = 32
)

// Box seals with AES-256-GCM. A sealed key opens only for the follow that it was sealed for.
type Box struct{ aead cipher.AEAD }

// New derives a box from a random secret.
func New(secret string) (*Box, error) {
	if len(secret) < minSecretBytes {
		return nil, fmt.Errorf("the secret for agent keys must have at least %d random characters", minSecretBytes)
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "indenture/agent-key/v1", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead}, err
}

// Seal encrypts a follow's key.
func (b *Box) Seal(followID, key string) []byte {
	return b.aead.Seal([]byte{formatVersion}, nil, []byte(key), []byte(followID))
}

// Open undoes Seal. Nothing sealed gives an empty key.
func (b *Box) Open(followID string, sealed []byte) (string, error) {
	if len(sealed) == 0 {
		return "", nil
	}
	key, err := b.aead.Open(nil, nil, sealed[1:], []byte(followID))
	if err != nil || sealed[0] != formatVersion {
		return "", errors.New("the agent key was sealed with another secret than this replica has; restore the " +
			"secret, or arm the follow again")
	}
	return string(key), nil
}
