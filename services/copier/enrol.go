package copier

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"path/filepath"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/keyfile"
	"github.com/indenture/indenture/services/copier/internal/venue/onledger"
)

// Account is the name under which the copier trades on the ledger's exchange. It has no role.
const Account = "copier"

func signingKey(keysDir string) (ed25519.PrivateKey, error) {
	return keyfile.EnsureKey(filepath.Join(keysDir, "copier.pem"), keyfile.NewEd25519)
}

// PublicKey returns the key with which a copier on a folder of keys signs.
func PublicKey(keysDir string) (ed25519.PublicKey, error) {
	key, err := signingKey(keysDir)
	if err != nil {
		return nil, err
	}
	return keyfile.Public(key), nil
}

// Enrol has an admin create the copier's account, unless it is there. It never changes an account
// that exists, which may be a person's, or may have had the key taken away on purpose.
func Enrol(ctx context.Context, admin client.Signer, key ed25519.PublicKey) error {
	var account ledger.Account
	switch found, err := admin.Client.State(ctx, ledger.AccountKey(Account), &account); {
	case err != nil || onledger.SignsWith(&account, key):
		return err
	case found:
		return fmt.Errorf("the account %s exists without the copier's public key; if it is meant for the copier, "+
			"add the key %x to it", Account, []byte(key))
	}
	_, err := admin.Execute(ctx, ledger.AccountsContract, "create",
		system.CreateAccount{Name: Account, Keys: []ledger.Credential{ledger.PublicKeyCredential(key)}})
	return err
}
