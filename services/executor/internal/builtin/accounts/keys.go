package accounts

import (
	"errors"
	"slices"
	"time"

	"github.com/indenture/indenture/internal/ledger"
	"github.com/indenture/indenture/internal/ledger/system"
	"github.com/indenture/indenture/services/executor/internal/contract"
)

// maxKeys bounds the record that every request of the account reads, and the public keys that one
// signature may have to be tried against.
const maxKeys = 32

type keyEvent struct {
	Account   string        `json:"account"`
	KeyID     string        `json:"key_id"`
	PublicKey []byte        `json:"public_key,omitzero"`
	OIDC      *ledger.Login `json:"oidc,omitzero"`
	ReadOnly  bool          `json:"read_only"`
	Expires   time.Time     `json:"expires,omitzero"`
	Scope     ledger.Scope  `json:"scope,omitzero"`
}

func (a *account) emitKey(c *contract.Context, event string, key ledger.Credential) {
	c.Emit(event, keyEvent{a.name, key.ID, key.PublicKey, key.OIDC, key.ReadOnly, key.Expires, key.Scope})
}

func addKey(c *contract.Context, args system.AddKey) error {
	a, err := loadForKeys(c, args.Account)
	if refusal, refused := errors.AsType[*ledger.Error](err); refused && refusal.Code == "not_organisation_admin" {
		a, err = loadForRequestedKey(c, args, refusal)
	}
	if err != nil {
		return err
	}
	if err := a.permitKey(c, &args.Key); err != nil {
		return err
	}
	place := len(a.Keys)
	if args.Replaces != "" {
		place, err = a.revokeKey(c, args.Replaces)
		if err != nil {
			return err
		}
	}
	if err := a.addKey(c, args.Key); err != nil {
		return err
	}
	if !args.Key.ReadOnly {
		a.noteRekeying(c)
	}
	// The new key takes the old one's place, because a validator votes with its first Ed25519 key.
	last := len(a.Keys) - 1
	a.Keys = slices.Insert(a.Keys[:last], place, a.Keys[last])
	if err := a.save(c); err != nil || args.Replaces == "" {
		return err
	}
	return a.requireOwnKeyLeft(c)
}

// permitKey asks of a sender who may change the account's keys what this key needs besides.
func (a *account) permitKey(c *contract.Context, key *ledger.Credential) error {
	if err := a.requireNoLogin(c); err != nil {
		return err
	}
	if c.Limited() && c.Mandate != nil {
		return c.RequireUnlimited()
	}
	if c.Limited() && !c.Authority().LimitedKey().Covers(key) {
		return ledger.Refuse("limited_key/wider")
	}
	if key.OIDC != nil {
		// A login needs no secret of its holder's, so anybody could claim another person's.
		if _, err := c.RequireManager(a.Organisation); err != nil {
			return err
		}
	}
	if key.PublicKey != nil {
		return c.Govern()
	}
	return nil
}

// requireNoLogin keeps a person from giving themselves a way in that outlasts their place at the provider.
func (a *account) requireNoLogin(c *contract.Context) error {
	if a.name == c.Sender && c.ByLogin() {
		return ledger.Refuse("limited_key/login")
	}
	return nil
}

func revokeKey(c *contract.Context, args system.RevokeKey) error {
	a, err := loadForKeys(c, args.Account)
	if err != nil {
		return err
	}
	if _, err := a.revokeKey(c, args.KeyID); err != nil {
		return err
	}
	return a.save(c)
}

// loadForKeys lets an account change its own keys, and its managers too. The latter is governed
// even for API keys: otherwise a forged admin call could give the executor a key to an account
// that only signs.
func loadForKeys(c *contract.Context, name string) (*account, error) {
	if name == c.Sender {
		return load(c, name)
	}
	var target ledger.Account
	if c.Rules.Has(ledger.Organisations) && ledger.CheckName(name) == nil {
		if _, err := c.Get(ledger.AccountKey(name), &target); err != nil {
			return nil, err
		}
	}
	own, err := c.RequireManager(target.Organisation)
	if err != nil {
		return nil, err
	}
	if err := c.Govern(); err != nil {
		return nil, err
	}
	a, err := load(c, name)
	if err == nil {
		a.ownAdminActs = own && name == target.Organisation
	}
	return a, err
}

func (a *account) addKey(c *contract.Context, key ledger.Credential) error {
	if a.Control != nil {
		return ledger.Refuse("controlled_account", a.name)
	}
	key, err := complete(c, key)
	if err != nil {
		return err
	}
	for _, held := range a.Keys {
		if held.ID == key.ID || held.Fingerprint() == key.Fingerprint() {
			return ledger.Refuse("key_exists", a.name, held.ID)
		}
	}
	if len(a.Keys) == maxKeys {
		return ledger.Refuse("too_many_keys", maxKeys)
	}
	if key.OIDC != nil {
		if err := a.claimLogin(c, ledger.LoginKey(key.OIDC.Issuer, key.OIDC.Subject)); err != nil {
			return err
		}
	}
	a.Keys = append(a.Keys, key)
	a.emitKey(c, "key_added", key)
	return a.noteOrigin(c, key.ID, key.PublicKey)
}

func (a *account) claimLogin(c *contract.Context, login ledger.Key) error {
	var holder string
	taken, err := c.Get(login, &holder)
	if taken {
		return ledger.Refuse("login_in_use", holder)
	}
	c.Put(login, a.name)
	return err
}

// revokeKey returns the place that the key had.
func (a *account) revokeKey(c *contract.Context, id string) (int, error) {
	place := slices.IndexFunc(a.Keys, func(key ledger.Credential) bool { return key.ID == id })
	if place < 0 {
		return 0, ledger.Refuse("unknown_key", a.name, id)
	}
	public := a.Keys[place].PublicKey != nil
	a.dropKeys(c, func(key ledger.Credential) bool { return key.ID == id })
	if public {
		return place, c.Govern()
	}
	return place, nil
}

func (a *account) dropKeys(c *contract.Context, drop func(ledger.Credential) bool) {
	for _, key := range a.Keys {
		if !drop(key) {
			continue
		}
		a.emitKey(c, "key_revoked", key)
		delete(a.GivenKeys, key.ID)
		if key.OIDC != nil {
			c.Delete(ledger.LoginKey(key.OIDC.Issuer, key.OIDC.Subject))
		}
	}
	a.Keys = slices.DeleteFunc(a.Keys, drop)
}

// votingKey returns the first Ed25519 key, or one that is empty.
func (a *account) votingKey() ledger.Credential {
	for _, key := range a.Keys {
		if ledger.AlgorithmOf(key.PublicKey) == ledger.EdDSA {
			return key
		}
	}
	return ledger.Credential{}
}
