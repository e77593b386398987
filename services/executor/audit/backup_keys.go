package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/executorkeys"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

// keyPatterns match the secrets of an executor's or a dev's folder.
var keyPatterns = []string{"*.pem", "*.pub", "*.key", "*.secret", "demo.json", "nats/token",
	"validators/*/validator.pem"}

const copierKeysPrefix = "copier."

// KeyFolders says where a ledger's secrets lie.
type KeyFolders struct {
	Executor, Copier string
	// Owner, if set, is where take-keys has put its keys. A restore puts them among the executor's.
	Owner string
}

// keyFiles holds secrets by their paths within a dev's folder.
type keyFiles map[string][]byte

func (k keyFiles) add(folder string, patterns ...string) error {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern) // the patterns are well formed
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				return err
			}
			k[name] = content
		}
	}
	return nil
}

// read fails unless the folders hold the keys without which a restore would be of no use.
func (f *KeyFolders) read(ledgerID string, succession ledger.ExecutorKeys, withCopier bool) (keyFiles, error) {
	if f == nil {
		return nil, nil
	}
	id, err := executorkeys.LedgerID(f.Executor)
	if err == nil && id == ledgerID {
		_, err = executorkeys.Newest(f.Executor, succession)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name the executor's folder with --keys-dir", err)
	}
	if id != ledgerID {
		return nil, fmt.Errorf("the database holds ledger %s, but %s has the keys of ledger %s", ledgerID, f.Executor,
			id)
	}
	keys := keyFiles{}
	err = errors.Join(keys.add(f.Executor, keyPatterns...), keys.add(f.Copier, "copier.pem", "copier.secret"))
	if f.Owner != "" {
		err = errors.Join(err, keys.add(f.Owner, "*.pem"))
	}
	if err == nil && withCopier && keys["copier.secret"] == nil {
		err = fmt.Errorf("%s holds no copier.secret; name the copier's folder with --copier-keys-dir", f.Copier)
	}
	return keys, err
}

func (f *KeyFolders) folderOf(name string) string {
	if strings.HasPrefix(name, copierKeysPrefix) {
		return f.Copier
	}
	return f.Executor
}

// checkRoom fails unless a key can be restored without replacing another.
func (f *KeyFolders) checkRoom(name string, content []byte) error {
	if !fs.ValidPath(name) || !slices.ContainsFunc(keyPatterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well formed
		return matches
	}) {
		return fmt.Errorf("the backup holds %.100q, which is no key's name", name)
	}
	file := filepath.Join(f.folderOf(name), name)
	held, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !bytes.Equal(held, content) {
		err = fmt.Errorf("%s is not the key that the backup holds; restore into an empty folder, or move it away", file)
	}
	return err
}

func (f *KeyFolders) write(keys keyFiles) error {
	for name, content := range keys {
		folder := f.folderOf(name)
		file := filepath.Join(folder, name)
		if err := keyfile.Create(file, content); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		// Root restores for services that run as other users, each of which owns its folder.
		if info, err := os.Stat(folder); err == nil && os.Geteuid() == 0 {
			owner := info.Sys().(*syscall.Stat_t)
			if err := os.Chown(file, int(owner.Uid), int(owner.Gid)); err != nil {
				return err
			}
		}
	}
	return nil
}
