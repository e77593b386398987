package executor

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/internal/platform/ownerkeys"
)

// The files of the keys folder. Only the first two are read again after the first start.
const (
	executorKeyFile = "executor.pem"
	tokenKeyFile    = "token.pem"
	adminAPIKeyFile = "admin.key"
)

// keys are the executor's own.
type keys struct {
	dir      string
	executor ed25519.PrivateKey
	token    *rsa.PrivateKey
}

// openKeys reads the executor's key. It makes a new one only for a database that holds no ledger yet.
func openKeys(dir, storedLedgerID string) (k keys, err error) {
	k.dir = dir
	path := filepath.Join(dir, executorKeyFile)
	if storedLedgerID == "" {
		k.executor, err = keyfile.EnsureKey(path, keyfile.NewEd25519)
	} else {
		k.executor, err = keyfile.ReadKey[ed25519.PrivateKey](path)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("the database holds ledger %s, but its key %s is missing; "+
				"restore the keys folder, or name it with --keys-dir", storedLedgerID, path)
		}
	}
	if err != nil {
		return k, err
	}
	if storedLedgerID != "" && storedLedgerID != k.ledgerID() {
		return k, fmt.Errorf("the database holds ledger %s, but %s is the key of ledger %s", storedLedgerID, path,
			k.ledgerID())
	}
	return k, nil
}

func newTokenKey() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) }

func (k keys) ledgerID() string { return ledger.ID(keyfile.Public(k.executor)) }

// genesis returns the ledger's first transaction. The secrets that it names are on disk by then.
func (k keys) genesis() (*ledger.Transaction, error) {
	apiKey, apiKeyErr := keyfile.EnsureToken(filepath.Join(k.dir, adminAPIKeyFile), ledger.NewAPIKey("admin"))
	admin, adminErr := ownerkeys.Public(k.dir, ownerkeys.Admin)
	recovery, recoveryErr := ownerkeys.Public(k.dir, ownerkeys.Recovery)
	if err := errors.Join(apiKeyErr, adminErr, recoveryErr); err != nil {
		return nil, err
	}
	first := system.Accounts("genesis", ledger.Genesis{
		ExecutorKey: keyfile.Public(k.executor), RecoveryKey: recovery,
		AdminKeys: []ledger.Credential{ledger.APIKeyCredential(apiKey), ledger.PublicKeyCredential(admin)},
	})
	actions := []ledger.Action{first, system.Ledger("upgrade", system.Upgrade{Rules: ledger.NewestRules})}
	return ledger.Vouch(ledger.Claims{
		Ledger: k.ledgerID(), Sender: ledger.SystemAccount, Nonce: "genesis", Actions: actions,
	}), nil
}
