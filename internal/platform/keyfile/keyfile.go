// Package keyfile reads and writes secrets: private keys as PKCS #8 PEM, which openssl also
// writes, and tokens as one line of text.
package keyfile

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/platform/textfile"
)

// ReadKey reads a private key of type K, such as ed25519.PrivateKey.
func ReadKey[K any](path string) (K, error) {
	var key K
	text, err := textfile.Read(path)
	if err != nil {
		return key, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return key, fmt.Errorf("%s is not a PEM file that starts with -----BEGIN PRIVATE KEY-----", path)
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return key, fmt.Errorf("%s holds %q and not an unencrypted PKCS #8 private key: %w", path, block.Type, err)
	}
	key, ok := parsed.(K)
	if !ok {
		return key, fmt.Errorf("%s holds a %T, not a %T", path, parsed, key)
	}
	return key, nil
}

// EnsureKey reads a private key, after generating it if the file does not exist.
func EnsureKey[K any](path string, generate func() (K, error)) (K, error) {
	key, err := ReadKey[K](path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key, err = generate()
	if err != nil {
		return key, err
	}
	if err := WriteKey(path, key); err != nil && !errors.Is(err, fs.ErrExist) {
		return key, err
	}
	return ReadKey[K](path)
}

// NewEd25519 generates a signing key.
func NewEd25519() (ed25519.PrivateKey, error) {
	_, key, err := ed25519.GenerateKey(nil)
	return key, err
}

// Public returns the public half of a signing key.
func Public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// WriteKey saves a private key. It fails with fs.ErrExist instead of replacing one.
func WriteKey(path string, key any) error {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return Create(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// ReadToken reads a one-line secret.
func ReadToken(path string) (string, error) {
	text, err := textfile.Read(path)
	token := strings.TrimSpace(string(text))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return token, err
}

// EnsureToken reads a one-line secret, after saving fresh as it if the file does not exist.
func EnsureToken(path, fresh string) (string, error) {
	if token, err := ReadToken(path); !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	if err := Create(path, []byte(fresh+"\n")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return ReadToken(path)
}

// Create makes a file appear whole and durable or not at all, since a ledger is lost with its key. It
// fails with fs.ErrExist instead of replacing one.
func Create(path string, content []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, ".secret-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	directory, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}
