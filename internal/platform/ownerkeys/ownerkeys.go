// Package ownerkeys moves the keys that overrule validators out of the executor's folder: the recovery
// key, and admin's signing key. The executor needs only their public halves, for the first block.
package ownerkeys

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/internal/platform/keyfile"
)

// The keys' files.
const (
	Admin    = "admin.pem"
	Recovery = "recovery.pem"
)

var names = []string{Admin, Recovery}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func publicPath(keysDir, name string) string {
	return filepath.Join(keysDir, strings.TrimSuffix(name, ".pem")+".pub")
}

// Held names those that lie in a folder.
func Held(keysDir string) (held []string) {
	for _, name := range names {
		if exists(filepath.Join(keysDir, name)) {
			held = append(held, name)
		}
	}
	return held
}

// Public returns the public half of one, for the first block. It makes the key unless it has been taken.
func Public(keysDir, name string) (ed25519.PublicKey, error) {
	path, public := filepath.Join(keysDir, name), publicPath(keysDir, name)
	if exists(path) || !exists(public) {
		key, err := keyfile.EnsureKey(path, keyfile.NewEd25519)
		if err != nil {
			return nil, err
		}
		return keyfile.Public(key), nil
	}
	text, err := keyfile.ReadToken(public)
	if err != nil {
		return nil, err
	}
	key, err := keyfile.ParsePublic(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", public, err)
	}
	return key, nil
}

// Take moves the keys to another folder, and names those that it put there. Before the executor's first
// start it makes them there. A key is removed only once its copy is on disk and has been read back.
func Take(keysDir, destination string) (taken []string, err error) {
	if err := checkApart(keysDir, destination); err != nil {
		return nil, err
	}
	started := exists(filepath.Join(keysDir, "executor.pem")) || exists(filepath.Join(keysDir, "executor.pub"))
	for _, name := range names {
		from, to := filepath.Join(keysDir, name), filepath.Join(destination, name)
		if !exists(from) && (started || exists(publicPath(keysDir, name))) {
			continue
		}
		if err := take(from, to, publicPath(keysDir, name)); err != nil {
			return taken, err
		}
		taken = append(taken, name)
	}
	return taken, nil
}

func take(from, to, public string) error {
	key, err := keyfile.ReadKey[ed25519.PrivateKey](from)
	if errors.Is(err, fs.ErrNotExist) {
		key, err = keyfile.EnsureKey(to, keyfile.NewEd25519)
	}
	if err != nil {
		return err
	}
	copied, err := keyfile.EnsureKey(to, func() (ed25519.PrivateKey, error) { return key, nil })
	if err != nil {
		return err
	}
	// A link back to the original is no copy.
	if info, err := os.Lstat(to); err != nil || !info.Mode().IsRegular() || !copied.Equal(key) {
		return fmt.Errorf("%s exists, and is not a copy of %s; choose another folder", to, from)
	}
	if _, err := keyfile.EnsureToken(public, base64.StdEncoding.EncodeToString(keyfile.Public(key))); err != nil {
		return err
	}
	if err := os.Remove(from); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is a copy, but the original is still there: %w", to, err)
	}
	return nil
}

// checkApart compares folders and not their names, so that no link or mount makes a key its own copy.
func checkApart(keysDir, destination string) error {
	if err := errors.Join(os.MkdirAll(keysDir, 0o700), os.MkdirAll(destination, 0o700)); err != nil {
		return err
	}
	keys, statErr := os.Stat(keysDir)
	folder, absErr := filepath.Abs(destination)
	folder, linkErr := filepath.EvalSymlinks(folder)
	if err := errors.Join(statErr, absErr, linkErr); err != nil {
		return err
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, keys) {
			return fmt.Errorf("%s is within the executor's folder %s; choose one outside it", destination, keysDir)
		}
	}
	return nil
}
