// Package executorkeys finds an executor's signing keys in its folder. Each has a file of its own that is never
// rewritten, so replacing a key cannot lose one.
package executorkeys

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

// FirstPublic is the file that keeps the ledger's id in the folder once the first key may be deleted.
const FirstPublic = "executor.pub"

// Path locates the key at a place, counted from 1.
func Path(dir string, place int) string {
	if place <= 1 {
		return filepath.Join(dir, "executor.pem")
	}
	return filepath.Join(dir, fmt.Sprintf("executor-%d.pem", place))
}

// LedgerID returns the id of the ledger whose folder it is.
func LedgerID(dir string) (string, error) {
	first, err := keyfile.ReadKey[ed25519.PrivateKey](Path(dir, 1))
	if err == nil {
		return ledger.ID(keyfile.Public(first)), nil
	}
	text, publicErr := keyfile.ReadToken(filepath.Join(dir, FirstPublic))
	if !errors.Is(err, fs.ErrNotExist) || publicErr != nil {
		return "", err
	}
	public, err := keyfile.ParsePublic(text)
	return ledger.ID(public), err
}

// Newest reads the key that signs a ledger's next block. Its keys are empty while it has only the first.
func Newest(dir string, keys ledger.ExecutorKeys) (ed25519.PrivateKey, error) {
	path := Path(dir, len(keys))
	key, err := keyfile.ReadKey[ed25519.PrivateKey](path)
	if err == nil && len(keys) > 0 && !keys.Newest().Equal(key.Public()) {
		return nil, fmt.Errorf("%s is not key %d of the ledger's executor", path, len(keys))
	}
	return key, err
}

// Held reads every key that the folder still has, newest first. The newest may only be prepared.
func Held(dir string) (keys []ed25519.PrivateKey, err error) {
	for place := ledger.MaxExecutorKeys; place > 0; place-- {
		key, err := keyfile.ReadKey[ed25519.PrivateKey](Path(dir, place))
		if err == nil {
			keys = append(keys, key)
		} else if !errors.Is(err, fs.ErrNotExist) || place == 1 && len(keys) == 0 {
			return nil, err
		}
	}
	return keys, nil
}

// Prepare makes the key that is to follow a ledger's keys, unless it is there, and has the newest hand over to it.
func Prepare(dir string, keys ledger.ExecutorKeys) (ledger.ExecutorKey, error) {
	newest, err := Newest(dir, keys)
	if err != nil {
		return ledger.ExecutorKey{}, err
	}
	first := keys[0].PublicKey
	_, err = keyfile.EnsureToken(filepath.Join(dir, FirstPublic), base64.StdEncoding.EncodeToString(first))
	if err != nil {
		return ledger.ExecutorKey{}, err
	}
	next, err := keyfile.EnsureKey(Path(dir, len(keys)+1), keyfile.NewEd25519)
	if err != nil {
		return ledger.ExecutorKey{}, err
	}
	return ledger.HandOver(ledger.ID(first), len(keys), newest, keyfile.Public(next)), nil
}
