package cli

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// KeygenCmd makes a signing key.
type KeygenCmd struct {
	File   string `arg:"" default:"indenture.pem" help:"Where to save the private key."`
	P256   bool   `name:"p256" xor:"show" help:"Make a key on the curve P-256, and not an Ed25519 one."`
	Show   bool   `xor:"show" help:"Print the public key of a file that exists, or of command:PROGRAM."`
	Output `embed:""`
}

// Run implements the command.
func (c *KeygenCmd) Run() error {
	if !c.Show {
		if err := c.create(); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and a key is never overwritten; --show prints its public key", c.File)
		} else if err != nil {
			return err
		}
	}
	key, err := publicHalf(c.File)
	if err != nil {
		return err
	}
	public := ledger.PublicKeyCredential(key)
	shown := map[string]any{"file": c.File, "public_key": public.PublicKey, "key_id": public.ID}
	return c.Print(shown, func(w io.Writer) {
		printRow(w, "private key", c.File)
		printRow(w, "public key", base64.StdEncoding.EncodeToString(public.PublicKey))
	})
}

func (c *KeygenCmd) create() (err error) {
	var key crypto.Signer
	switch {
	case strings.HasPrefix(c.File, keyfile.CommandPrefix):
		err = errors.New("a KMS or an HSM makes its own keys; --show prints the public half of one")
	case c.P256:
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	default:
		key, err = keyfile.NewEd25519()
	}
	if err != nil {
		return err
	}
	return keyfile.WriteKey(c.File, key)
}

func publicHalf(fileOrCommand string) ([]byte, error) {
	key, err := keyfile.OpenSigner(fileOrCommand)
	if err != nil {
		return nil, err
	}
	return ledger.PublicKeyBytes(key.Public())
}

// readAccountKey takes a public key as text, the name of a file that holds either half of a key, or a command.
func readAccountKey(keyOrFile string) ([]byte, error) {
	if strings.HasPrefix(keyOrFile, keyfile.CommandPrefix) {
		return publicHalf(keyOrFile)
	}
	key, err := keyfile.ParseAccountKey(keyOrFile)
	if err == nil {
		return key, nil
	}
	content, readErr := textfile.Read(keyOrFile)
	if readErr != nil {
		return nil, fmt.Errorf("the public key names no file that can be read, and %w", err)
	}
	if key, err := publicHalf(keyOrFile); err == nil {
		return key, nil
	}
	if key, err = keyfile.ParseAccountKey(string(content)); err != nil {
		return nil, fmt.Errorf("%s: %w", keyOrFile, err)
	}
	return key, nil
}

// readPublicKey is readAccountKey for a validator's key or the ledger's own.
func readPublicKey(keyOrFile string) (ed25519.PublicKey, error) {
	key, err := readAccountKey(keyOrFile)
	if err == nil && ledger.AlgorithmOf(key) != ledger.EdDSA {
		return nil, errors.New("that key is on P-256, and validators and the ledger itself use Ed25519")
	}
	return key, err
}
