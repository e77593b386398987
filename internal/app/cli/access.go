package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/auth"
	"github.com/indenture/indenture/internal/platform/executorkeys"
)

// bearerFor returns the user's API key, or else makes access tokens with the signing key. It does so
// also where --as names another account than the API key's, so that nothing is done as that one.
func (c *Connection) bearerFor(s *Session, devDir string) (func(method string) string, error) {
	if holder, _ := ledger.APIKeyAccount(s.Key); s.Key != "" && (c.As == "" || c.As == holder) {
		return func(string) string { return s.Key }, nil
	}
	if c.As == "" {
		return nil, errors.New("with no API key, name your account: give --as or set INDENTURE_ACCOUNT")
	}
	key, err := s.Signer()
	if err != nil {
		return nil, err
	}
	if s.Key != "" && s.ledgerID == "" {
		info, err := s.Ledger.Info(context.Background())
		if err != nil {
			return nil, err
		}
		s.ledgerID = info.ID
	} else {
		s.ledgerID, err = c.ledgerIDIn(devDir)
		if err != nil {
			return nil, err
		}
	}
	read, write := auth.AccessTokens(s.ledgerID, c.As, key, time.Now), auth.WriteTokens(s.ledgerID, c.As, key, time.Now)
	if read() == "" {
		_, err := ledger.SignJWS(nil, key) // for the cause
		return nil, cmp.Or(err, errors.New("the signing key failed to sign an access token"))
	}
	return func(method string) string {
		if method == http.MethodGet {
			return read()
		}
		return write()
	}, nil
}

// ledgerIDIn returns the id that the user gave, or else that of the ledger whose keys are in a folder.
func (c *Connection) ledgerIDIn(keysDir string) (string, error) {
	if c.LedgerID != "" {
		return c.LedgerID, nil
	}
	if keysDir == "" {
		return "", errors.New("with no API key, name the ledger: give --ledger-id or set INDENTURE_LEDGER_ID to the " +
			"id that /v1/ledger shows")
	}
	return executorkeys.LedgerID(keysDir)
}
