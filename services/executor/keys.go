package executor

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync/atomic"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/executorkeys"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/ownerkeys"
	"github.com/indenture/indenture/services/executor/internal/node"
)

// The files of the keys folder, beside those of package executorkeys. The second is not read after the first start.
const (
	tokenKeyFile    = "token.pem"
	adminAPIKeyFile = "admin.key"
)

// keys are the executor's own.
type keys struct {
	dir      string
	ledgerID string
	token    *rsa.PrivateKey
	// signing is the key that was read last.
	signing atomic.Pointer[ed25519.PrivateKey]
}

// openKeys finds the ledger of a folder. It makes a new key only for a database that holds no ledger yet.
func openKeys(dir, storedLedgerID string) (k *keys, err error) {
	k = &keys{dir: dir}
	path := executorkeys.Path(dir, 1)
	k.ledgerID, err = executorkeys.LedgerID(dir)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && storedLedgerID == "":
		if _, err = keyfile.EnsureKey(path, keyfile.NewEd25519); err == nil {
			k.ledgerID, err = executorkeys.LedgerID(dir)
		}
	case missing:
		err = fmt.Errorf("the database holds ledger %s, but its key %s is missing; "+
			"restore the keys folder, or name it with --keys-dir", storedLedgerID, path)
	case err == nil && storedLedgerID != "" && storedLedgerID != k.ledgerID:
		err = fmt.Errorf("the database holds ledger %s, but %s is the key of ledger %s", storedLedgerID, path,
			k.ledgerID)
	}
	return k, err
}

// MakeKeys fills a folder as a first start would, for an executor that cannot write to its own. The keys that
// overrule validators go to ownerDir. It replaces nothing, and returns the ledger's id.
func MakeKeys(dir, ownerDir string) (ledgerID string, err error) {
	if _, err := ownerkeys.Take(dir, ownerDir); err != nil {
		return "", err
	}
	made, err := openKeys(dir, "")
	if err != nil {
		return "", err
	}
	_, tokenErr := keyfile.EnsureKey(filepath.Join(dir, tokenKeyFile), newTokenKey)
	apiKey, err := keyfile.EnsureToken(filepath.Join(dir, adminAPIKeyFile), ledger.NewAPIKey("admin"))
	if err == nil {
		_, err = keyfile.EnsureToken(filepath.Join(ownerDir, adminAPIKeyFile), apiKey)
	}
	return made.ledgerID, errors.Join(tokenErr, err)
}

func newTokenKey() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) }

// newest returns the key that signs the next block. Only its operator can help an executor that lacks it.
func (k *keys) newest(succession ledger.ExecutorKeys) (ed25519.PrivateKey, error) {
	if held := k.signing.Load(); held != nil {
		public := keyfile.Public(*held)
		if public.Equal(succession.Newest()) || len(succession) == 0 && ledger.ID(public) == k.ledgerID {
			return *held, nil
		}
	}
	key, err := executorkeys.Newest(k.dir, succession)
	if err != nil {
		return nil, node.Fatalf("cannot read the key that signs the blocks of ledger %s: %v; copy it from "+
			"the executor that has it, or from a backup", k.ledgerID, err)
	}
	k.signing.Store(&key)
	return key, nil
}

// genesis returns the ledger's first transaction. The secrets that it names are on disk by then.
func (k *keys) genesis() (*ledger.Transaction, error) {
	apiKey, apiKeyErr := keyfile.EnsureToken(filepath.Join(k.dir, adminAPIKeyFile), ledger.NewAPIKey("admin"))
	admin, adminErr := ownerkeys.Public(k.dir, ownerkeys.Admin)
	recovery, recoveryErr := ownerkeys.Public(k.dir, ownerkeys.Recovery)
	executor, executorErr := k.newest(nil)
	if err := errors.Join(apiKeyErr, adminErr, recoveryErr, executorErr); err != nil {
		return nil, err
	}
	first := system.Accounts("genesis", ledger.Genesis{
		ExecutorKey: keyfile.Public(executor), RecoveryKey: recovery,
		AdminKeys: []ledger.Credential{ledger.APIKeyCredential(apiKey), ledger.PublicKeyCredential(admin)},
	})
	actions := []ledger.Action{first, system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules})}
	return ledger.Vouch(ledger.Claims{
		Ledger: k.ledgerID, Sender: ledger.SystemAccount, Nonce: "genesis", Actions: actions,
	}), nil
}
