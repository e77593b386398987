package interpret

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// ErrNotScheduled ends a scheduled transaction whose record was cancelled or replaced, or is not
// due. It gets no receipt.
var ErrNotScheduled = errors.New("the action is not scheduled for this time")

// Held ends an attempt at a scheduled action that the ledger cannot run as things stand. It gets no
// receipt, and stays scheduled.
type Held struct{ Cause ledger.Error }

func (h *Held) Error() string { return h.Cause.Error() }

// hold keeps what a sealed attempt met from the readers of a public scheduled action, who are shown why it is held.
func (a *Attempt) hold(cause *ledger.Error) *Held {
	if !a.sealed || a.usedUp.Salt != (ledger.Hash{}) || a.request.Unchecked || tellsOfCodeAlone(cause) {
		return &Held{Cause: *cause}
	}
	masked := ledger.Error{Code: cause.Code, Contract: cause.Contract, Message: "the cause is sealed"}
	if cause.Facts == nil { // a contract chooses its codes
		masked.Code = "sealed"
	}
	return &Held{Cause: masked}
}

// CodeKeyRevoked refuses a transaction whose key was good when it was admitted, and is no longer.
const CodeKeyRevoked = "key_revoked"

// begin checks that the transaction may still speak for its sender.
func (a *Attempt) begin(ctx context.Context) error {
	request := a.request
	switch {
	case request.Auth == ledger.AuthSchedule:
		if err := a.claimSchedule(ctx); err != nil || !a.Rules.Has(ledger.HeldSchedules) {
			return err
		}
		sender, err := a.in.load(ctx, request.Sender, request, a.Rules, a.get, a.peek)
		if err != nil {
			return err
		}
		return sender.checkEnabled()
	case request.Auth == ledger.AuthFabric:
		return a.checkClient(ctx)
	case request.Auth == ledger.AuthGenesis || request.Unchecked:
		return nil
	}
	stored, err := a.get(ctx, ledger.AccountKey(request.Sender))
	proven := stored != nil && bytes.Equal(stored, request.Account)
	if err != nil || proven && !ledger.MayHoldLimitedKey(stored) {
		return err
	}
	account, err := ledger.DecodeAccount(stored)
	if err != nil {
		return err
	}
	key := account.Key(request.KeyID)
	// The signature is checked again, since another public key may have taken its key's id.
	if !key.Authorizes(request.Auth) || !proven && request.Signature != nil && !request.IsSignedWith(key.PublicKey) {
		return ledger.Refuse("key_revoked", request.Sender, request.KeyID)
	}
	if !key.Limited() && key.OIDC == nil {
		return nil
	}
	a.limitedKey = key
	return CheckLimits(key, request.Transaction, a.Receipt.Time)
}

// CheckLimits refuses a transaction whose key has expired, or has a scope that lacks one of its actions.
func CheckLimits(key *ledger.Credential, tx *ledger.Transaction, now time.Time) error {
	if key.Expired(now) {
		return ledger.Refuse("key_expired", tx.Sender, key.ID)
	}
	for i := range tx.Actions {
		if err := contract.CheckScope(key, &tx.Actions[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Attempt) claimSchedule(ctx context.Context) error {
	key := a.request.ScheduleKey()
	if ledger.CheckKey(key.Key) != nil {
		return ErrNotScheduled
	}
	record := &ledger.Scheduled{}
	found, err := a.decode(ctx, key, record)
	if err != nil {
		return err
	}
	if !found || record.At.After(a.Receipt.Time) || record.Transaction(a.in.ledgerID).ID != a.request.ID {
		return ErrNotScheduled
	}
	a.usedUp, a.schedules = record, map[ledger.Key]*ledger.Scheduled{key: nil}
	return nil
}
