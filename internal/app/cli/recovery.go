package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/indenture/indenture/client"
	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/internal/platform/executorkeys"
	"github.com/indenture/indenture/internal/platform/keyfile"
)

// LedgerKeys holds the flags of a command that acts as the ledger itself, and needs no account.
type LedgerKeys struct {
	KeysDir     string `env:"INDENTURE_KEYS_DIR" placeholder:"DIR" help:"The folder that holds executor.pem. Default: that of a local dev."`
	RecoveryKey string `placeholder:"FILE" help:"The recovery key. Default: recovery.pem in that folder."`
}

// sendAsLedger signs with the recovery key where that is at hand, and otherwise with the executor's.
func (k *LedgerKeys) sendAsLedger(ctx context.Context, c *Connection, action ledger.Action) (*ledger.Result, error) {
	dev, err := c.locate()
	if err != nil {
		return nil, err
	}
	k.KeysDir = cmp.Or(k.KeysDir, dev.Dir)
	if k.KeysDir == "" && (k.RecoveryKey == "" || c.LedgerID == "") {
		return nil, errors.New("this needs the ledger's own keys: give --keys-dir, or --recovery-key and --ledger-id")
	}
	key, err := keyfile.ReadKey[ed25519.PrivateKey](cmp.Or(k.RecoveryKey, filepath.Join(k.KeysDir, "recovery.pem")))
	keys := []ed25519.PrivateKey{key}
	if k.RecoveryKey == "" && errors.Is(err, fs.ErrNotExist) {
		keys, err = executorkeys.Held(k.KeysDir)
	}
	if err != nil {
		return nil, err
	}
	ledgerID, err := c.ledgerIDIn(k.KeysDir)
	if err != nil {
		return nil, err
	}
	// Without an account nobody can ask which of the executor's keys is in use.
	for _, key := range keys {
		var answer *client.Answer
		submission := client.Submission{Signed: signed(ledgerID, ledger.SystemAccount, key, action), Wait: "60s"}
		answer, err = client.New(dev.URL, "").Submit(ctx, submission)
		if err == nil {
			return &answer.Result, nil
		}
		if !hasCode(err, "invalid_signature") {
			break
		}
	}
	return nil, c.refused(err)
}

// AccountResetAdminCmd replaces an admin's lost keys.
type AccountResetAdminCmd struct {
	Name       string `arg:"" default:"admin" help:"The admin."`
	PublicKey  string `placeholder:"KEY|FILE" help:"Replace its public keys with this one. Default: replace its API keys with a new one."`
	LedgerKeys `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *AccountResetAdminCmd) Run(ctx context.Context) error {
	key, change, err := NewKey{PublicKey: c.PublicKey}.credential(c.Name)
	if err != nil {
		return err
	}
	result, err := c.sendAsLedger(ctx, &c.Connection,
		system.Accounts("reset_admin", system.ResetAdmin{Account: c.Name, Keys: []ledger.Credential{key}}))
	if err != nil {
		return err
	}
	if err := change.print(c.Output, result); err != nil || c.Name != "admin" || change.APIKey == "" ||
		c.KeysDir == "" {
		return err
	}
	path := filepath.Join(c.KeysDir, "admin.key")
	if result.Status == ledger.StatusPending {
		note("the key works once the transaction has executed; save it then as %s", path)
		return nil
	}
	if err := os.WriteFile(path, []byte(change.APIKey+"\n"), 0o600); err != nil {
		return fmt.Errorf("the new key works, but was not saved: %w", err)
	}
	note("saved as %s", path)
	return nil
}

// ValidatorsRecoverCmd replaces a lost validator set.
type ValidatorsRecoverCmd struct {
	Validators []string `arg:"" name:"name=key" help:"The whole new set. A key is a public key, or a file that holds one."`
	LedgerKeys `embed:""`
	Connection `embed:""`
}

// Run implements the command.
func (c *ValidatorsRecoverCmd) Run(ctx context.Context) error {
	var args system.Recover
	for _, pair := range c.Validators {
		name, keyOrFile, _ := strings.Cut(pair, "=")
		key, err := readPublicKey(keyOrFile)
		if err != nil {
			return fmt.Errorf("validator %s, given as NAME=KEY: %w", name, err)
		}
		args.Validators = append(args.Validators, ledger.Validator{Name: name, PublicKey: key})
	}
	result, err := c.sendAsLedger(ctx, &c.Connection, system.Accounts("recover", args))
	if err != nil {
		return err
	}
	return accountChange{}.print(c.Output, result)
}
