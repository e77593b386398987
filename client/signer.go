package client

import (
	"context"
	"crypto"
	"crypto/rand"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/platform/jsonx"
)

// Signer sends transactions that an account has signed itself, as a ledger with validators demands
// of changes to roles and guarded contracts.
type Signer struct {
	Client  *Client
	Account string
	// Key is Ed25519 or P-256. It can be a private key, or stand for one in a KMS or an HSM.
	Key crypto.Signer
}

// Execute sends one action, and waits for as long as it is pending. It fails unless it was executed.
func (s Signer) Execute(ctx context.Context, contract, action string, args any) (*ledger.Result, error) {
	return s.ExecuteAll(ctx, ledger.Action{Contract: contract, Action: action, Args: jsonx.MustMarshal(args)})
}

// ExecuteAll is Execute for several actions in one transaction.
func (s Signer) ExecuteAll(ctx context.Context, actions ...ledger.Action) (*ledger.Result, error) {
	info, err := s.Client.Info(ctx)
	if err != nil {
		return nil, err
	}
	session := Session{config: Config{Key: s.Key, Account: s.Account, Ledger: info.ID}, client: s.Client, once: true}
	return session.submit(ctx, Submission{Actions: actions, IdempotencyKey: rand.Text()})
}
