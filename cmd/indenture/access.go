package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"path/filepath"
	"time"

	"github.com/indenture/indenture/internal/auth"
	"github.com/indenture/indenture/internal/keyfile"
	"github.com/indenture/indenture/internal/ledger"
)

const executorKeyFile = "executor.pem"

// readWithSigningKey lets an account that has no API key read, with access tokens that it signs itself.
func (c *Connection) readWithSigningKey(session *Session, devDir string) error {
	if c.As == "" {
		return errors.New("with no API key, name your account: give --as or set INDENTURE_ACCOUNT")
	}
	key, err := session.Signer()
	if err != nil {
		return err
	}
	if session.ledgerID, err = c.ledgerIDIn(devDir); err != nil {
		return err
	}
	session.bearer = auth.AccessTokens(session.ledgerID, c.As, key, time.Now)
	return nil
}

// speakAsSender keeps another account's API key from deciding whose dry run, payloads or role the
// ledger sees, where the user named an account with --as.
func (s *Session) speakAsSender(ctx context.Context) error {
	if holder, _ := ledger.APIKeyAccount(s.Key); s.Key == "" || s.account == "" || s.account == holder {
		return nil
	}
	key, err := s.Signer()
	if err != nil {
		return err
	}
	info, err := s.Ledger.Info(ctx)
	if err != nil {
		return err
	}
	s.bearer = auth.AccessTokens(cmp.Or(s.ledgerID, info.ID), s.account, key, time.Now)
	s.Ledger = s.Ledger.Using(s.bearer)
	return nil
}

// ledgerIDIn returns the id that the user gave, or else that of the ledger whose keys are in a folder.
func (c *Connection) ledgerIDIn(keysDir string) (string, error) {
	if c.LedgerID != "" {
		return c.LedgerID, nil
	}
	if keysDir == "" {
		return "", errors.New("with no API key, name the ledger: give --ledger-id or set INDENTURE_LEDGER_ID to the id that /v1/ledger shows")
	}
	key, err := keyfile.ReadKey[ed25519.PrivateKey](filepath.Join(keysDir, executorKeyFile))
	if err != nil {
		return "", err
	}
	return ledger.ID(keyfile.Public(key)), nil
}
