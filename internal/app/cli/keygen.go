package cli

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/textfile"
)

// KeygenCmd makes a signing key.
type KeygenCmd struct {
	File   string `arg:"" default:"indenture.pem" help:"Where to save the private key."`
	Show   bool   `help:"Print the public key of a file that exists."`
	Output `embed:""`
}

// Run implements the command.
func (c *KeygenCmd) Run() error {
	if !c.Show {
		key, err := keyfile.NewEd25519()
		if err == nil {
			err = keyfile.WriteKey(c.File, key)
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and a key is never overwritten; --show prints its public key", c.File)
		}
		if err != nil {
			return err
		}
	}
	key, err := keyfile.ReadKey[ed25519.PrivateKey](c.File)
	if err != nil {
		return err
	}
	public := ledger.PublicKeyCredential(keyfile.Public(key))
	shown := map[string]any{"file": c.File, "public_key": public.PublicKey, "key_id": public.ID}
	return c.Print(shown, func(w io.Writer) {
		printRow(w, "private key", c.File)
		printRow(w, "public key", base64.StdEncoding.EncodeToString(public.PublicKey))
	})
}

// readPublicKey takes a public key as text, or the name of a file that holds either half of a key.
func readPublicKey(keyOrFile string) (ed25519.PublicKey, error) {
	key, err := keyfile.ParsePublic(keyOrFile)
	if err == nil {
		return key, nil
	}
	content, readErr := textfile.Read(keyOrFile)
	if readErr != nil {
		return nil, fmt.Errorf("the public key names no file that can be read, and %w", err)
	}
	if private, err := keyfile.ReadKey[ed25519.PrivateKey](keyOrFile); err == nil {
		return keyfile.Public(private), nil
	}
	if key, err = keyfile.ParsePublic(string(content)); err != nil {
		return nil, fmt.Errorf("%s: %w", keyOrFile, err)
	}
	return key, nil
}
