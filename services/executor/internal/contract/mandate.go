package contract

import (
	"context"
	"time"

	"github.com/indenture/indenture/internal/ledger"
)

// Mandate is the authority under which a proposal's actions run as its account.
type Mandate struct {
	Account string
	Actions []ledger.Action
	// Proposed is when the first approver saw them.
	Proposed time.Time
	// Signed is set if enough of the approvals were signed.
	Signed bool
	// Limited is set if every approval came from a key with an expiry or a scope.
	Limited bool
	// Scoped are the approvers' keys that have a scope. What chaincode will call is known only when it runs.
	Scoped []*ledger.Credential
}

// Authority is what the Reader of a built-in contract knows of the transaction.
type Authority interface {
	// LimitedKey returns the transaction's key as it was at the start, or nil unless that is limited or a login.
	LimitedKey() *ledger.Credential
	// IsDryRun reports whether the result is thrown away.
	IsDryRun() bool
	// Inspect refuses an action that its contract would not take from sender now.
	Inspect(ctx context.Context, sender string, action *ledger.Action) error
}

// Authority returns what is known of the transaction.
func (c *Context) Authority() Authority { return c.Reader.(Authority) }

// Direct reports whether an account itself asked for the call: in its transaction, or by a proposal.
func (c *Call) Direct() bool { return c.Depth == 0 || c.Mandate != nil }

// Signed reports whether signatures prove that the sender asked for the call.
func (c *Call) Signed() bool {
	if c.Mandate != nil {
		return c.Mandate.Signed
	}
	return c.Depth == 0 && c.Auth == ledger.AuthSignature
}

// SenderKeyID is empty where the sender acts by a proposal, since the transaction's key is then an approver's.
func (c *Call) SenderKeyID() string {
	if c.Mandate != nil {
		return ""
	}
	return c.KeyID
}

// Limited reports whether the call rests only on keys with an expiry or a scope.
func (c *Context) Limited() bool {
	if c.Mandate != nil {
		return c.Mandate.Limited
	}
	key := c.Authority().LimitedKey()
	return c.Depth == 0 && key != nil && key.Limited()
}

// ByLogin reports whether the sender has signed in at an OpenID Connect provider.
func (c *Context) ByLogin() bool {
	key := c.Authority().LimitedKey()
	return c.Depth == 0 && key != nil && key.OIDC != nil
}

// RequireUnlimited is called before a change through which a limited key could get round its limits.
func (c *Context) RequireUnlimited() error {
	if c.Limited() {
		return ledger.Refuse("limited_key/authority")
	}
	return nil
}

// CheckScope refuses an action that a key may not send.
func CheckScope(key *ledger.Credential, action *ledger.Action) error {
	if !key.Scope.Allows(action.Contract, action.Action) {
		return ledger.Refuse("out_of_scope", key.ID, action.Contract, action.Action)
	}
	return nil
}
