package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"path/filepath"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/indenture/indenture/internal/keyfile"
	"github.com/indenture/indenture/internal/ledger"
)

const (
	executorKeyFile = "executor.pem"
	// accessLifetime leaves room on both sides for a clock that is wrong: the ledger takes up to an hour.
	accessLifetime = 30 * time.Minute
)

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
	session.bearer = accessTokens(session.ledgerID, c.As, key)
	return nil
}

func accessTokens(ledgerID, account string, key ed25519.PrivateKey) func() string {
	return func() string {
		claims := jwt.MapClaims{"ledger": ledgerID, "sub": account, "aud": "indenture-access", "exp": time.Now().Add(accessLifetime).Unix()}
		token, _ := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(key) // it fails only for a key of another kind
		return token
	}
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
	s.bearer = accessTokens(cmp.Or(s.ledgerID, info.ID), s.account, key)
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
